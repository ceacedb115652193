"""List the packages in a prefix, and record those that it was installed with.

`run` imports this module, so it must stay quick to import.
"""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from envkit.files import read_versioned_json, write_json
from envkit.install.layout import INVENTORY, site_packages

FORMAT = 1
_METADATA_SUFFIXES = (".dist-info", ".egg-info", ".egg-link")


class FileFacts(NamedTuple):
    """Facts about a prefix's files that the packages' own records do not hold."""

    modified_at_install: list[str]
    """The paths that already differed from their package's record when the install ended."""
    winners: dict[str, tuple[str, str]]
    """For each path that several packages write, the manager and name of the one whose file was installed."""
    executables: list[str]
    crcs: Mapping[str, int] = {}
    """The CRC-32 of each large file whose sha256 is only its wheel's word. It is unchanged if either fits."""
    linked_by: str = ""
    """The version of envkit that linked the files, unless another tool installed them."""


def packages_in(prefix: Path) -> dict[str, dict[str, list[str]]]:
    """Return, by manager and name, each package's version followed by a text that identifies its build.

    A package that is installed twice has two such pairs in its list.
    """
    found: dict[str, dict[str, list[str]]] = {"conda": {}, "pip": {}}
    for path in sorted(prefix.glob("conda-meta/*-*-*.json")):
        name, version, build = path.stem.rsplit("-", 2)
        found["conda"].setdefault(name, []).extend((version, build))
    for path in sorted(site_packages(prefix).glob("*.*-*")):
        if path.suffix not in _METADATA_SUFFIXES:
            continue
        name, _, rest = path.stem.partition("-")
        version = rest.partition("-")[0]
        record = path / "RECORD"
        build = f"{zlib.crc32(record.read_bytes()):08x}" if record.exists() else ""
        found["pip"].setdefault(re.sub(r"[_.]+", "-", name).lower(), []).extend((version, build))
    return found


def python_versions(prefix: Path) -> dict[str, str]:
    """Return the version of each Python package, whichever manager installed it."""
    return {name: version for name, (version, *_) in packages_in(prefix)["pip"].items()}


def write(prefix: Path, facts: FileFacts) -> None:
    """Record the packages that the prefix holds now."""
    record = {
        "format": FORMAT,
        "packages": packages_in(prefix),
        "unlike": facts.modified_at_install,
        "winners": facts.winners,
        "programs": facts.executables,
        "crcs": facts.crcs,
        "linked_by": facts.linked_by,
    }
    write_json(prefix / INVENTORY, record)


def read(prefix: Path) -> dict[str, Any] | None:
    """Return the stored record, or None if it is absent or damaged."""
    record = read_versioned_json(prefix / INVENTORY, FORMAT) or {}
    packages = record.get("packages")
    if isinstance(packages, dict) and all(isinstance(packages.get(name), dict) for name in ("conda", "pip")):
        return record
    return None


def file_facts(prefix: Path) -> FileFacts:
    """Return the stored facts about the prefix's files. Those that an older record lacks are empty."""
    record = read(prefix) or {}
    winners = {path: (manager, name) for path, (manager, name) in record.get("winners", {}).items()}
    return FileFacts(
        record.get("unlike", []),
        winners,
        record.get("programs", []),
        record.get("crcs", {}),
        record.get("linked_by", ""),
    )
