"""The same package, as conda and as pip name and version it."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from envkit.errors import InputError
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.secrets import strip_credentials
from envkit.targets.facts import load_data


def known(topic: str) -> Any:
    return load_data(Path(__file__).parent / "data" / "packages.yml")[topic]


def matches_any(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def pypi_names(conda_name: str) -> list[str]:
    name = canonicalize_name(conda_name)
    names: list[str] = known("pypi_names").get(name, [name])
    return names


def pypi_name(conda_name: str) -> str:
    return next(iter(pypi_names(conda_name)), "")


def conda_names(pypi_name: str) -> list[str]:
    """Every name under which conda may have the distribution."""
    renamed = [name for name, names in known("pypi_names").items() if pypi_name in names]
    return list(dict.fromkeys([pypi_name, pypi_name.replace("-", "_"), *renamed]))


def needs_torch(conda_name: str) -> bool:
    return conda_name.replace("_", "-") in known("needs_torch")


def without_local(specifier: str) -> str:
    """==2.1.0+cu118 -> ==2.1.0"""
    return re.sub(r"\+[\w.-]+", "", specifier)


def specifier_of(spec: CondaSpec) -> SpecifierSet | None:
    """conda's version range in pip's words. None when pip has none, as for alternatives."""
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
    # Importing rattler doubles the start-up time of commands that only read the manifest.
    from rattler import Version, VersionSpec
    from rattler.exceptions import InvalidVersionError, InvalidVersionSpecError

    try:
        return VersionSpec(spec.version or "*").matches(Version(without_local(version)))
    except (InvalidVersionError, InvalidVersionSpecError):
        return True  # the solver names the line


def as_pip(spec: CondaSpec) -> PipRequirement:
    specifier = specifier_of(spec)
    if specifier is None:
        raise InputError(
            f"{spec.origin}: cannot ask pip for '{spec}'",
            "It has to come from the same place as torch, and pip has no such version range.",
            "Write one range, as >=2.1,<3.",
        )
    return PipRequirement(pypi_name(spec.name) or spec.name, str(specifier), origin=spec.origin)


def conda_range(specifier: SpecifierSet) -> str:
    """conda reads ==2.9.* as exactly 2.9, so a series takes one = sign."""
    clauses = (without_local(str(clause)).replace("===", "==") for clause in specifier)
    return ",".join(
        sorted(clause.replace("==", "=") if clause.endswith("*") else clause for clause in clauses)
    )


def exact_pin(specifier: str) -> str | None:
    """The version in ==1.2.3."""
    pins = [clause.version for clause in SpecifierSet(specifier) if clause.operator in ("==", "===")]
    return next((pin for pin in pins if "*" not in pin), None)


def repository(url: str) -> tuple[str, str]:
    """A git requirement's repository and subdirectory, without its ref."""
    location, _, fragment = strip_credentials(url).partition("#")
    return re.sub(r"(://[^/]*/[^@]*)@.*", r"\1", location).rstrip("/").removesuffix(".git"), fragment
