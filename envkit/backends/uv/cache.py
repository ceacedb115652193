"""uv's own cache, which holds the requirements of builds, and the local wheels that a solve has read."""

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
    return [*_pointers(session), *_folders(session)]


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
    pointers, folders = _pointers(session), _folders(session)
    whole = {folder.name.encode() for folder in folders if _is_whole(folder)}
    damaged = [pointer for pointer in pointers if not _names_one_of(whole, pointer)]
    damaged += [folder for folder in folders if folder.name.encode() not in whole]
    for path in damaged:
        discard(path)
    return bool(damaged)


def _pointers(session: Session) -> list[Path]:
    """uv follows the pointer of a local file without checking that its folder is still there."""
    return list(cache_dir(session).glob("wheels-v*/*/*/*/*.rev"))


def _folders(session: Session) -> list[Path]:
    return list(cache_dir(session).glob("archive-v*/*"))


def _names_one_of(folder_names: set[bytes], pointer: Path) -> bool:
    try:
        content = pointer.read_bytes()
    except OSError:
        return False
    return any(name in content for name in folder_names)


def _is_whole(folder: Path) -> bool:
    try:
        (record,) = folder.glob("*.dist-info/RECORD")
        rows = list(filter(None, csv.reader(record.read_text("utf-8").splitlines())))
        return bool(rows) and all(
            (folder / path).stat().st_size == int(size) for path, _, size in rows if size
        )
    except (OSError, ValueError, csv.Error):
        return False
