"""Put files into a folder: as copy-on-write clones where the disk has them, else hard links, else copies."""

import ctypes
import errno
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from envkit.files import remove_file

if sys.platform == "linux":
    import fcntl

_FICLONE = 0x40049409


def clone(source: str, destination: str) -> None:
    """Make a copy-on-write clone with the same mode and time. Python checks bytecode against that time."""
    if sys.platform == "linux":
        with Path(source).open("rb") as original, Path(destination).open("xb") as copy:
            fcntl.ioctl(copy, _FICLONE, original.fileno())
        shutil.copystat(source, destination)
    elif sys.platform == "darwin":
        if ctypes.CDLL(None, use_errno=True).clonefile(os.fsencode(source), os.fsencode(destination), 0):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), destination)
    else:
        raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP), destination)


def _hard_link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except PermissionError:
        # Linux refuses a link to another user's read-only file. The next file may be this user's own.
        _copy(source, destination)


def _copy(source: str, destination: str) -> None:
    Path(destination).touch(exist_ok=False)
    shutil.copy2(source, destination)


class Placer:
    """Puts files into one folder. A file in the way is replaced, since it may be a link into the cache."""

    def __init__(self, folder: Path) -> None:
        self._base = f"{folder}/"
        self._made_folders: set[str] = set()
        self._methods: list[Callable[[str, str], None]] = [clone, _hard_link, _copy]

    @property
    def makes_hard_links(self) -> bool:
        return self._methods[0] is _hard_link

    def link(self, source: str, path: str) -> None:
        """Put the source at the path, by the cheapest method that has not yet failed."""
        destination = self._destination(path)
        while True:
            try:
                return self._methods[0](source, destination)
            except FileExistsError:
                remove_file(Path(destination))
            except OSError:
                if len(self._methods) == 1:
                    raise
                del self._methods[0]

    def write(self, content: bytes, path: str, is_executable: bool) -> None:
        destination = Path(self._destination(path))
        remove_file(destination)
        destination.touch(0o777 if is_executable else 0o666)
        destination.write_bytes(content)

    def _destination(self, path: str) -> str:
        """Return the full path, after creating its folder."""
        folder = path.rpartition("/")[0]
        if folder not in self._made_folders:
            Path(self._base + folder).mkdir(parents=True, exist_ok=True)
            self._made_folders.add(folder)
        return self._base + path
