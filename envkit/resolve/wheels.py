"""Add to uv's solution what it leaves out: which package requires which, and in what range.

A wheel's METADATA says both. Only uv has seen the requirements of a package that it had to build, so for
those it is asked for the edges, and the ranges are the ones that the package's files state.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import Specifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from envkit import parallel
from envkit.backends.uv import cooldown
from envkit.backends.uv import solve as uv
from envkit.backends.uv.cache import requirements_in_cache
from envkit.backends.uv.problem import Metadata, Problem
from envkit.backends.wheel_metadata import MetadataReader, WheelMetadata, read_local_wheel
from envkit.lock.model import Package
from envkit.net.pages import Link
from envkit.resolve.sources.stated import stated_requirements
from envkit.targets import tags

_PARALLEL_READS = 12
_EXTRA = re.compile(r"""extra *== *["']([^"']+)""")
_LINE_FOR_AN_EXTRA = re.compile(r"(?P<requirement>(?P<name>[\w.-]++)[^;]*);.*extra")
_ROOT = ""
"""Stands for the manifest among the packages that require others."""


@dataclass(frozen=True)
class Graph:
    """The requirements among the packages that uv chose."""

    roots: frozenset[str]
    edges: Mapping[str, Mapping[str, str]]
    """For each package, the range that it requires of each other."""
    with_extras: frozenset[str]
    """The packages of which an extra is required."""


@dataclass(frozen=True)
class Wheels:
    """uv's solution, with each package's dependencies."""

    packages: tuple[Package, ...]
    conda_versions: Mapping[str, str]
    """The versions that uv chose of the distributions that conda installs."""
    graph: Graph
    uploaded: Mapping[str, date]
    """When each package was published, where the index says."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The sizes of the wheels, by their sha256."""
    metadata: Mapping[str, WheelMetadata] = field(default_factory=dict)
    """What was read from each package that is a wheel."""
    yanked: Mapping[str, str] = field(default_factory=dict)
    """The reason for each package whose release is yanked."""

    @property
    def versions(self) -> dict[str, str]:
        return {**self.conda_versions, **{package.name: package.version for package in self.packages}}


def requirements_of(metadata: WheelMetadata, environment: Mapping[str, str]) -> dict[str, SpecifierSet]:
    """Return the range that a wheel always requires of each package."""
    parsed = filter(None, map(_parse, metadata.requires))
    return {
        canonicalize_name(each.name): each.specifier for each in parsed if _applies(each, environment, "")
    }


def requirements_by_extra(
    metadata: WheelMetadata, environment: Mapping[str, str], only: Collection[str] | None
) -> dict[str, dict[str, SpecifierSet]]:
    """Return the range that each extra of a wheel, or `only` those, requires of each package."""
    found: dict[str, dict[str, SpecifierSet]] = {}
    for line in metadata.requires:
        for extra in map(canonicalize_name, _EXTRA.findall(line)):
            requirement = _parse(line) if only is None or extra in only else None
            if requirement and _applies(requirement, environment, extra):
                stated, name = found.setdefault(extra, {}), canonicalize_name(requirement.name)
                stated[name] = requirement.specifier & stated.get(name, SpecifierSet())
    return found


def contests_any(metadata: WheelMetadata, versions: Mapping[str, str]) -> bool:
    """Return whether a line for an extra rules out one of those versions, whatever its marker says.

    Few wheels have such a line, and this is far quicker than parsing the markers of all.
    """
    for line in metadata.requires:
        parts = _LINE_FOR_AN_EXTRA.match(line)
        if parts and (name := canonicalize_name(parts["name"])) in versions:
            requirement = _parse(parts["requirement"])
            if requirement and not requirement.specifier.contains(versions[name], prereleases=True):
                return True
    return False


def solve_wheels(problem: Problem, reader: MetadataReader) -> Wheels:
    """Solve with uv, and read the dependencies of what it chose. Raises the errors of `uv.failures`."""
    problem, solution = cooldown.solve(problem)
    metadata = _read_wheels(solution, problem, reader)
    graph = _graph(solution, problem, metadata)
    packages = [replace(p, depends=tuple(sorted(graph.edges[p.name].items()))) for p in solution.packages]
    measured = {p.sha256: size for p in packages if p.name in metadata and (size := metadata[p.name].size)}
    sizes = {**solution.sizes, **measured}
    return Wheels(
        tuple(packages), solution.conda_versions, graph, solution.uploaded, sizes, metadata, solution.yanked
    )


def _read_wheels(solution: uv.Solution, problem: Problem, reader: MetadataReader) -> dict[str, WheelMetadata]:
    """Return the metadata of each chosen wheel, by name. Those that uv has not kept are read together."""
    routed = {link.filename: link for links in problem.routed.values() for link in links}
    metadata: dict[str, WheelMetadata] = {}
    unread = []
    for package in solution.packages:
        if package.needs_building:
            continue
        # The rules need a wheel's size and age too, which only the file tells where the index does not.
        is_described = package.sha256 in solution.sizes and package.name in solution.uploaded
        requires = requirements_in_cache(problem.indexes.session, package) if is_described else None
        if requires is None:
            unread.append(package)
        else:
            metadata[package.name] = WheelMetadata(requires)

    def read(package: Package) -> tuple[str, WheelMetadata]:
        if package.is_local:
            return package.name, read_local_wheel(problem.indexes.path(package.url))
        link = routed.get(package.filename) or Link(package.url, package.sha256)
        return package.name, reader.read(link, solution.sizes.get(package.sha256))

    return metadata | dict(parallel.each(read, unread, _PARALLEL_READS))


def _graph(solution: uv.Solution, problem: Problem, metadata: Mapping[str, WheelMetadata]) -> Graph:
    """Follow the requirements from the manifest's lines, and ask uv for the edges that no metadata gives."""
    # uv was told that conda's releases require nothing, unless an extra of one is needed.
    unread = {
        name
        for name, version in solution.conda_versions.items()
        if name in problem.read_anyway or Version(version) != Version(problem.from_conda[name])
    }
    requires: dict[str, Sequence[str]] = dict.fromkeys(solution.conda_versions, ())
    for package in solution.packages:
        if given := _given_metadata(package, problem):
            requires[package.name] = given.requires
        elif package.name in metadata:
            requires[package.name] = metadata[package.name].requires
        else:
            requires[package.name] = stated_requirements(package, problem.indexes)
            unread.add(package.name)
    walk = _Walk(requires, problem)
    walk.follow(_ROOT, "")
    unread |= walk.malformed
    if unread or walk.extras.keys() - {_ROOT} != requires.keys():
        walk.add_reported(uv.requirers(problem, solution), unread)
    edges = {
        name: {child: _range(clauses) for child, clauses in walk.edges[name].items()} for name in requires
    }
    with_extras = frozenset(name for name, extras in walk.extras.items() if extras - {""})
    return Graph(frozenset(walk.edges[_ROOT]), edges, with_extras)


def _given_metadata(package: Package, problem: Problem) -> Metadata | None:
    """Return the requirements that uv was given in place of the package's own, if any."""
    for given in problem.metadata:
        if given.name != package.name:
            continue
        is_folder_or_commit = package.needs_building and not package.is_download
        if is_folder_or_commit or Version(given.version) == Version(package.version):
            return given
    return None


class _Walk:
    """Collects the edges among the chosen packages, evaluating markers for the target."""

    def __init__(self, requires: Mapping[str, Sequence[str]], problem: Problem) -> None:
        lines = [replace(line, url="", editable=False) for line in problem.lines if not line.is_constraint]
        self._requires = {**requires, _ROOT: [*problem.first, *(str(line) for line in lines if line.name)]}
        self._environment = tags.marker_environment(problem.target, problem.python)
        overrides = filter(None, map(_parse, problem.overrides))
        self._overrides = {
            canonicalize_name(each.name): each for each in overrides if _applies(each, self._environment, "")
        }
        self.edges: dict[str, dict[str, set[Specifier]]] = defaultdict(dict)
        self.malformed: set[str] = set()
        """The packages with a line that only uv's laxer parser can read."""
        self.extras: dict[str, set[str]] = {}
        """For each package that has been reached, the extras that were followed. "" is the package itself."""

    def follow(self, name: str, extra: str) -> None:
        """Add the edges of a package or one of its extras, and of all that they lead to."""
        waiting = [(name, extra)]
        while waiting:
            name, extra = waiting.pop()
            if extra in self.extras.setdefault(name, set()):
                continue
            self.extras[name].add(extra)
            for child, requirement in self._requirements(name, extra):
                if child != name:
                    self.edges[name].setdefault(child, set()).update(requirement.specifier)
                waiting += [(child, canonicalize_name(each)) for each in ("", *requirement.extras)]

    def add_reported(self, reported: Mapping[str, uv.Requirers], unread: set[str]) -> None:
        """Take uv's word for the edges of the `unread` packages, and add any other edge that it reports."""
        for name, requirers in reported.items():
            for extra in ("", *requirers.extras):
                self.follow(name, extra)
        for name, requirers in reported.items():
            for parent in requirers.packages - {name}:
                self.edges[parent].setdefault(name, set())
            if requirers.is_root:
                self.edges[_ROOT].setdefault(name, set())
            for parent in unread - requirers.packages:
                self.edges[parent].pop(name, None)

    def _requirements(self, name: str, extra: str) -> Iterator[tuple[str, Requirement]]:
        """Yield each chosen package that the package, or that extra of it, requires on the target."""
        for line in self._requires[name]:
            # Most lines are for extras that nothing asks for, and parsing them all would slow a lock.
            is_for_extra = "extra" in line.partition(";")[2]
            if is_for_extra != bool(extra) and " or " not in line:
                continue
            if is_for_extra and extra and extra not in canonicalize_name(line):
                continue
            requirement = _parse(line)
            if not requirement:
                self.malformed.add(name)
            if not requirement or not _applies(requirement, self._environment, extra):
                continue
            child = canonicalize_name(requirement.name)
            if child in self._requires:
                yield child, self._overrides.get(child, requirement)


def _applies(requirement: Requirement, environment: Mapping[str, str], extra: str) -> bool:
    try:
        return not requirement.marker or requirement.marker.evaluate({**environment, "extra": extra})
    except (ValueError, KeyError):
        return False  # if uv's laxer reading of the marker chose the package, uv reports the edge


@cache
def _parse(line: str) -> Requirement | None:
    """Parse a requirement, or return None if it is malformed. Old wheels write >=1.9.* for >=1.9."""
    try:
        requirement = Requirement(re.sub(r"([<>]=? *[\d.]*\d)\.\*", r"\1", line))
    except InvalidRequirement:
        return None
    requirement.specifier = SpecifierSet(map(_normalised, requirement.specifier))
    return requirement


def _normalised(clause: Specifier) -> Specifier:
    """Spell a clause as uv does, >=2023.5.7 for >=2023.05.07, so that a lock does not show who read it."""
    if clause.operator == "===":
        return clause
    version, wildcard, _ = clause.version.partition(".*")
    spelling = f"{Version(version)}{wildcard}"
    return clause if spelling == clause.version else Specifier(clause.operator + spelling)


def _range(clauses: set[Specifier]) -> str:
    """Write the clauses as one range: lower bounds, then exclusions, then upper bounds."""
    places = {"!": 1, "<": 2}
    return ",".join(sorted(map(str, clauses), key=lambda clause: (places.get(clause[0], 0), clause)))
