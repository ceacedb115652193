"""Inspect a conda or pip line, and rewrite it to ask for other versions. Its groups always stay."""

from dataclasses import replace

from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement, Requirement
from envkit.resolve.relax import nearest
from envkit.targets.facts import FAMILY


def is_family(line: Requirement) -> bool:
    """Return whether a line asks for torch, torchvision or torchaudio."""
    return names.pypi_name(line.name) in FAMILY


def has_local_label(line: Requirement) -> bool:
    """Return whether a line outside the torch family pins a build, as ==2.1.0+pt113cu117 does."""
    return isinstance(line, PipRequirement) and "+" in line.specifier and not is_family(line)


def wanted_version(line: Requirement) -> str:
    """Return the version that a line pins or the upper end of its range, or nothing if it is open."""
    return nearest.anchor(_versions(line))


def is_one_release(line: Requirement) -> bool:
    """Return whether a line asks for one release or one series, and not for a range."""
    return set(_versions(line)).isdisjoint("<>~!|") and "." in wanted_version(line)


def at_version(line: Requirement, version: str) -> Requirement:
    """Return the line asking for a version, for a series such as 1.2.*, or with "" for any version."""
    if isinstance(line, PipRequirement):
        return replace(line, specifier=f"=={version}" if version else "", hashes=())
    is_exact = version and not version.endswith("*")
    build = line.build if is_family(line) else ""  # torch's is a hint at its variant
    return replace(line, version=f"=={version}" if is_exact else version, build=build)


def in_any_build(line: Requirement) -> Requirement:
    """Return the line asking for the same release, without its build string, local label or hashes."""
    if isinstance(line, PipRequirement):
        return replace(line, specifier=names.without_local(line.specifier), hashes=())
    return line if is_family(line) else replace(line, build="")


def from_pypi(line: Requirement, version: str) -> Requirement:
    """Return the line as pip's, asking for a version as `at_version` does."""
    wheel = names.as_pip(replace(line, version="")) if isinstance(line, CondaSpec) else line
    return at_version(wheel, version)


def _versions(line: Requirement) -> str:
    return line.version if isinstance(line, CondaSpec) else line.specifier
