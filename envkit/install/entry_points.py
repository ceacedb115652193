"""Watch the scripts and plugins that local projects declare. A change needs a new install, not a new lock."""

import tomllib
from contextlib import suppress
from pathlib import Path

from envkit.files import read_versioned_json, write_json
from envkit.install.layout import STATE_FOLDER, python_in
from envkit.lock.model import Lock
from envkit.manifest.model import LOCAL

FORMAT = 1
_RECORD = STATE_FOLDER / "entry-points.json"

Tables = dict[str, dict[str, object]]


def declared(lock: Lock, root: Path) -> dict[str, Tables]:
    """Return each local package's entry points from its pyproject.toml.

    A change to those in setup.py or setup.cfg makes the lock stale instead.
    """
    return {p.name: _tables(root / p.url.removeprefix(LOCAL)) for p in lock.packages if p.is_local}


def write(prefix: Path, packages: dict[str, Tables]) -> None:
    if packages:
        write_json(prefix / _RECORD, {"format": FORMAT, "packages": packages})


def outdated(prefix: Path, lock: Lock, root: Path) -> list[str]:
    """Return the local packages that now declare other entry points than were installed."""
    now = declared(lock, root)
    if record := read_versioned_json(prefix / _RECORD, FORMAT):
        return [name for name, tables in now.items() if tables != record.get("packages", {}).get(name)]
    # Older releases kept no record.
    programs = [*python_in(prefix).parent.iterdir(), *prefix.glob("Scripts/*")] if now else []
    present = {path.name.removesuffix(".exe") for path in programs}
    return [name for name, tables in now.items() if tables.get("scripts", {}).keys() - present]


def _tables(folder: Path) -> Tables:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):  # the build says what is wrong
        project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig"))["project"]
        keys = ("scripts", "gui-scripts", "entry-points")
        return {key: dict(project[key]) for key in keys if project.get(key)}
    return {}
