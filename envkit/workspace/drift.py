"""What has changed in a prefix since envkit installed it."""

import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from envkit.errors import EnvkitError
from envkit.install import inventory, variables
from envkit.install.layout import CONDA_STATE, INVENTORY, PIN_MODULE, has_python, python_in, site_packages

if TYPE_CHECKING:
    from envkit.install.contents import Contents


class Drift(NamedTuple):
    name: str
    """A package, or a file's path."""
    change: str
    """For a package added, removed or replaced; for a file added, missing, changed or damaged."""
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.change}" + (f" ({self.detail})" if self.detail else "")


def package_drift(prefix: Path) -> list[Drift]:
    record = inventory.read(prefix)
    if not record:
        return [Drift(INVENTORY.as_posix(), "damaged" if (prefix / INVENTORY).exists() else "missing")]
    found = []
    if not has_python(prefix):
        python = python_in(prefix)
        change = ("changed", "not executable") if python.exists() else ("missing",)
        found.append(Drift(python.relative_to(prefix).as_posix(), *change))
    try:
        variables.literal(prefix)
    except EnvkitError:
        found.append(Drift(CONDA_STATE.as_posix(), "damaged"))
    for manager, now in inventory.packages_in(prefix).items():
        before = record["packages"][manager]
        for name in sorted(before.keys() | now.keys()):
            was, present = (" and ".join(side.get(name, [])[::2]) for side in (before, now))
            if name not in before or name not in now:
                found.append(Drift(name, "added" if name in now else "removed", present or was))
            elif before[name] != now[name]:
                detail = f"{was} by {'another build of it' if was == present else present}"
                found.append(Drift(name, "replaced", detail))
    return list(dict.fromkeys(found))


def file_drift(prefix: Path, hashing: bool = True) -> list[Drift]:
    """Checks every file that a package owns, and looks for strays where Python would import them."""
    # Not at the top: it imports packaging, which a `create` with nothing to do would wait for.
    from envkit.install.contents import contents_of, departures, without_losers

    damaged: list[Path] = []
    unlike, winners, programs = inventory.particulars_of(prefix)
    contents = without_losers(contents_of(prefix, damaged), winners)
    trusted = {} if hashing else dict.fromkeys(contents, float("inf"))
    found = [
        Drift(path, change, f"of {name}")
        for (_, name), paths in departures(prefix, contents, trusted).items()
        for path, change in paths.items()
        if path not in unlike
    ]
    found += [Drift(path, "changed", "not executable") for path in programs if _lost_its_mode(prefix / path)]
    found += [Drift(record.relative_to(prefix).as_posix(), "damaged") for record in damaged]
    # Without its record, all of a package's files would look like strays.
    return sorted(found if damaged else [*found, *_strays(prefix, contents)])


def _lost_its_mode(program: Path) -> bool:
    return sys.platform != "win32" and program.exists() and not program.stat().st_mode & stat.S_IXUSR


def _strays(prefix: Path, contents: "Contents") -> Iterator[Drift]:
    owned = {file.path for files in contents.values() for file in files}
    for folder, _, names in os.walk(site_packages(prefix)):
        base = Path(folder).relative_to(prefix).as_posix()
        strays = (name for name in names if f"{base}/{name}" not in owned and not name.endswith(".pyc"))
        yield from (Drift(f"{base}/{name}", "added") for name in strays if PIN_MODULE not in name)
