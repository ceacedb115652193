"""File operations that must survive a kill half-way.

`run` imports this module, so what only some functions need is imported in them.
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
_PAUSES_FOR_READERS = (0.01, 0.03, 0.1, 0.3, 1, 2)
_OPEN_FILES = 10240
"""The most that macOS grants."""


def sibling_temp(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")


def naming(error: OSError, path: Path) -> OSError:
    """The same failure, about the path that the user knows."""
    return OSError(error.errno, error.strerror or str(error), str(path))


def _replace(source: Path, path: Path) -> None:
    """Windows refuses while anyone has the file open, as another thread or a virus scanner does briefly."""
    for pause in _PAUSES_FOR_READERS if sys.platform == "win32" else ():
        with suppress(PermissionError):
            source.replace(path)
            return
        time.sleep(pause)
    source.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write under, beside `path`, which replaces it when the block ends well."""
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
    """Write the content to the disk now, and put it in place when the block ends well."""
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
    """A folder to fill, which becomes `path` when the block ends well, unless another envkit was first."""
    temporary = sibling_temp(path)
    temporary.mkdir(parents=True)
    try:
        yield temporary
        if not path.exists():
            temporary.rename(path)
    finally:
        remove_tree(temporary)


def is_occupied(folder: Path) -> bool:
    """Whether `filling` would destroy something."""
    if not folder.is_dir():
        return folder.exists()
    return any(folder.iterdir()) and not (folder / UNFINISHED).exists()


@contextmanager
def filling(folder: Path) -> Iterator[None]:
    """Fill an unoccupied folder in place, for what cannot be moved. A failure leaves it empty or absent."""
    existed, mark = folder.exists(), folder / UNFINISHED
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


def empty_folder(folder: Path) -> None:
    """Its UNFINISHED mark stays, and so does the folder itself, which may be a mount point."""
    for child in folder.glob("*"):
        if child.is_dir() and not child.is_symlink():
            remove_tree(child)
        elif child.name != UNFINISHED:
            child.unlink()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    with staged(path, content):
        pass


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=2) + "\n")


def read_versioned_json(path: Path, newest_format: int) -> dict[str, Any] | None:
    """One of envkit's own records, or None when it is absent or unreadable."""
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


def sha256_of(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remove_tree(path: Path) -> None:
    import shutil

    if sys.platform == "win32":
        if len(path.absolute().drive) == len("C:"):
            # Spelled so, a path may pass 260 characters, as some that rattler and uv write do.
            path = Path("\\\\?\\" + os.path.normpath(path.absolute()))
        shutil.rmtree(path, ignore_errors=True)
        # Windows will not delete read-only files, which git and some packages leave.
        for folder, _, names in os.walk(path):
            for name in names:
                with suppress(OSError):
                    Path(folder, name).chmod(stat.S_IWRITE)
    shutil.rmtree(path, ignore_errors=True)


def discard(path: Path) -> bool:
    """Remove an entry of the cache. A folder is renamed first, so that no other envkit meets half of it.

    False if some of it is left under that other name.
    """
    with suppress(FileNotFoundError):
        if path.is_dir():
            path = path.rename(sibling_temp(path))
            remove_tree(path)
        else:
            path.unlink()
    return not path.exists()


def relative_path(path: Path, start: Path) -> str:
    """With forward slashes. A path on another Windows drive stays absolute."""
    return Path(os.path.relpath(path, start) if path.drive == start.drive else path).as_posix()


def is_link(path: Path) -> bool:
    """A symbolic link, or a junction on Windows."""
    try:
        path.readlink()
    except (OSError, ValueError):
        return False
    return True


def set_link(link: Path, folder: Path) -> None:
    """Point a link at a folder, which may be given from the link's own. A failure leaves nothing new."""
    temporary = sibling_temp(link)
    try:
        if sys.platform == "win32":
            import _winapi

            # Symbolic links need a privilege. Junctions do not, but one cannot be renamed over another.
            _winapi.CreateJunction(str(link.parent / folder), str(temporary))
            temporary.stat()  # one to a network share is made, and leads nowhere
            link.unlink(missing_ok=True)
        else:
            temporary.symlink_to(folder)
        temporary.replace(link)
    except OSError:
        with suppress(OSError):
            remove_link(temporary)
        raise


def holds_links(folder: Path) -> bool:
    """False on a disk such as exFAT or a share. Raises for a folder that cannot be written at all."""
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
    """Also a file, or the empty folder that a junction is before it points anywhere."""
    if path.is_dir() and not is_link(path):
        path.rmdir()
    else:
        path.unlink()


def allow_more_open_files() -> None:
    """macOS starts with a limit of 256, and rattler holds a file open for each package."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
