"""Put files into a folder: as copy-on-write clones where the disk has them, else hard links, else copies."""

import ctypes
import errno
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

_FICLONE = 0x40049409


def clone(source: str, destination: str) -> None:
    """Keeps the mode, and the time by which Python tells whether bytecode fits."""
    if sys.platform == "linux":
        import fcntl

        with Path(source).open("rb") as original, Path(destination).open("xb") as copy:
            fcntl.ioctl(copy, _FICLONE, original.fileno())
        shutil.copystat(source, destination)
    elif sys.platform == "darwin":
        if ctypes.CDLL(None, use_errno=True).clonefile(os.fsencode(source), os.fsencode(destination), 0):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), destination)
    else:
        raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP), destination)


def _copy(source: str, destination: str) -> None:
    Path(destination).touch(exist_ok=False)
    shutil.copy2(source, destination)


class Placer:
    """A file that is in the way is replaced, never written into: it may be a link into the cache."""

    def __init__(self, folder: Path) -> None:
        self._base = f"{folder}/"
        self._made: set[str] = set()
        self._ways: list[Callable[[str, str], None]] = [clone, os.link, _copy]

    def link(self, source: str, path: str) -> None:
        destination = self._with_folder(path)
        while True:
            try:
                return self._ways[0](source, destination)
            except FileExistsError:
                Path(destination).unlink()
            except OSError:
                if len(self._ways) == 1:
                    raise
                del self._ways[0]

    def write(self, content: bytes, path: str, is_program: bool) -> None:
        destination = Path(self._with_folder(path))
        destination.unlink(missing_ok=True)
        destination.touch(0o777 if is_program else 0o666)
        destination.write_bytes(content)

    def _with_folder(self, path: str) -> str:
        if (folder := path.rpartition("/")[0]) not in self._made:
            Path(self._base + folder).mkdir(parents=True, exist_ok=True)
            self._made.add(folder)
        return self._base + path
