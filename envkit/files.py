"""File operations that leave nothing half-written, even if envkit is killed.

`run` imports this module, so the slower standard modules are imported inside the functions that use them.
"""

import json
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from envkit.errors import EnvkitError

UNFINISHED = ".envkit-unfinished"
"""Lies in a folder while envkit fills it, so that what a killed run leaves is known to be envkit's."""
WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_CHUNK = 1 << 17
_RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3, 1, 2)
_MOST_OPEN_FILES = 10240
"""The highest limit on open files that macOS grants."""


def sibling_temp(path: Path) -> Path:
    """Return a hidden, random name beside the path."""
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")


def naming(error: OSError, path: Path) -> OSError:
    """Return the same error about `path`, so that the user is not shown a temporary name."""
    return OSError(error.errno, error.strerror or str(error), str(path))


def _replace(source: Path, path: Path) -> None:
    """Rename `source` over `path`."""
    if sys.platform == "win32":
        # Windows refuses while anyone has the file open, as another thread or a virus scanner briefly may.
        for pause in _RETRY_PAUSES:
            with suppress(PermissionError):
                source.replace(path)
                return
            time.sleep(pause)
    source.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = sibling_temp(path)
    try:
        yield temporary
        _replace(temporary, path)
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def staged(path: Path, content: str | bytes) -> Iterator[None]:
    """Write the content to the disk now, and rename it to `path` if the block succeeds."""
    with replacing(path) as temporary:
        try:
            with temporary.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise naming(error, path) from error
        yield


@contextmanager
def staged_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, and rename it to `path` if the block succeeds and `path` is still absent."""
    temporary = sibling_temp(path)
    temporary.mkdir(parents=True)
    try:
        yield temporary
        if not path.exists():
            temporary.rename(path)
    finally:
        remove_tree(temporary)


def is_occupied(folder: Path) -> bool:
    """Return whether the path holds something other than what an unfinished `filling` left."""
    if not folder.is_dir():
        return folder.exists()
    return any(folder.iterdir()) and not (folder / UNFINISHED).exists()


@contextmanager
def filling(folder: Path) -> Iterator[None]:
    """Let the block fill an unoccupied folder in place. If it fails, the folder is left empty or absent.

    This is for what cannot be built elsewhere and moved, such as a conda prefix.
    """
    existed = folder.exists()
    mark = folder / UNFINISHED
    folder.mkdir(parents=True, exist_ok=True)
    empty_folder(folder)
    mark.touch()
    try:
        yield
    except BaseException:
        empty_folder(folder)
        mark.unlink(missing_ok=True)
        if not existed:
            with suppress(OSError):
                folder.rmdir()
        raise
    mark.unlink(missing_ok=True)


def empty_folder(folder: Path, keep: str = UNFINISHED) -> bool:
    """Remove everything in the folder except the file `keep`, and return whether that succeeded.

    The folder itself stays, because it may be a mount point.
    """
    for child in folder.glob("*"):
        if child.is_dir() and not child.is_symlink():
            remove_tree(child)
        elif child.name != keep:
            remove_file(child)
    return all(child.name == keep for child in folder.glob("*"))


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file so that readers see the old content or the new, and never a part."""
    with staged(path, content):
        pass


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=2) + "\n")


def read_versioned_json(path: Path, newest_format: int) -> dict[str, Any] | None:
    """Read one of envkit's records. Return None if it is absent or damaged, and refuse a newer format."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        return None
    if record["format"] > newest_format:
        raise EnvkitError(
            f"{path} was written by a newer envkit",
            f"It has format {record['format']}; this envkit reads up to {newest_format}.",
            "Upgrade envkit.",
        )
    return record


def sha256_of(path: Path | str) -> str:
    import hashlib

    digest = hashlib.sha256()
    for chunk in _chunks_of(path):
        digest.update(chunk)
    return digest.hexdigest()


def crc32_of(path: Path | str) -> int:
    from zlib_ng import zlib_ng

    crc = 0
    for chunk in _chunks_of(path):
        crc = zlib_ng.crc32(chunk, crc)
    return crc


def _chunks_of(path: Path | str) -> Iterator[bytes]:
    """Yield a file's bytes. `hashlib.file_digest` would fill a large buffer even for a small file."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path is slower)
        while chunk := file.read(_CHUNK):
            yield chunk


def remove_file(path: Path) -> None:
    """Remove a file if it exists, even a read-only one, which Windows would refuse to delete."""
    if sys.platform == "win32":
        with suppress(OSError):
            path.chmod(stat.S_IWRITE)
    path.unlink(missing_ok=True)


def remove_tree(path: Path) -> None:
    """Remove as much of a folder as can be removed, with its read-only files. Links are not followed."""
    import shutil

    if sys.platform == "win32":
        if len(path.absolute().drive) == len("C:"):
            # With this prefix a path may be longer than 260 characters, as some of rattler's and uv's are.
            path = Path("\\\\?\\" + os.path.normpath(path.absolute()))
        shutil.rmtree(path, ignore_errors=True)
        for folder, _, names in os.walk(path):
            for name in names:
                with suppress(OSError):
                    remove_file(Path(folder, name))
    shutil.rmtree(path, ignore_errors=True)


def discard(path: Path) -> bool:
    """Remove a file or folder of the cache, and return whether all of it is gone.

    A folder is renamed first, so that no other envkit finds half of it.
    """
    with suppress(FileNotFoundError):
        if path.is_dir():
            path = path.rename(sibling_temp(path))
            remove_tree(path)
        else:
            path.unlink()
    return not path.exists()


def relative_path(path: Path, start: Path) -> str:
    """Return the path from `start`, with forward slashes. A path on another Windows drive stays absolute."""
    if path.drive != start.drive:
        return path.as_posix()
    return Path(os.path.relpath(path, start)).as_posix()


def is_link(path: Path) -> bool:
    """Return whether the path is a symbolic link, or a junction on Windows."""
    try:
        path.readlink()
    except (OSError, ValueError):
        return False
    return True


def set_link(link: Path, folder: Path) -> None:
    """Point a link at a folder, which may be relative to the link's own. A failure leaves nothing new."""
    temporary = sibling_temp(link)
    try:
        if sys.platform == "win32":
            import _winapi

            # Symbolic links need a privilege. Junctions do not, but one cannot be renamed over another.
            _winapi.CreateJunction(str(link.parent / folder), str(temporary))
            temporary.stat()  # Windows creates a junction to a network share, but cannot follow it
            link.unlink(missing_ok=True)
        else:
            temporary.symlink_to(folder)
        temporary.replace(link)
    except OSError:
        with suppress(OSError):
            remove_link(temporary)
        raise


def holds_links(folder: Path) -> bool:
    """Return whether links can be made in the folder, as they cannot on exFAT or a network share.

    Raises OSError if the folder cannot be written to at all.
    """
    trial = sibling_temp(folder / "link")
    try:
        set_link(trial, folder)
    except OSError:
        trial.touch()
        trial.unlink()
        return False
    remove_link(trial)
    return True


def remove_link(path: Path) -> None:
    """Remove a link, a file, or the empty folder that a failed attempt to make a junction leaves."""
    if path.is_dir() and not is_link(path):
        path.rmdir()
    else:
        path.unlink()


def allow_more_open_files() -> None:
    """Raise the limit on open files. macOS starts at 256, and rattler holds a file open for each package."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MOST_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_OPEN_FILES)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
