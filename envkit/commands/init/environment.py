"""Draft a manifest from an existing conda or virtual environment, at the versions that it has now.

Only packages that the user asked for are listed. Many of their dependencies belong to this machine's
platform, so the first lock merely prefers those versions.
"""

import ast
import json
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from envkit.commands.init.found import ImportResult
from envkit.errors import InputError
from envkit.files import relative_path
from envkit.install.runtime import runtime_of_python
from envkit.lock.imported import ANY_PLATFORM
from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.manifest.pip_lines import is_conda_leftover, path_for_pip
from envkit.manifest.source import FileSource, LocalSource
from envkit.manifest.starter import Draft
from envkit.net.session import Session
from envkit.targets.facts import FAMILY

_QUESTION = "import sys; print(ascii(['%d.%d' % sys.version_info[:2], sys.prefix, sys.path]))"
Record = dict[str, Any]
"""A package's JSON file in conda-meta."""
_FILE_ON_AN_INDEX = re.compile(r"/packages/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}/[^/]+$")
_INSTALLERS = ("python", "pip", "setuptools", "wheel")
# Code uses these directly, even where they came as another package's dependency.
_ALWAYS_PINNED = (*FAMILY, "numpy")


def draft_of_environment(given: str, root: Path, session: Session) -> ImportResult:
    """Draft a manifest for the folder `root` from an environment's folder or its python."""
    python_series, prefix, search_path = _ask_python(given)
    records = [json.loads(path.read_bytes()) for path in sorted(Path(prefix, "conda-meta").glob("*.json"))]
    # Of two distributions with one name, the first on the path is the one that is imported.
    on_path = reversed(list(distributions(path=list(filter(None, search_path)))))
    installed = {str(canonicalize_name(each.name)): each for each in on_path if "Name" in each.metadata}
    from_pip = _not_from_conda(installed, records)
    needed = _needed_by_distributions(installed.values()) | _needed_by_conda_packages(records)
    asked_of_conda = _asked_of_conda(Path(prefix))

    def is_to_list(name: str, was_asked_for: bool) -> bool:
        if name in _INSTALLERS or names.matches_any(name, names.known("cuda_only")):
            return False
        return was_asked_for or name in _ALWAYS_PINNED or name not in needed

    conda = []
    for record in records:
        name = names.pypi_name(record["name"]) or record["name"]
        is_toolchain = names.matches_any(record["name"], names.known("platform_only"))
        if name not in from_pip and not is_toolchain and is_to_list(name, record["name"] in asked_of_conda):
            conda.append(record)
    pip = [
        _pip_line(name, each, root) for name, each in from_pip.items() if is_to_list(name, _was_asked(each))
    ]
    unlisted = len(records) + len(from_pip) - len(conda) - len(pip)
    note = f"{unlisted} more packages there are dependencies or installers, and are left to the lock"
    channels = [_channel(record, session) for record in conda]
    draft = Draft(
        conda=[f"python={python_series}", *(f"{record['name']}={record['version']}" for record in conda)],
        pip=pip,
        channels=list(dict.fromkeys([*filter(None, channels), "conda-forge"])),
    )
    versions = {
        f"conda:{each['name']}": f"{each['version']} {each.get('build', '')}".strip() for each in records
    }
    versions |= {f"pip:{name}": each.version for name, each in from_pip.items()}
    return ImportResult(
        draft,
        [note] if unlisted else [],
        versions={ANY_PLATFORM: versions},
        versions_from="the imported environment",
    )


def _not_from_conda(installed: dict[str, Distribution], records: list[Record]) -> dict[str, Distribution]:
    """Return the distributions that conda did not install, sorted by name."""
    # An egg-info folder names no installer, so it is conda's if a conda package lists it.
    parts = {part for record in records for file in record.get("files", []) for part in file.split("/")}
    conda_eggs = {canonicalize_name(part.partition("-")[0]) for part in parts if part.endswith("egg-info")}
    found = {}
    for name, distribution in sorted(installed.items()):
        installer = _installer(distribution)
        if installer != "conda" and (installer or name not in conda_eggs):
            found[name] = distribution
    return found


def _ask_python(given: str) -> tuple[str, str, list[str]]:
    """Run an environment's Python, and return its series, its prefix and its sys.path."""
    python = runtime_of_python(given).python
    try:
        done = subprocess.run(
            [python, "-E", "-s", "-c", _QUESTION], stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
        version, prefix, search_path = ast.literal_eval(done.stdout.decode(errors="replace").splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired, SyntaxError, ValueError, IndexError):
        why = f"{python} did not run as Python 3."
        hint = "Check that it still works."
        raise InputError(f"cannot read the environment at {given}", why, hint) from None
    return version, prefix, search_path


def _installer(distribution: Distribution) -> str:
    return (distribution.read_text("INSTALLER") or "").strip()


def _was_asked(distribution: Distribution) -> bool:
    """Return whether the user installed it by name. uv writes REQUESTED for all, so only pip's counts."""
    has_mark = _installer(distribution) == "pip" and distribution.read_text("REQUESTED") is not None
    return has_mark or bool(_direct_url(distribution).keys() & {"vcs_info", "dir_info"})


def _needed_by_distributions(installed: Iterable[Distribution]) -> set[str]:
    """Return the names that the distributions require, apart from those of their extras."""
    needed: set[str] = set()
    for distribution in installed:
        for text in distribution.requires or []:
            with suppress(InvalidRequirement):
                requirement = Requirement(text)
                if "extra" not in str(requirement.marker):
                    needed.add(canonicalize_name(requirement.name))
    return needed


def _needed_by_conda_packages(records: list[Record]) -> set[str]:
    """Return the names that conda's packages depend on, as PyPI names them where it has them."""
    needed = {re.split(r"[^\w.-]", spec)[0] for record in records for spec in record.get("depends", [])}
    return {names.pypi_name(name) or name for name in needed}


def _asked_of_conda(prefix: Path) -> set[str]:
    """Return the names that the user gave to conda, from the environment's history."""
    history = prefix / "conda-meta" / "history"
    text = history.read_text("utf-8", "replace") if history.exists() else ""
    lists = " ".join(re.findall(r"^# (?:update|install|create) specs: (.*)", text, re.MULTILINE))
    return set(re.findall(r"""(?:[\[,] ?)['"](?:[^'"]*::)?([\w.-]+)""", lists))


def _channel(record: Record, session: Session) -> str:
    """Return the channel that a conda package came from, or nothing if it is not on a server."""
    url = str(record.get("url") or "").rsplit("/", 2)[0]
    if re.search(r"/pkgs/(main|r|free|msys2)$", url):
        return "defaults"
    if url.endswith("/conda-forge"):
        return "conda-forge"
    return url.removeprefix(f"{session.mirrors.conda_upstream()}/") if url.startswith("http") else ""


def _direct_url(distribution: Distribution) -> dict[str, Any]:
    """Return a distribution's direct_url.json, which is empty for one that came from an index."""
    origin: dict[str, Any] = json.loads(distribution.read_text("direct_url.json") or "{}")
    return origin


def _pip_line(name: str, distribution: Distribution, root: Path) -> str:
    """Return the line that installs a distribution again, from where it came from."""
    origin = _direct_url(distribution)
    url, subdirectory = origin.get("url", ""), origin.get("subdirectory", "")
    if vcs := origin.get("vcs_info"):
        fragment = f"#subdirectory={subdirectory}" if subdirectory else ""
        return f"{name} @ {vcs['vcs']}+{url}@{vcs['commit_id']}{fragment}"
    if url.startswith("file:"):
        path = relative_path(Path(url2pathname(urlsplit(url).path)).resolve(), root)
        if not is_conda_leftover(PipRequirement(name, url=str(LocalSource(path)))):
            is_editable = origin.get("dir_info", {}).get("editable")
            return ("-e " if is_editable else "") + path_for_pip(path)
    # Installers of other tools' locks fetch every wheel by its URL. Such a file suits only this platform.
    elif url and name not in FAMILY and not _FILE_ON_AN_INDEX.search(url):
        return f"{name} @ {FileSource(url, subdirectory)}"
    return f"{name}=={distribution.version.removesuffix('+cpu')}"
