"""Read the versions in uv.lock, poetry.lock and pixi.lock."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, unquote

import tomli
import yaml
from packaging.markers import Marker
from packaging.utils import canonicalize_name

from envkit.errors import InputError
from envkit.lock.imported import ANY_PLATFORM, Commit, Commits, Versions
from envkit.lock.reader import load_document
from envkit.lock.uv_forks import Table, chosen_versions
from envkit.manifest import names
from envkit.manifest.pyproject.reader import pinned_python
from envkit.manifest.source import GitSource, parse_source
from envkit.targets import tags
from envkit.targets.target import MACHINES, cpu_target

_LATEST_PYTHON = "3.99"
"""Stands for a Python that no marker's lower bound excludes."""
_CONDA_FILE = re.compile(r"([^/]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)$")


@dataclass(frozen=True)
class OtherLock:
    """What another tool's lock says that a first lock should keep."""

    versions: Versions
    python: str = ""
    """The series that the versions are for, where it is known."""
    commits: Commits = field(default_factory=dict)
    forked: frozenset[str] = frozenset()
    """The packages that it has in several versions."""


def read_other_lock(path: Path, pythons: Collection[int], groups: Collection[str]) -> OtherLock:
    """Read a lock, for the minor versions of Python 3 that the project allows and the groups to install."""
    is_pixi = path.name == "pixi.lock"
    try:
        document = load_document(path) if is_pixi else tomli.loads(path.read_text("utf-8-sig"))
        if is_pixi:
            return _read_pixi(document)
        return _read_uv_or_poetry(document, python_in_use(path.parent), pythons, groups)
    except (InputError, ValueError, yaml.YAMLError, AttributeError, TypeError, LookupError, RecursionError):
        hint = "Have its tool write it again, or move it away to lock the newest versions."
        raise InputError(f"cannot read {path.name}", "It is cut, edited or badly merged.", hint) from None


def python_in_use(folder: Path) -> str:
    """Return the Python series in .python-version, or else that of the project's .venv, or nothing."""
    if pinned := pinned_python(folder):
        return pinned[0].version.removesuffix(".*")
    config = folder / ".venv" / "pyvenv.cfg"
    text = config.read_text("utf-8", "replace") if config.is_file() else ""
    found = re.search(r"^version\w* = (3\.\d+)", text, re.MULTILINE)
    return found[1] if found else ""


def _read_uv_or_poetry(
    document: Table, python: str, allowed: Collection[int], groups: Collection[str]
) -> OtherLock:
    """Choose each package's version for each platform. These tools lock all platforms at once."""
    packages = document.get("package", [])
    releases = {(each["name"], each.get("version", "").partition("+")[0]) for each in packages}
    forked = frozenset(name for name, count in Counter(name for name, _ in releases).items() if count > 1)
    if not python or tags.minor_of(python) not in allowed:
        python = _python_with_wheels(packages, allowed)
    ranked = sorted((p for p in packages if "version" in p), key=lambda p: names.version_order(p["version"]))
    versions = {ANY_PLATFORM: {_key(package): package["version"] for package in ranked}}
    for platform in MACHINES.values():
        machine = tags.marker_environment(cpu_target(platform), f"{python or _LATEST_PYTHON}.99")
        own = {
            _key(package): package["version"]
            for package in ranked
            if any(Marker(marker).evaluate(machine) for marker in _markers(package))
        }
        if forked and "metadata" not in document:  # which only Poetry's lock has
            own |= {f"pip:{name}": each for name, each in chosen_versions(document, groups, machine).items()}
        if others := dict(own.items() - versions[ANY_PLATFORM].items()):
            versions[platform] = dict(sorted(others.items()))
    commits: Commits = {}
    for source in (package.get("source", {}) for package in packages):
        if "git" in source:
            commits.update([_commit_in(source["git"])])
        elif source.get("type") == "git":
            place = GitSource(source["url"], subdirectory=source.get("subdirectory", ""))
            ref = source.get("reference", "").removeprefix("HEAD")
            commits[names.repository(str(place))] = Commit(ref, source["resolved_reference"])
    return OtherLock(versions, python, commits, forked)


def _commit_in(url: str) -> tuple[tuple[str, str], Commit]:
    """Read uv's form, REPOSITORY?branch=NAME#COMMIT, or the REPOSITORY@COMMIT of pixi's older locks."""
    location, _, commit = url.partition("#")
    repository, _, query = location.partition("?")
    keys = {key: values[0] for key, values in parse_qs(query).items()}
    source = parse_source(f"git+{repository}")
    assert isinstance(source, GitSource)
    place = GitSource(source.repository, subdirectory=keys.get("subdirectory", ""))
    ref = keys.get("rev") or keys.get("tag") or keys.get("branch", "")
    return names.repository(str(place)), Commit(ref, commit or source.ref)


def _key(package: Table) -> str:
    return f"pip:{canonicalize_name(package['name'])}"


def _markers(package: Table) -> Iterable[str]:
    """Return the markers under which uv or Poetry chose this version of a package."""
    markers = package.get("resolution-markers", package.get("markers", []))
    if isinstance(markers, dict):
        return markers.values()
    return [markers] if isinstance(markers, str) else list(markers or ())


def _python_with_wheels(packages: list[Table], allowed: Collection[int]) -> str:
    """Return the latest allowed Python for which the most locked packages have wheels.

    Return nothing if the wheels do not depend on the Python.
    """
    built: dict[str, set[int]] = {}
    for package in packages:
        files = " ".join(str(file) for file in (*package.get("wheels", []), *package.get("files", [])))
        if not re.search(r"-(abi3|none)-", files):
            minors = map(int, re.findall(r"-cp3(\d+)-cp3\d+m?-", files))
            built.setdefault(package["name"], set()).update(minors)
    usable = [minor for minor in set().union(*built.values()) if minor in allowed]
    if not usable:
        return ""
    best = max(usable, key=lambda minor: (sum(minor in each for each in built.values()), minor))
    return f"3.{best}"


def _read_pixi(document: Table) -> OtherLock:
    """Read each platform's versions, preferring those of the default environment.

    A platform that the lock lacks gets the versions of its first one.
    """
    wheels = {
        entry.get("pypi") or entry.get("url") or entry.get("path"): entry for entry in document["packages"]
    }
    subdirs = {each["name"]: each.get("subdir", each["name"]) for each in document.get("platforms", [])}
    environments = document["environments"]
    versions: Versions = {}
    commits: Commits = {}
    for name in sorted(environments, key=lambda name: name != "default"):
        for platform, entries in environments[name]["packages"].items():
            own = versions.setdefault(subdirs.get(platform, platform), {})
            for entry in entries:
                if file := _CONDA_FILE.search(unquote(entry.get("conda", ""))):
                    own.setdefault(f"conda:{file[1]}", f"{file[2]} {file[3]}")
                elif "pypi" in entry and "version" in wheels[entry["pypi"]]:
                    wheel = wheels[entry["pypi"]]
                    own.setdefault(_key(wheel), wheel["version"])
                    if entry["pypi"].startswith("git+"):
                        commits.update([_commit_in(entry["pypi"].removeprefix("git+"))])
    return OtherLock({ANY_PLATFORM: next(iter(versions.values()), {}), **versions}, commits=commits)
