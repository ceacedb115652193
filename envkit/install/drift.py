"""What has changed in a prefix since envkit installed it."""

import os
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from envkit.files import read_versioned_json, write_json
from envkit.install.layout import PIN_MODULE, STATE_FOLDER, site_packages

FORMAT = 1
_INVENTORY = STATE_FOLDER / "inventory.json"


class Drift(NamedTuple):
    name: str
    """A package, or a file's path."""
    change: str
    """For a package added, removed or replaced; for a file added, missing or changed."""
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.change}" + (f" ({self.detail})" if self.detail else "")


def distribution_name(metadata_folder: str) -> str:
    return re.sub(r"[_.]+", "-", re.split(r"-|\.(?:egg|dist)-\w+$", metadata_folder)[0]).lower()


def inventory(prefix: Path) -> dict[str, dict[str, list[str]]]:
    """For each manager and name, a version and a mark that tells one build of it from another."""
    found: dict[str, dict[str, list[str]]] = {"conda": {}, "pip": {}}
    for path in sorted(prefix.glob("conda-meta/*-*-*.json")):
        name, version, build = path.stem.rsplit("-", 2)
        found["conda"].setdefault(name, []).extend((version, build))
    for path in sorted(site_packages(prefix).glob("*.*-[il][ni][fn][ok]")):  # dist-info, egg-info, egg-link
        record = path / "RECORD"
        mark = f"{zlib.crc32(record.read_bytes()):08x}" if record.exists() else ""
        found["pip"].setdefault(distribution_name(path.name), []).extend(
            ([*path.stem.split("-"), ""][1], mark)
        )
    return found


def record_inventory(prefix: Path, unlike: list[str]) -> None:
    """`unlike` are the paths that differed from their package's own list from the start."""
    write_json(prefix / _INVENTORY, {"format": FORMAT, "packages": inventory(prefix), "unlike": unlike})


def package_drift(prefix: Path) -> list[Drift]:
    record = read_versioned_json(prefix / _INVENTORY, FORMAT)
    if not record:
        return [Drift(_INVENTORY.as_posix(), "missing")]
    found = []
    for manager, now in inventory(prefix).items():
        before = record["packages"][manager]
        for name in sorted(before.keys() | now.keys()):
            was, present = (" and ".join(side.get(name, [])[::2]) for side in (before, now))
            if name not in before or name not in now:
                found.append(Drift(name, "added" if name in now else "removed", present or was))
            elif before[name] != now[name]:
                detail = f"{was} by {'another build of it' if was == present else present}"
                found.append(Drift(name, "replaced", detail))
    return list(dict.fromkeys(found))


def file_drift(prefix: Path) -> list[Drift]:
    """Hashes every file that a package owns, and looks for strays where Python would import them."""
    from envkit.install.contents import contents_of, departures

    contents = contents_of(prefix)
    unlike = set((read_versioned_json(prefix / _INVENTORY, FORMAT) or {}).get("unlike", []))
    found = [
        Drift(path, change, f"of {name}")
        for (_, name), paths in departures(prefix, contents, {}).items()
        for path, change in paths.items()
        if path not in unlike
    ]
    owned = {file.path for files in contents.values() for file in files}
    for folder, _, names in os.walk(site_packages(prefix)):
        base = Path(folder).relative_to(prefix).as_posix()
        strays = (name for name in names if f"{base}/{name}" not in owned and not name.endswith(".pyc"))
        found += [Drift(f"{base}/{name}", "added") for name in strays if PIN_MODULE not in name]
    return sorted(found)
