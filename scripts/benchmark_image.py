"""Is `import torch` at least 5 times as fast from an image as from a plain environment, on a slow disk?

    python scripts/benchmark_image.py PREFIX IMAGE [--delay 0.002] [--rounds 3]

PREFIX is from `envkit create --prefix`, and IMAGE from `envkit image --format squashfs`, of the same lock.
Both are read through a FUSE file system that waits for the delay in each call, and counts the calls. It is
mounted afresh for each run, as on a node that has not seen the files. The image's time includes envkit's
start and the mount. It needs mfusepy and libfuse, and the right to mount. Exits with 1 below that ratio.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mfusepy

WANTED_RATIO = 5
_STAT_FIELDS = ("st_mode", "st_size", "st_nlink", "st_uid", "st_gid", "st_mtime", "st_atime", "st_ctime")


class SlowDisk:
    """Serves a folder, read-only."""

    def __init__(self, folder: Path, delay: float) -> None:
        self.folder, self.delay = folder, delay
        self.calls = multiprocessing.Value("q", 0)

    def _real(self, path: str) -> Path:
        with self.calls.get_lock():
            self.calls.value += 1
        time.sleep(self.delay)
        return self.folder / path.lstrip("/")

    def getattr(self, path: str, handle: int | None = None) -> dict[str, Any]:
        status = self._real(path).lstat()
        return {field: getattr(status, field) for field in _STAT_FIELDS}

    def readdir(self, path: str, handle: int) -> list[str]:
        return [".", "..", *(entry.name for entry in self._real(path).iterdir())]

    def readlink(self, path: str) -> str:
        return str(self._real(path).readlink())

    def open(self, path: str, flags: int) -> int:
        return os.open(self._real(path), os.O_RDONLY)

    def read(self, path: str, size: int, offset: int, handle: int) -> bytes:
        self._real(path)
        return os.pread(handle, size, offset)

    def release(self, path: str, handle: int) -> int:
        os.close(handle)
        return 0


def measure(folder: Path, delay: float, command: Callable[[Path], list[str | Path]]) -> tuple[float, int]:
    """Return the seconds and the calls that the command takes, given the slow copy of the folder."""
    disk = SlowDisk(folder, delay)
    with tempfile.TemporaryDirectory() as place:
        options = {"foreground": True, "ro": True, "attr_timeout": 60, "entry_timeout": 60}
        server = multiprocessing.get_context("fork").Process(
            target=mfusepy.FUSE, args=(disk, place), kwargs=options
        )
        server.start()
        while server.is_alive() and not os.path.ismount(place):
            time.sleep(0.05)
        try:
            start, before = time.perf_counter(), disk.calls.value
            subprocess.run(command(Path(place)), check=True, cwd="/")
            return time.perf_counter() - start, disk.calls.value - before
        finally:
            subprocess.run(["umount", "--lazy", place], check=True)
            server.join()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("image", type=Path)
    parser.add_argument("--delay", type=float, default=0.002, help="seconds for each call")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    work, envkit = ["-c", "import torch"], [sys.executable, "-m", "envkit"]
    plain, image = [], []
    for _ in range(given.rounds):
        plain.append(measure(given.prefix.resolve(), given.delay, lambda slow: [slow / "bin/python", *work]))
        image.append(
            measure(
                given.image.resolve().parent,
                given.delay,
                lambda slow: [*envkit, "run", "--image", slow / given.image.name, "python", *work],
            )
        )
    for name, runs in (("plain", plain), ("image", image)):
        print(name, "; ".join(f"{seconds:.1f} s in {calls} calls" for seconds, calls in runs))
    ratio = statistics.median(a[0] / b[0] for a, b in zip(plain, image, strict=True))
    print(f"The image is {ratio:.1f} times as fast.")
    return int(ratio < WANTED_RATIO)


if __name__ == "__main__":
    sys.exit(main())
