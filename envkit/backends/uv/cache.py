"""uv's own cache, which holds the requirements of builds."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from envkit.backends.uv.process import UvError, cache_dir
from envkit.files import discard
from envkit.net.session import Session

T = TypeVar("T")


def unpacked(session: Session) -> list[Path]:
    """The pointers to unpacked wheels, and then their folders."""
    cache = cache_dir(session)
    return [*cache.glob("wheels-v*/index/*/*/*.rev"), *cache.glob("archive-v*/*")]


def retrying(session: Session, run: Callable[[], T]) -> T:
    """Runs uv again if it failed with damaged wheels in its cache."""
    try:
        return run()
    except UvError as error:
        # A conflict is read from metadata alone, and looking through a large cache takes seconds.
        if error.is_conflict or not drop_damaged(session):
            raise
        return run()


def drop_damaged(session: Session) -> bool:
    """Returns whether there was any. uv fetches them again."""
    damaged = [path for path in unpacked(session) if path.is_dir() and not _is_whole(path)]
    for folder in damaged:
        discard(folder)
    return bool(damaged)


def _is_whole(folder: Path) -> bool:
    try:
        (record,) = folder.glob("*.dist-info/RECORD")
        rows = list(filter(None, csv.reader(record.read_text("utf-8").splitlines())))
        return bool(rows) and all(
            (folder / path).stat().st_size == int(size) for path, _, size in rows if size
        )
    except (OSError, ValueError, csv.Error):
        return False
