"""Record where each package came from, if not from an index, in its direct_url.json (PEP 610).

Without that file, `pip freeze` lists `clip @ git+...` as `clip==1.0`, which is an unrelated package on PyPI.
"""

import csv
import hashlib
import json
import re
from collections.abc import Iterable
from importlib.metadata import PathDistribution
from pathlib import Path
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from envkit.files import remove_file
from envkit.install.cache.unzip import record_digest
from envkit.install.contents import as_record, info_folders
from envkit.lock.model import Lock, Package
from envkit.manifest.source import GitSource, LocalSource
from envkit.secrets import strip_credentials

_FILE = "direct_url.json"
_URL_REQUIREMENT = re.compile(r"(?:(?P<name>[\w.-]+)\s*(?:\[[^\]]*\])?\s*@\s*)?(?P<url>[\w+]+://[^\s?#\[]+)")


def record(lock: Lock, prefix: Path, root: Path) -> None:
    """Give every git, URL and local package a direct_url.json, and make sure that no other wheel has one."""
    infos = info_folders(prefix)
    installed = {package: infos[package.name] for package in lock.of("pip") if package.name in infos}
    direct = _direct_packages(lock, installed)
    for package, info in installed.items():
        has_origin = (info / _FILE).exists()
        if package.editable and has_origin:
            continue  # uv has recorded the folder that it runs from
        if (package in direct or has_origin) and not _is_condas(info):
            _write(info, _origin(package, root) if package in direct else None)


def _direct_packages(lock: Lock, installed: dict[Package, Path]) -> set[Package]:
    """Return the packages that the manifest, or another such package, asks for by a URL or a path."""
    asked = [line for part in ("pip", "overrides", "constraints") for line in lock.asked.get(part, [])]
    found = {package for package in installed if not package.is_download} | _named_by_url(asked, installed)
    direct: set[Package] = set()
    while found:
        direct |= found
        requirements = [line for each in found for line in PathDistribution(installed[each]).requires or ()]
        found = _named_by_url(requirements, installed) - direct
    return direct


def _named_by_url(lines: Iterable[str], packages: Iterable[Package]) -> set[Package]:
    """Return the packages whose file one of the requirement lines gives by its URL."""
    matches = [match for match in map(_URL_REQUIREMENT.match, lines) if match]
    wanted = {
        (canonicalize_name(match["name"] or ""), unquote(match["url"].rpartition("/")[2]))
        for match in matches
    }
    return {p for p in packages if (p.name, p.filename) in wanted or ("", p.filename) in wanted}


def _is_condas(info: Path) -> bool:
    return (PathDistribution(info).read_text("INSTALLER") or "").strip() == "conda"


def _origin(package: Package, root: Path) -> dict[str, object]:
    """Return the content of the package's direct_url.json."""
    source = package.source
    archive = {"hash": f"sha256={package.sha256}", "hashes": {"sha256": package.sha256}}
    if isinstance(source, LocalSource):
        url = source.under(root).resolve().as_uri()
        return {"url": url, "archive_info": archive} if package.sha256 else {"url": url, "dir_info": {}}
    origin: dict[str, object]
    if isinstance(source, GitSource):
        commit = {"vcs": "git", "commit_id": package.sha256}
        origin = {"url": strip_credentials(source.repository), "vcs_info": commit}
    else:
        origin = {"url": strip_credentials(source.url), "archive_info": archive if package.sha256 else {}}
    if source.subdirectory:
        origin["subdirectory"] = source.subdirectory
    return origin


def _write(info: Path, origin: dict[str, object] | None) -> None:
    """Replace the package's direct_url.json, or remove it, and keep its RECORD true."""
    listed_as = f"{info.name}/{_FILE}"
    listed = csv.reader((info / "RECORD").read_text("utf-8").splitlines())
    rows = [row for row in listed if row and row[0] != listed_as]
    # Either file may be a link into the cache, so neither is written in place.
    remove_file(info / _FILE)
    remove_file(info / "RECORD")
    if origin:
        content = json.dumps(origin).encode()
        (info / _FILE).write_bytes(content)
        rows.append([listed_as, record_digest(hashlib.sha256(content).digest()), str(len(content))])
    (info / "RECORD").write_bytes(as_record(rows))
