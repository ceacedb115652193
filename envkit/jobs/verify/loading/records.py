"""Read what installers recorded of the installed packages. Nothing here imports one."""

from __future__ import annotations

import csv
import os
import re
import sys
from functools import lru_cache
from pathlib import Path

from ..inventory import read_json, read_text

_IN_SITE = re.compile(r"(?:lib/python[^/]+|Lib)/site-packages/(.+)")
_SEPARATORS = re.compile(r"[-_.]+")
_CONDA_META = Path(sys.prefix, "conda-meta")


def normalized(name: str) -> str:
    return _SEPARATORS.sub("-", name).lower()


def name_in(requirement: str) -> str:
    """Return the normalised name in a pip requirement or a conda spec."""
    return normalized(re.split(r"[^\w.-]", requirement.rpartition("::")[2].strip())[0])


class Distribution:
    """A .dist-info or .egg-info folder."""

    def __init__(self, info: Path) -> None:
        self.info, self.site = info, info.parent
        name, _, rest = info.stem.partition("-")
        self.name, self.version = normalized(name), rest.partition("-")[0]

    def read(self, name: str) -> str:
        return read_text(self.info / name)

    def files(self) -> list[str]:
        """Return the installed files, as paths from `site`."""
        return [row[0].replace("\\", "/") for row in csv.reader(self.read("RECORD").splitlines()) if row]

    def requirements(self) -> list[str]:
        headers = (self.read("METADATA") or self.read("PKG-INFO")).partition("\n\n")[0]
        return re.findall(r"^Requires-Dist: *(.+)$", headers, re.MULTILINE)

    def needs(self) -> set[str]:
        """Return the names of the packages that it requires outside any extra."""
        return {name_in(line) for line in self.requirements() if "extra" not in line.partition(";")[2]}

    def scripts(self) -> dict[str, str]:
        """Return the entry point of each console script that needs no extra."""
        section = self.read("entry_points.txt").partition("[console_scripts]")[2].partition("\n[")[0]
        return dict(re.findall(r"^\s*([^\s=]+) *= *([\w.]+(?: *: *[\w.]+)?)\s*$", section, re.MULTILINE))

    @property
    def is_editable(self) -> bool:
        return bool(read_json(self.info / "direct_url.json").get("dir_info", {}).get("editable"))


class CondaRecord:
    """A package's file in conda-meta. `files` holds only those inside site-packages."""

    def __init__(self, path: Path) -> None:
        record = read_json(path)
        self.name = normalized(path.stem.rsplit("-", 2)[0])
        self.version = str(record.get("version", ""))
        self.needs = {name_in(spec) for spec in record.get("depends", [])}
        paths = (name.replace("\\", "/") for name in record.get("files", []))
        inside = [match for match in map(_IN_SITE.match, paths) if match]
        self.files = [match.group(1) for match in inside]
        self.site = Path(sys.prefix, inside[0].string[: inside[0].start(1)] if inside else "")

    def distributions(self) -> list[Distribution]:
        tops = {name.partition("/")[0] for name in self.files}
        return [each for each in distributions().values() if each.info.name in tops]


@lru_cache(maxsize=None)
def distributions() -> dict[str, Distribution]:
    """Return the installed distributions by name. Of two with one name, the first on sys.path counts."""
    found: dict[str, Distribution] = {}
    for folder in filter(os.path.isdir, sys.path):
        for info in sorted(Path(folder).glob("*.*-info")):
            distribution = Distribution(info)
            found.setdefault(distribution.name, distribution)
    return found


@lru_cache(maxsize=None)
def conda_paths() -> dict[str, Path]:
    return {normalized(path.stem.rsplit("-", 2)[0]): path for path in _CONDA_META.glob("*-*-*.json")}


@lru_cache(maxsize=None)
def conda_record(name: str) -> CondaRecord | None:
    return CondaRecord(conda_paths()[name]) if name in conda_paths() else None


def asked_by_records() -> list[tuple[str, str]]:
    """Return the manager and name of each package that the user presumably asked for, when there is no lock.

    Those are the ones that conda's history or pip marks as requested, and the ones that nothing else needs.
    """
    records = [record for record in map(conda_record, conda_paths()) if record]
    from_conda = {each.name for record in records for each in record.distributions()}
    wheels = [each for each in distributions().values() if each.name not in from_conda]
    needed = {name for record in records for name in record.needs}
    needed |= {name for each in distributions().values() for name in each.needs()}
    lists = re.findall(r"^# (?:update|install|create) specs: (.*)", read_text(_CONDA_META / "history"), re.M)
    history = {name_in(spec) for spec in re.findall(r"""[\[ ]['"]([^'"]+)""", " ".join(lists))}
    asked = [("conda", each.name) for each in records if each.name in history or each.name not in needed]
    for each in wheels:
        # uv marks everything that it installs as requested.
        is_requested = (each.info / "REQUESTED").exists() and each.read("INSTALLER").strip() == "pip"
        if is_requested or each.is_editable or each.name not in needed:
            asked.append(("pip", each.name))
    return asked


def owner_of(path: str) -> Distribution | None:
    """Return the package that installed a file."""
    for each in distributions().values():
        if path.startswith(f"{each.site}{os.sep}"):
            relative = Path(path).relative_to(each.site).as_posix()
            if f"\n{relative}," in "\n" + each.read("RECORD"):
                return each
    # Editable packages and eggs list no files.
    folders = {*Path(path).parts[-4:-1], Path(path).stem}
    unlisted = (each for each in distributions().values() if each.is_editable or not each.read("RECORD"))
    return next((each for each in unlisted if folders & set(each.read("top_level.txt").split())), None)
