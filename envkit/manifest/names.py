"""Translate a package's name and versions between conda's spelling and pip's."""

import re
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envkit.errors import InputError
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.source import GitSource, LocalSource, parse_source
from envkit.secrets import strip_credentials
from envkit.targets.facts import load_data, numbers


@cache
def known(topic: str) -> Any:
    """Return one section of data/packages.yml."""
    return load_data(Path(__file__).parent / "data" / "packages.yml")[topic]


def matches_any(name: str, patterns: list[str]) -> bool:
    """Return whether the name matches any of the shell-style patterns."""
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def pypi_names(conda_name: str) -> list[str]:
    """Return the distributions that a conda package provides. Most provide the one of their own name."""
    name = canonicalize_name(conda_name)
    names: list[str] = known("pypi_names").get(name, [name])
    return names


def pypi_name(conda_name: str) -> str:
    """Return a conda package's main name on PyPI, or nothing if it is known to have none."""
    return next(iter(pypi_names(conda_name)), "")


def shared_name(name: str) -> str:
    """Return the name under which conda's and pip's builds of a package count as one."""
    return pypi_name(name) or name


def conda_names(pypi_name: str) -> list[str]:
    """Return every name under which conda may have a distribution."""
    renamed = [name for name, names in known("pypi_names").items() if pypi_name in names]
    return list(dict.fromkeys([pypi_name, pypi_name.replace("-", "_"), *renamed]))


def needs_torch(conda_name: str) -> bool:
    """Return whether a conda package is known to depend on torch."""
    return conda_name.replace("_", "-") in known("needs_torch")


def without_local(specifier: str) -> str:
    """Remove the local labels from versions, so that ==2.1.0+cu118 becomes ==2.1.0."""
    return re.sub(r"\+[\w.-]+", "", specifier)


def public_version(version: str) -> Version:
    """Return a version without its local label, so that 2.1.0+cu118 becomes 2.1.0."""
    return Version(version.partition("+")[0])


def version_order(version: str) -> tuple[tuple[int, ...], Version]:
    """Return a key that sorts versions, whatever their local labels.

    Of a conda version that pip cannot read, only the numbers count.
    """
    try:
        parsed = public_version(version)
    except InvalidVersion:
        return numbers(version), Version("0")
    return numbers(parsed.base_version), parsed


def specifier_of(spec: CondaSpec) -> SpecifierSet | None:
    """Return a conda line's versions as pip's specifier, or None if pip cannot say them, as for `1|2`."""
    clauses = []
    for clause in filter(None, spec.version.split(",")):
        operator, number = re.findall(r"([=<>!~]*)(.*)", clause)[0]
        stem = number.rstrip(".*")
        if operator not in ("", "=", "==", "!="):
            clauses.append(operator + stem)
        elif stem:
            # Releases have three numbers, so 1.11.0.* is a plain pin.
            is_series = (stem != number or operator == "=") and stem.count(".") < 2
            clauses.append(("!=" if operator == "!=" else "==") + (f"{stem}.*" if is_series else stem))
    try:
        return SpecifierSet(",".join(clauses))
    except InvalidSpecifier:
        return None


def admits(spec: CondaSpec, version: str) -> bool:
    """Return whether a conda line allows a version. An unreadable one passes: the solver reports it."""
    # `run` reads the manifest, and importing rattler would double its start-up time.
    import rattler.exceptions

    try:
        return rattler.VersionSpec(spec.version or "*").matches(rattler.Version(without_local(version)))
    except (rattler.exceptions.InvalidVersionError, rattler.exceptions.InvalidVersionSpecError):
        return True


def as_pip(spec: CondaSpec) -> PipRequirement:
    """Return the pip requirement for the same package and versions, in the same groups."""
    specifier = specifier_of(spec)
    if specifier is None:
        raise InputError(
            f"{spec.origin}: cannot ask pip for '{spec}'",
            "It has to come from pip, which has no such range of versions.",
            "Write one range, as >=2.1,<3.",
        )
    name = shared_name(spec.name)
    return PipRequirement(name, str(specifier), origin=spec.origin, scope=spec.scope, groups=spec.groups)


def conda_range(specifier: SpecifierSet) -> str:
    """Return pip's specifier in conda's spelling. A series takes one =, as conda reads ==2.9.* as 2.9."""
    clauses = [without_local(str(clause)).replace("===", "==") for clause in specifier]
    clauses = [clause.replace("==", "=") if clause.endswith("*") else clause for clause in clauses]
    return ",".join(sorted(clauses))


def rules_out(bound: str, version: str) -> bool:
    """Return whether a range from a lock's dependencies excludes a version. An unreadable one does not."""
    try:
        return not SpecifierSet(bound.partition(" ")[0]).contains(version, prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return False


def exact_pin(specifier: str) -> str | None:
    """Return the version that a specifier such as ==1.2.3 pins, or None if it allows several."""
    pins = [clause.version for clause in SpecifierSet(specifier) if clause.operator in ("==", "===")]
    return next((pin for pin in pins if "*" not in pin), None)


def repository(url: str) -> tuple[str, str]:
    """Return a source's location and subdirectory, which stay the same whatever its ref, hash or login."""
    source = parse_source(strip_credentials(url))
    if isinstance(source, LocalSource):
        return str(source), ""
    location = str(GitSource(source.repository)) if isinstance(source, GitSource) else source.url
    return location.rstrip("/").removesuffix(".git"), source.subdirectory
