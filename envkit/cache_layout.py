"""Where envkit's cache is, and what its folders are called.

ENVKIT_CACHE_DIR may name a folder that also holds the user's work, such as a cluster's scratch space. So the
cache is a subfolder that envkit made and marked, and envkit removes nothing outside it.

`run` imports this module, so it must stay quick to import.
"""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

NAME = "envkit.cache"
MARK = ".made_by_envkit"

DOWNLOADS = "files"
"""Each downloaded file, in a folder named by its sha256."""
PARTIAL_DOWNLOADS = "partial"
UNPACKED = "trees"
"""Each archive's files, which environments link to."""
BUILT_WHEELS = "built"
FULL_BYTECODE = "bytecode"
"""The bytecode of whole packages, for images and for `create --prefix`."""
TOOLS = "tools"
"""A prefix for each program that makes or pushes images."""
BASE_IMAGES = "bases"
GIT_CHECKOUTS = "git"
MINIFORGE = "miniforge"
INDEX_PAGES = "pages"
"""Copies of the pages of wheel indexes, for --offline."""
WHEEL_METADATA = "metadata"
"""What locking has read from each wheel and source package."""
GENERATED_INDEXES = "indexes"
"""The small indexes that envkit writes for uv."""
CONDA_INDEXES = "repodata"
UV = "uv"
REVIVE = "revive"
ENVIRONMENTS = "envs"
"""The environments of scripts, of `run --with` and of past locks, and the locks that were made for them."""
MEMOS = "fresh"
"""The answers that let `run` start quickly, and what the files of large projects import."""
PROJECTS = "projects"
"""A record of each project that uses the cache."""
LEASES = "leases"
"""A lock file for each command that is using the cache."""
TEMPORARY_PATTERNS = (".*-*", "*/.*.tmp")
"""They match the temporary folders, such as .link-x1y2, and the files that were never renamed into place."""


def claim(location: Path) -> Path:
    """Return the cache inside `location`, and create it if there is none.

    `location` may also be a cache itself. If the usual name is taken by a folder that envkit did not make,
    the cache gets a numbered name.
    """
    if _is_marked(location):
        return location
    names = (NAME if number == 1 else f"{NAME}{number}" for number in count(1))
    cache = next(location / name for name in names if _is_available(location / name))
    # A command that has to write to the cache will report the fault. The others can do without it.
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        # A new time on the mark also protects it from clusters that purge files by age.
        (cache / MARK).touch()
    return cache


def _is_marked(folder: Path) -> bool:
    return os.path.lexists(folder / MARK)


def _is_available(folder: Path) -> bool:
    """Return whether the folder is absent, empty, or a cache already."""
    if not os.path.lexists(folder):
        return True
    try:
        is_empty = not any(folder.iterdir())
    except OSError:
        is_empty = False
    # The mark is checked last, because another envkit may be creating the cache at this moment.
    return is_empty or _is_marked(folder)
