"""Run this command again through Apptainer, on a node where envkit cannot mount an image itself."""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from envkit.image import places

_ITS_OWN_FOLDERS = ("dev", "proc", "sys", "environment", "singularity", places.PREFIX.name)
_RESET_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD")
_MOUNTERS = ("squashfuse", "fuse-overlayfs")
_QUICK_POLLS = 500
"""Apptainer starts its mounters in its first seconds, so the watcher looks more often then."""


def find() -> str | None:
    """Return the path of Apptainer, or of Singularity, from which it comes."""
    return shutil.which("apptainer") or shutil.which("singularity")


def is_running(image: Path) -> bool:
    """Return whether this process is already in Apptainer's container of the image."""
    return str(image) in (os.environ.get("APPTAINER_CONTAINER"), os.environ.get("SINGULARITY_CONTAINER"))


def restart_in(program: str, image: Path) -> NoReturn:
    """Run this command in a container whose root is the image, with all the node's folders in it."""
    folders = [
        path
        for path in sorted(Path("/").glob("[!.]*"))
        if path.name not in _ITS_OWN_FOLDERS and os.access(path, os.X_OK) and path.is_dir()
    ]
    environ = dict(os.environ)
    tool = "APPTAINER" if Path(program).resolve().name == "apptainer" else "SINGULARITY"
    environ |= {f"{tool}ENV_{name}": environ[name] for name in _RESET_VARIABLES if name in environ}
    command = [program, "--quiet", "exec", "--bind", ",".join(map(str, folders)), "--pwd", str(Path.cwd())]
    again = [sys.executable, "-P", "-m", "envkit", *sys.argv[1:]]
    _start_watcher(os.getpid())
    os.execve(program, [*command, str(image), *again], environ)


def _start_watcher(apptainer: int) -> None:
    """Start a process that ends Apptainer's mounters after it, since a `kill -9` would leave them running."""
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            os.closerange(0, os.sysconf("SC_OPEN_MAX"))
            _watch(apptainer)
    finally:
        os._exit(0)


def _watch(apptainer: int) -> None:
    started, mounters, polls = _start_time(apptainer), {}, 0
    while started and _start_time(apptainer) == started:
        for child in _children(apptainer):
            with suppress(OSError):
                if Path(f"/proc/{child}/comm").read_text().startswith(_MOUNTERS):
                    mounters[child] = _start_time(child)
        polls += 1
        time.sleep(0.02 if polls < _QUICK_POLLS else 1)
    for mounter, its_start in mounters.items():
        if its_start and _start_time(mounter) == its_start:
            with suppress(OSError):
                os.kill(mounter, signal.SIGKILL)


def _start_time(process: int) -> str | None:
    """Return when a process started, which tells it from a later one with its id, or None if it has ended."""
    with suppress(OSError, IndexError):
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        return fields[19] if fields[0] != "Z" else None
    return None


def _children(process: int) -> list[int]:
    children: list[int] = []
    with suppress(OSError):
        for listing in Path(f"/proc/{process}/task").glob("*/children"):
            children += map(int, listing.read_text().split())
    return children
