"""Find a project's code files, without walking through its data."""

import os
import re
from collections import deque
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

MOST_ENTRIES = 50_000
"""How many files and folders are looked at in all. Folders are taken from the top down."""
_MOST_ENTRIES_IN_A_FOLDER = 5_000
_MOST_SUBFOLDERS_WITHOUT_CODE = 100
_CODE = (".py", ".pyx", ".ipynb")
_TOOLING = ("setup.py", "conftest.py", "noxfile.py")
_SECONDARY_FOLDERS = (
    *("build", "dist", "doc", "docs", "node_modules", "site-packages", "test", "tests", "__pycache__"),
    *("lightning_logs", "mlruns", "wandb"),
)


class CodeFiles(NamedTuple):
    paths: list[Path]
    is_complete: bool
    """False if the walk stopped at MOST_ENTRIES."""


def is_secondary(folder: str) -> bool:
    """Return whether a folder of this name holds tests, docs, logs or build output, and not the main code."""
    return folder.startswith(".") or folder in _SECONDARY_FOLDERS or folder.endswith(".egg-info")


def is_tooling(file: Path) -> bool:
    """Return whether a build or test tool runs the file, in an environment of its own."""
    return file.name in _TOOLING


def has_own_environment(file: Path) -> bool:
    """Return whether the file has a PEP 723 header, with which `envkit run` gives it its own environment."""
    try:
        return bool(re.search(rb"(?m)^# /// script\s*$", file.read_bytes()))
    except OSError:
        return False


def code_files(root: Path) -> CodeFiles:
    """Return the project's code files and notebooks, the least deep first."""
    paths: list[Path] = []
    waiting, seen = deque([root]), 0
    while waiting and seen < MOST_ENTRIES:
        folder = waiting.popleft()
        names, subfolders = _listing(folder)
        seen += len(names) + len(subfolders)
        if "pyvenv.cfg" in names or "conda-meta" in subfolders:
            continue
        code = [name for name in names if name.endswith(_CODE)]
        paths += [folder / name for name in code]
        if code or len(subfolders) <= _MOST_SUBFOLDERS_WITHOUT_CODE:  # otherwise it is a data set
            waiting += [folder / name for name in subfolders if not is_secondary(name)]
    return CodeFiles(paths, is_complete=not waiting)


def _listing(folder: Path) -> tuple[list[str], list[str]]:
    """Return the sorted names of the folder's files and of its subfolders. Linked folders are left out."""
    names, subfolders = [], []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in islice(entries, _MOST_ENTRIES_IN_A_FOLDER):
            if entry.is_dir(follow_symlinks=False):
                subfolders.append(entry.name)
            elif entry.is_file():
                names.append(entry.name)
    return sorted(names), sorted(subfolders)
