"""What an sdist recorded when it was made, and its build script."""

import importlib.metadata
import re
import tarfile
import tempfile
import zipfile
from pathlib import Path

from packaging.version import Version

from envkit import progress
from envkit.backends.indexes import Indexes
from envkit.backends.uv.problem import Metadata
from envkit.lock.model import Package
from envkit.net.session import Session

_SETUP = re.compile(r"[^/]+/setup\.py")
_METADATA = re.compile(r"[^/]+/(?:(?:[^/]+/)?[^/]+\.egg-info/(requires\.txt)|(PKG-INFO))")


def recorded_metadata(name: str, version: str, indexes: Indexes) -> Metadata | None:
    links = (r.link for r in indexes.releases(name) if r.version == Version(version) and not r.tags)
    if not (link := next(links, None)):
        return None
    with progress.task(f"Reading {link.filename}", unit="bytes") as advance:
        archive = indexes.session.store.fetch([link.url], link.sha256, link.filename, advance)
    files = _members(archive, _METADATA)
    if "PKG-INFO" not in files:
        return None
    with tempfile.TemporaryDirectory(prefix="envkit-") as folder:
        for filename, content in files.items():
            Path(folder, filename).write_bytes(content)
        distribution = importlib.metadata.PathDistribution(Path(folder))
        extras = distribution.metadata.get_all("Provides-Extra") or ()
        return Metadata(name, version, tuple(distribution.requires or ()), tuple(extras))


def setup_script(session: Session, package: Package) -> str:
    url = package.url.partition("#")[0]
    archive = session.store.fetch(
        session.mirrors.sources_of(url), package.sha256, package.filename, progress.ignore
    )
    return _members(archive, _SETUP).get("setup.py", b"").decode(errors="replace")


def _members(archive: Path, pattern: re.Pattern[str]) -> dict[str, bytes]:
    if not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            matches = filter(None, map(pattern.fullmatch, zipped.namelist()))
            return {match[0].rpartition("/")[2]: zipped.read(match[0]) for match in matches}
    with tarfile.open(archive) as tarred:
        return {
            match[0].rpartition("/")[2]: file.read()
            for member in tarred
            if (match := pattern.fullmatch(member.name)) and (file := tarred.extractfile(member))
        }
