"""Find the manifest that a command means when it is given no --file.

`run` imports this module, so a pyproject.toml is only searched for its headings, and is not parsed.
"""

import re
from pathlib import Path

from envkit.workspace import labels
from envkit.workspace.home import Home
from envkit.workspace.labels import MANIFEST_NAMES, PYPROJECT

_TABLE = re.compile(
    r"^[ \t]*\[{0,2}[ \t]*(project|dependency-groups|tool\.(?:envkit|poetry|pixi|uv\.workspace))[ \t]*[].=]",
    re.MULTILINE,
)


def nearest_manifest(here: Path) -> Path | None:
    """Return the manifest of the project that this folder belongs to. It may not exist, if only a lock does.

    The nearest project that uses envkit wins. A pyproject.toml that does not use it yet wins over those only
    from another repository, or if it has its own tool's lock and theirs is a pyproject.toml too.
    """
    unused: Path | None = None
    for folder in (here, *here.parents):
        for name in MANIFEST_NAMES:
            if (folder / name).is_file():
                return folder / name
        tables = _tables_in(folder / PYPROJECT)
        is_candidate = bool(tables) and "tool.pixi" not in tables  # without pixi's tables, packages are lost
        if "tool.envkit" in tables or (is_candidate and _has_envkits_locks(folder)):
            return unused if unused and other_lock_in(unused.parent) else folder / PYPROJECT
        if Home(folder).exists():
            return folder / MANIFEST_NAMES[0]
        if is_candidate and (not unused or _is_member(unused.parent, folder, tables)):
            unused = folder / PYPROJECT
        if unused and (folder / ".git").is_dir():
            break
    return unused


def manifest_in(folder: Path) -> Path:
    """Return this very folder's manifest: the environment.yml that it has or would get.

    A pyproject.toml counts only if some tool has locked it, or envkit has keys in it.
    """
    found = nearest_manifest(folder)
    if (
        found
        and found.parent == folder
        and (found.name != PYPROJECT or other_lock_in(folder) or is_in_use(found))
    ):
        return found
    return folder / MANIFEST_NAMES[0]


def is_in_use(pyproject: Path) -> bool:
    """Return whether envkit has keys in this pyproject.toml, or has locked it."""
    tables = _tables_in(pyproject)
    return "tool.envkit" in tables or (bool(tables) and _has_envkits_locks(pyproject.parent))


def has_envkit_table(pyproject: Path) -> bool:
    return "tool.envkit" in _tables_in(pyproject)


def other_lock_in(folder: Path) -> Path | None:
    """Return the folder's uv.lock or poetry.lock, if it has one."""
    return next(filter(Path.is_file, (folder / "uv.lock", folder / "poetry.lock")), None)


def _has_envkits_locks(folder: Path) -> bool:
    """Return whether the folder has locks or environments that no record gives to another manifest."""
    if Home(folder).exists():
        return labels.has_plain_names(folder / PYPROJECT)
    return any(labels.target_of(lock.name, "") for lock in labels.all_locks(folder))


def _tables_in(pyproject: Path) -> set[str]:
    """Return the tables that can make the file a manifest. One that only configures tools has none."""
    try:
        return set(_TABLE.findall(pyproject.read_text("utf-8-sig", "replace")))
    except OSError:
        return set()


def _is_member(folder: Path, root: Path, tables: set[str]) -> bool:
    if "tool.uv.workspace" not in tables:
        return False
    from envkit.manifest.pyproject.workspaces import member_folders  # it imports the parser

    return folder in member_folders(root)
