"""Child programs that end, with all that they started, when envkit is told to stop.

Most run in worker threads, which a signal never reaches.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_SECONDS_TO_TIDY = 2
_running: dict[subprocess.Popen[Any], threading.Thread] = {}
_interrupted: list[threading.Thread] = []
_stopping = threading.Event()


def run(command: Sequence[str | Path], **options: Any) -> subprocess.CompletedProcess[Any]:
    """As `subprocess.run`, with no input and with the output captured."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    with subprocess.Popen(command, **options) as process:
        _running[process] = threading.current_thread()
        try:
            if _stopping.is_set():
                raise KeyboardInterrupt
            out, err = process.communicate()
        except BaseException:
            process.kill()
            raise
        finally:
            del _running[process]
    if _stopping.is_set():
        raise KeyboardInterrupt
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def stop_all() -> None:
    """Takes no lock that the interrupted code may hold, so a signal handler can call it."""
    _stopping.set()
    running = _running.copy()
    _interrupted.extend(running.values())
    family = [process.pid for process in running if process.returncode is None]
    parents = _parents() if family else {}
    for pid in family:
        family += [child for child, parent in parents.items() if parent == pid]
    for pid in family:
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)


def wait_for_threads() -> None:
    """Let the threads whose programs were stopped remove their temporary files."""
    deadline = time.monotonic() + _SECONDS_TO_TIDY
    for thread in set(_interrupted) - {threading.current_thread()}:
        thread.join(max(deadline - time.monotonic(), 0))


def _parents() -> dict[int, int]:
    """Each process's parent. Windows needs none: its console sends Ctrl-C to them all."""
    parents: dict[int, int] = {}
    if sys.platform == "linux":
        for name in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
            with suppress(OSError, IndexError):  # it has just ended
                parents[int(name)] = int(
                    Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()[1]
                )
    elif sys.platform != "win32":
        listing = subprocess.run(["/bin/ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True).stdout
        parents = {int(pid): int(parent) for pid, parent in map(bytes.split, listing.splitlines())}
    return parents
