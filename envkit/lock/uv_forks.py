"""Find which version a uv.lock gives a package that it holds in several, as for groups that conflict."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from packaging.markers import Marker

from envkit.manifest.pyproject.listed import group_name

Table = dict[str, Any]
_EXTRA_TERM = re.compile(r"extra (==|!=) '(extra|group|project)-(\d+)-([^']*)'")
"""uv's term for one side of a conflict. The number is the length of the project's name, which follows it."""


def chosen_versions(document: Table, groups: Collection[str], machine: Mapping[str, str]) -> dict[str, str]:
    """Follow the lock's edges from the project and these of its groups, and return each version reached."""
    packages: dict[str, list[Table]] = {}
    for package in document.get("package", []):
        packages.setdefault(package["name"], []).append(package)
    own = [each for same in packages.values() for each in same if "." in each.get("source", {}).values()]
    members = [each for name in document.get("manifest", {}).get("members", []) for each in packages[name]]
    waiting = [{"name": each["name"]} for each in own or members]
    for root in own or [document.get("manifest", {})]:
        waiting += _edges_of_groups(root, groups)

    found: dict[str, str] = {}
    followed: set[tuple[str, str]] = set()
    while waiting:
        edge = waiting.pop()
        if not _holds(edge.get("marker", ""), groups, machine):
            continue
        fitting = [each for each in packages.get(edge["name"], []) if _is_meant(each, edge)]
        if len(fitting) != 1:
            continue
        package = fitting[0]
        if "version" in package:
            found.setdefault(package["name"], package["version"])
        lists = {"": package.get("dependencies", []), **package.get("optional-dependencies", {})}
        for extra in ("", *edge.get("extra", [])):
            if (package["name"], extra) not in followed:
                followed.add((package["name"], extra))
                waiting += lists.get(extra, [])
    return found


def _edges_of_groups(root: Table, groups: Collection[str]) -> Iterator[Table]:
    for key, kind in (("optional-dependencies", "extra"), ("dev-dependencies", "group")):
        for name, edges in root.get(key, {}).items():
            if _is_chosen(kind, name, groups):
                yield from edges


def _is_chosen(kind: str, name: str, groups: Collection[str]) -> bool:
    return kind == "project" or group_name(name) in groups or f"{group_name(name)}-{kind}" in groups


def _is_meant(package: Table, edge: Table) -> bool:
    return all(package.get(key) == edge[key] for key in ("version", "source") if key in edge)


def _holds(marker: str, groups: Collection[str], machine: Mapping[str, str]) -> bool:
    """Evaluate an edge's marker. Unlike a standard one, it may ask about several extras at once."""

    def settled(term: re.Match[str]) -> str:
        operator, kind, length, rest = term.groups()
        is_true = _is_chosen(kind, rest[int(length) + 1 :], groups) == (operator == "==")
        return "os_name != ''" if is_true else "os_name == ''"

    return not marker or Marker(_EXTRA_TERM.sub(settled, marker)).evaluate(machine)
