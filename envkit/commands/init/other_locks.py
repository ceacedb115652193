"""Read the versions in uv.lock, poetry.lock and pixi.lock."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import yaml
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envkit.commands.init.found import Table, as_list, reporting_malformed
from envkit.errors import InputError
from envkit.lock.imported import ANY_PLATFORM, Versions
from envkit.lock.reader import load_document
from envkit.targets import facts, tags
from envkit.targets.target import MACHINES, built_in, name_for

_LATEST_PYTHON = "3.99"
"""Stands for a Python that no marker's lower bound excludes."""
_CONDA_FILE = re.compile(r"([^/]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)$")


@dataclass(frozen=True)
class OtherLock:
    """What another tool's lock says that a first lock should keep."""

    versions: Versions
    python: str = ""
    """The series that the versions are for, where it is known."""
    commits: dict[str, str] = field(default_factory=dict)
    """The commit of each package that comes from git, by name."""


def read_other_lock(path: Path, python: str, allowed: str) -> OtherLock:
    """Read a lock. `python` is the series that the project uses, if known, and `allowed` its range."""
    is_pixi = path.name == "pixi.lock"
    try:
        document = load_document(path) if is_pixi else tomllib.loads(path.read_text("utf-8-sig"))
    except (InputError, ValueError, yaml.YAMLError):
        hint = "Have its tool write it again, or move it away to lock the newest versions."
        raise InputError(f"cannot read {path.name}", "It is cut, edited or badly merged.", hint) from None
    with reporting_malformed(path):
        if is_pixi:
            return _read_pixi(document)
        return _read_uv_or_poetry(document.get("package", []), python, allowed)


def _read_uv_or_poetry(packages: list[Table], python: str, allowed: str) -> OtherLock:
    """Choose each package's version for each platform. These tools lock all platforms at once."""
    python = python or _python_with_wheels(packages, allowed)
    ranked = sorted((p for p in packages if "version" in p), key=lambda p: facts.numbers(p["version"]))
    versions = {ANY_PLATFORM: {_key(package): package["version"] for package in ranked}}
    for platform in MACHINES.values():
        target = built_in(name_for(platform, "cpu"))
        assert target
        machine = tags.marker_environment(target, f"{python or _LATEST_PYTHON}.99")
        own = {
            _key(package): package["version"]
            for package in ranked
            if any(Marker(marker).evaluate(machine) for marker in _markers(package))
        }
        if others := dict(own.items() - versions[ANY_PLATFORM].items()):
            versions[platform] = dict(sorted(others.items()))
    sources = {canonicalize_name(package["name"]): package.get("source", {}) for package in packages}
    commits = {
        str(name): source.get("resolved_reference") or source["git"].rpartition("#")[2]
        for name, source in sources.items()
        if "git" in source or source.get("type") == "git"
    }
    return OtherLock(versions, python, commits)


def _key(package: Table) -> str:
    return f"pip:{canonicalize_name(package['name'])}"


def _markers(package: Table) -> Iterable[str]:
    """Return the markers under which uv or Poetry chose this version of a package."""
    markers = package.get("resolution-markers", package.get("markers", []))
    return markers.values() if isinstance(markers, dict) else as_list(markers)


def _python_with_wheels(packages: list[Table], allowed: str) -> str:
    """Return the latest allowed Python for which the most locked packages have wheels.

    Return nothing if the wheels do not depend on the Python.
    """
    built: dict[str, set[int]] = {}
    for package in packages:
        files = " ".join(str(file) for file in (*package.get("wheels", []), *package.get("files", [])))
        if not re.search(r"-(abi3|none)-", files):
            minors = map(int, re.findall(r"-cp3(\d+)-cp3\d+m?-", files))
            built.setdefault(package["name"], set()).update(minors)
    usable = [minor for minor in set().union(*built.values()) if f"3.{minor}.99" in SpecifierSet(allowed)]
    if not usable:
        return ""
    best = max(usable, key=lambda minor: (sum(minor in each for each in built.values()), minor))
    return f"3.{best}"


def _read_pixi(document: Table) -> OtherLock:
    """Read each platform's versions, preferring those of the default environment.

    A platform that the lock lacks gets the versions of its first one.
    """
    wheels = {entry.get("pypi", entry.get("url")): entry for entry in document["packages"]}
    subdirs = {each["name"]: each.get("subdir", each["name"]) for each in document.get("platforms", [])}
    environments = document["environments"]
    versions: Versions = {}
    commits = {}
    for name in sorted(environments, key=lambda name: name != "default"):
        for platform, entries in environments[name]["packages"].items():
            own = versions.setdefault(subdirs.get(platform, platform), {})
            for entry in entries:
                if file := _CONDA_FILE.search(unquote(entry.get("conda", ""))):
                    own.setdefault(f"conda:{file[1]}", f"{file[2]} {file[3]}")
                elif "pypi" in entry and "version" in wheels[entry["pypi"]]:
                    wheel = wheels[entry["pypi"]]
                    own.setdefault(_key(wheel), wheel["version"])
                    if entry["pypi"].startswith("git+"):  # pixi puts the commit after a # or an @
                        commits[str(canonicalize_name(wheel["name"]))] = re.split("[#@]", entry["pypi"])[-1]
    return OtherLock({ANY_PLATFORM: next(iter(versions.values()), {}), **versions}, commits=commits)
