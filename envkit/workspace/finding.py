"""Find the manifest that a command means when it is given no --file.

`run` imports this module, so a pyproject.toml is only searched for its headings, and is not parsed.
"""

import re
from pathlib import Path

from envkit.workspace import labels
from envkit.workspace.home import Home
from envkit.workspace.labels import MANIFEST_NAMES, PYPROJECT

OTHER_LOCKS = ("uv.lock", "poetry.lock")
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
        has_home = Home(folder).exists()
        is_locked = is_candidate and (labels.has_plain_names(folder / PYPROJECT) or not has_home)
        if "tool.envkit" in tables or (is_locked and (has_home or labels.all_locks(folder))):
            stands_alone = unused and any(unused.with_name(name).is_file() for name in OTHER_LOCKS)
            return unused if stands_alone else folder / PYPROJECT
        if has_home:
            return folder / MANIFEST_NAMES[0]
        if is_candidate and (not unused or _is_member(unused.parent, folder, tables)):
            unused = folder / PYPROJECT
        if unused and (folder / ".git").is_dir():
            break
    return unused


def has_envkit_table(pyproject: Path) -> bool:
    return "tool.envkit" in _tables_in(pyproject)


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
