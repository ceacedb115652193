"""Read and repair uv's own cache, which holds wheels' metadata, builds' requirements and local wheels."""

import csv
import io
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgpack

from envkit.backends.indexes import PYPI_MAX_AGE
from envkit.backends.uv.process import UvError, cache_dir
from envkit.files import discard
from envkit.lock.model import Package
from envkit.net.session import Session

T = TypeVar("T")
_READ_FROM_PYPI = "wheels-v8/pypi"


def requirements_in_cache(session: Session, wheel: Package) -> list[str] | None:
    """Return the Requires-Dist lines of a wheel on PyPI, in uv's spelling, if uv has read that very file."""
    folder = cache_dir(session) / _READ_FROM_PYPI / wheel.name
    with suppress(OSError, ValueError, TypeError, msgpack.UnpackException):
        for path in folder.iterdir():
            # An entry is the metadata, followed by a record of the request that fetched it.
            if path.name.startswith(f"{wheel.version}-") and path.suffix == ".msgpack":
                entry = path.read_bytes()
                if wheel.url.encode() in entry:
                    _name, _version, requires, *_ = msgpack.Unpacker(io.BytesIO(entry)).unpack()
                    return list(map(str, requires))
    return None


def forget_recent_pages(session: Session, projects: Collection[str]) -> None:
    """Make uv and envkit fetch these projects' pages again. * stands for all.

    uv's own --refresh would fetch them for each solve. Older copies are checked anyway, and serve --offline.
    """
    if session.offline or not projects:
        return
    for page in cache_dir(session).glob("simple-v*/**/*.rkyv"):
        is_named = page.stem in projects or "*" in projects
        with suppress(OSError):
            if is_named and page.stat().st_mtime > time.time() - PYPI_MAX_AGE:
                page.unlink()
    session.pages.to_refresh.update(projects)


def unpacked(session: Session) -> list[Path]:
    """Return uv's unpacked wheels, after the pointers to them, which must be removed first."""
    return [*_pointers(session), *_folders(session)]


def retrying(session: Session, run: Callable[[], T]) -> T:
    """Call `run`, and call it once more if it failed while uv's cache held damaged wheels."""
    try:
        return run()
    except UvError as error:
        # A conflict is read from metadata alone, and looking through a large cache takes seconds.
        if error.is_conflict or not _drop_damaged(session):
            raise
        return run()


def _drop_damaged(session: Session) -> bool:
    """Remove the damaged wheels, which uv then fetches again. Return whether there were any."""
    pointers = _pointers(session)
    folders = _folders(session)
    intact = {folder.name.encode() for folder in folders if _is_intact(folder)}
    damaged = [pointer for pointer in pointers if not _names_one_of(intact, pointer)]
    damaged += [folder for folder in folders if folder.name.encode() not in intact]
    for path in damaged:
        discard(path)
    return bool(damaged)


def _pointers(session: Session) -> list[Path]:
    """Return the files that name a local wheel's folder. uv does not check that the folder still exists."""
    return list(cache_dir(session).glob("wheels-v*/*/*/*/*.rev"))


def _folders(session: Session) -> list[Path]:
    return list(cache_dir(session).glob("archive-v*/*"))


def _names_one_of(folder_names: set[bytes], pointer: Path) -> bool:
    """Return whether the pointer names one of the folders."""
    try:
        content = pointer.read_bytes()
    except OSError:
        return False
    return any(name in content for name in folder_names)


def _is_intact(folder: Path) -> bool:
    """Return whether every file in the unpacked wheel's RECORD is there with its size."""
    try:
        (record,) = folder.glob("*.dist-info/RECORD")
        rows = list(filter(None, csv.reader(record.read_text("utf-8").splitlines())))
        return bool(rows) and all(
            (folder / path).stat().st_size == int(size) for path, _, size in rows if size
        )
    except (OSError, ValueError, csv.Error):
        return False
