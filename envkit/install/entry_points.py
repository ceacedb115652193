"""Watch the scripts and plugins that local projects declare. A change needs a new install, not a new lock."""

from contextlib import suppress
from pathlib import Path

import tomli

from envkit.files import read_versioned_json, write_json
from envkit.install.layout import STATE_FOLDER, python_in
from envkit.lock.model import Lock
from envkit.manifest.source import LocalSource

FORMAT = 1
_RECORD = STATE_FOLDER / "entry-points.json"

Tables = dict[str, dict[str, object]]
"""A project's scripts, gui-scripts and entry-points tables, by those names."""


def declared(lock: Lock, root: Path) -> dict[str, Tables]:
    """Return each local package's entry points from its pyproject.toml.

    A change to those in setup.py or setup.cfg makes the lock stale instead.
    """
    return {
        package.name: _tables(package.source.under(root))
        for package in lock.packages
        if isinstance(package.source, LocalSource)
    }


def write(prefix: Path, packages: dict[str, Tables]) -> None:
    """Record the entry points that `declared` returned before the install."""
    if packages:
        write_json(prefix / _RECORD, {"format": FORMAT, "packages": packages})


def outdated(prefix: Path, lock: Lock, root: Path) -> list[str]:
    """Return the local packages that now declare other entry points than were installed."""
    now = declared(lock, root)
    if record := read_versioned_json(prefix / _RECORD, FORMAT):
        return [name for name, tables in now.items() if tables != record.get("packages", {}).get(name)]
    # A generation from before this record existed can only be checked for missing scripts.
    programs = [*python_in(prefix).parent.iterdir(), *prefix.glob("Scripts/*")] if now else []
    present = {path.name.removesuffix(".exe") for path in programs}
    return [name for name, tables in now.items() if tables.get("scripts", {}).keys() - present]


def _tables(folder: Path) -> Tables:
    """Return the tables of entry points in the folder's pyproject.toml, if it can be read."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):  # the build will report it
        project = tomli.loads((folder / "pyproject.toml").read_text("utf-8-sig"))["project"]
        keys = ("scripts", "gui-scripts", "entry-points")
        return {key: dict(project[key]) for key in keys if project.get(key)}
    return {}
