"""The packages that a prefix holds, and the record of those that it began with. Cheap to import."""

import re
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from envkit.files import read_versioned_json, write_json
from envkit.install.layout import INVENTORY, site_packages

FORMAT = 1


class Particulars(NamedTuple):
    """What the packages' own records do not say about a prefix's files."""

    unlike: list[str]
    """The paths that differed from their package's own list from the start."""
    winners: dict[str, tuple[str, str]]
    """For each path that several packages write, the manager and name of the one whose file it is."""
    programs: list[str]
    """The paths that are executable."""


def packages_in(prefix: Path) -> dict[str, dict[str, list[str]]]:
    """For each manager and name, a version and a mark that tells one build of it from another."""
    found: dict[str, dict[str, list[str]]] = {"conda": {}, "pip": {}}
    for path in sorted(prefix.glob("conda-meta/*-*-*.json")):
        name, version, build = path.stem.rsplit("-", 2)
        found["conda"].setdefault(name, []).extend((version, build))
    for path in sorted(site_packages(prefix).glob("*.*-[il][ni][fn][ok]")):  # dist-info, egg-info, egg-link
        name, version, *_ = *path.stem.split("-"), ""
        record = path / "RECORD"
        mark = f"{zlib.crc32(record.read_bytes()):08x}" if record.exists() else ""
        found["pip"].setdefault(re.sub(r"[_.]+", "-", name).lower(), []).extend((version, mark))
    return found


def python_versions(prefix: Path) -> dict[str, str]:
    """The version of each Python package, whichever manager installed it."""
    return {name: version for name, (version, *_) in packages_in(prefix)["pip"].items()}


def write(prefix: Path, particulars: Particulars) -> None:
    write_json(
        prefix / INVENTORY, {"format": FORMAT, "packages": packages_in(prefix), **particulars._asdict()}
    )


def read(prefix: Path) -> dict[str, Any] | None:
    """None when it is absent or damaged."""
    record = read_versioned_json(prefix / INVENTORY, FORMAT) or {}
    packages = record.get("packages")
    is_whole = isinstance(packages, dict) and all(isinstance(packages.get(m), dict) for m in ("conda", "pip"))
    return record if is_whole else None


def particulars_of(prefix: Path) -> Particulars:
    """Older inventories have only `unlike`."""
    record = read(prefix) or {}
    winners = {path: (manager, name) for path, (manager, name) in record.get("winners", {}).items()}
    return Particulars(record.get("unlike", []), winners, record.get("programs", []))
