"""The versions in uv.lock, poetry.lock and pixi.lock."""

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

from envkit.commands.init.found import Table, listed, reading
from envkit.errors import InputError
from envkit.lock.imported import ANY_PLATFORM, Versions
from envkit.lock.reader import load_document
from envkit.targets import facts, tags
from envkit.targets.target import MACHINES, built_in, name_for

_CONDA_FILE = re.compile(r"([^/]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)$")


@dataclass(frozen=True)
class OtherLock:
    versions: Versions
    python: str = ""
    """The series that the versions are for, where it is known."""
    commits: dict[str, str] = field(default_factory=dict)
    """Of the packages that come from git, by name."""


def read_other_lock(path: Path, python: str, allowed: str) -> OtherLock:
    """`python` is the series that the project is known to use, if any, and `allowed` its range."""
    try:
        document = (
            load_document(path) if path.name == "pixi.lock" else tomllib.loads(path.read_text("utf-8-sig"))
        )
    except (InputError, ValueError, yaml.YAMLError):
        hint = "Have its tool write it again, or move it away to lock the newest versions."
        raise InputError(f"cannot read {path.name}", "It is cut, edited or badly merged.", hint) from None
    with reading(path):
        if path.name == "pixi.lock":
            return _of_pixi(document)
        return _of_wheels(document.get("package", []), python, allowed)


def _of_wheels(packages: list[Table], python: str, allowed: str) -> OtherLock:
    """uv and Poetry lock for all Pythons and platforms at once, and may give a package a version for each."""
    python = python or _python_with_wheels(packages, allowed)
    ranked = sorted((p for p in packages if "version" in p), key=lambda p: facts.numbers(p["version"]))
    versions = {ANY_PLATFORM: {_key(package): package["version"] for package in ranked}}
    for platform in MACHINES.values():
        target = built_in(name_for(platform, "cpu"))
        assert target
        machine = tags.marker_environment(target, f"{python or '3.99'}.99")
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
    markers = package.get("resolution-markers", package.get("markers", []))
    return markers.values() if isinstance(markers, dict) else listed(markers)


def _python_with_wheels(packages: list[Table], allowed: str) -> str:
    """The latest for which the fewest locked packages would have to be compiled. Empty when any will do."""
    built: dict[str, set[int]] = {}
    for package in packages:
        files = " ".join(str(file) for file in (*package.get("wheels", []), *package.get("files", [])))
        if not re.search(r"-(abi3|none)-", files):
            built.setdefault(package["name"], set()).update(
                map(int, re.findall(r"-cp3(\d+)-cp3\d+m?-", files))
            )
    minors = [minor for minor in set().union(*built.values()) if f"3.{minor}.99" in SpecifierSet(allowed)]
    best = max(minors, key=lambda minor: (sum(minor in each for each in built.values()), minor), default=None)
    return f"3.{best}" if best else ""


def _of_pixi(document: Table) -> OtherLock:
    """The default environment comes before the others. A platform that it lacks follows the first one."""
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
                elif "pypi" in entry and "version" in (wheel := wheels[entry["pypi"]]):
                    own.setdefault(_key(wheel), wheel["version"])
                    if entry["pypi"].startswith("git+"):
                        commits[str(canonicalize_name(wheel["name"]))] = re.split("[#@]", entry["pypi"])[-1]
    return OtherLock({ANY_PLATFORM: next(iter(versions.values()), {}), **versions}, commits=commits)
