"""Start child programs that end, with all that they started, when envkit is told to stop.

Most are started from worker threads, which a signal never reaches.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

if sys.platform == "win32":
    from envkit import windows_jobs

WINDOWS_CTRL_C = 0xC000013A
"""The exit code of a program that Ctrl-C ended."""
_SECONDS_TO_TIDY = 2
_SECONDS_TO_DIE = 5
_running: dict["Family", threading.Thread] = {}
_interrupted: list[threading.Thread] = []
_stopping = threading.Event()


class Family(subprocess.Popen[Any]):
    """A program with all that it starts. On Windows they also end with envkit, until `release`."""

    def __init__(self, command: Sequence[str | Path], *, own_session: bool = True, **options: Any) -> None:
        """Start the program.

        With `own_session`, even its orphans can be stopped, but the terminal's signals do not reach it.
        """
        self._has_own_session = own_session
        if sys.platform == "win32":
            super().__init__(command, creationflags=windows_jobs.START_SUSPENDED, **options)
            self._job = windows_jobs.JobObject(self._handle)  # type: ignore[attr-defined]
        else:
            super().__init__(command, start_new_session=own_session, **options)

    def stop(self) -> None:
        """Kill the program and whatever it started that still runs."""
        if sys.platform == "win32":
            self._job.end()
        elif self._has_own_session:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        else:
            _signal_with_descendants([self], signal.SIGKILL)
        self.kill()
        with suppress(subprocess.TimeoutExpired):  # one that is stuck in a driver outlives even that
            self.wait(_SECONDS_TO_DIE)
        if self.stdin:
            self.stdin.close()

    def release(self) -> None:
        """Let what the program left running, such as an editor or an agent, outlive envkit."""
        if sys.platform == "win32":
            self._job.release()


def run(
    command: Sequence[str | Path], timeout: float | None = None, **options: Any
) -> subprocess.CompletedProcess[Any]:
    """Run a program as `subprocess.run` does, with no input and with its output captured."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    with Family(command, own_session=False, **options) as process:
        _running[process] = threading.current_thread()
        try:
            if _stopping.is_set():
                raise KeyboardInterrupt
            out, err = process.communicate(timeout=timeout)
            process.release()
        except BaseException:
            process.kill()
            raise
        finally:
            del _running[process]
    if _stopping.is_set():
        raise KeyboardInterrupt
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def stop_all() -> None:
    """Terminate every running program. It takes no lock, so a signal handler may call it."""
    _stopping.set()
    running = _running.copy()
    _interrupted.extend(running.values())
    _signal_with_descendants(running, signal.SIGTERM)


def wait_for_threads() -> None:
    """Let the threads whose programs were stopped remove their temporary files."""
    deadline = time.monotonic() + _SECONDS_TO_TIDY
    for thread in set(_interrupted) - {threading.current_thread()}:
        thread.join(max(deadline - time.monotonic(), 0))


def _signal_with_descendants(processes: Iterable[Family], number: int) -> None:
    pids = [process.pid for process in processes if process.returncode is None]
    parents = _parents() if pids else {}
    for pid in pids:
        pids += [child for child, parent in parents.items() if parent == pid]
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def _parents() -> dict[int, int]:
    """Return each process's parent. On Windows it is empty, since there a job object does the work."""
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
