"""What has changed in a prefix since envkit installed it."""

import os
from pathlib import Path
from typing import NamedTuple

from envkit.install import inventory
from envkit.install.layout import INVENTORY, PIN_MODULE, site_packages


class Drift(NamedTuple):
    name: str
    """A package, or a file's path."""
    change: str
    """For a package added, removed or replaced; for a file added, missing or changed."""
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.change}" + (f" ({self.detail})" if self.detail else "")


def package_drift(prefix: Path) -> list[Drift]:
    record = inventory.read(prefix)
    if not record:
        return [Drift(INVENTORY.as_posix(), "missing")]
    found = []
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


def file_drift(prefix: Path) -> list[Drift]:
    """Hashes every file that a package owns, and looks for strays where Python would import them."""
    # Not at the top: it imports packaging, which a `create` with nothing to do would wait for.
    from envkit.install.contents import contents_of, departures

    contents = contents_of(prefix)
    unlike = set((inventory.read(prefix) or {}).get("unlike", []))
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
