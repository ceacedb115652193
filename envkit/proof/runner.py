"""Run one of envkit's jobs in an environment, and return its events and output however it ended."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envkit.files import remove_tree
from envkit.processes import Family

JOBS = Path(__file__).parents[1] / "jobs"
OLD_PYTHON = 37
"""The exit code of jobs/start.py on a Python that is too old."""
_FELL_BACK = re.compile(r"The operator '([^']+)' is not currently supported on the MPS backend")
_LAUNCHER_VARIABLE = re.compile(
    r"(LOCAL_|GROUP_|ROLE_)?(RANK|WORLD_SIZE)|MASTER_(ADDR|PORT)|(TORCHELASTIC|PET)_\w+"
)
"""What torchrun and Kubeflow set. A job that saw these would wait for other ranks, or join their store."""
_POLL_SECONDS = 0.01
_KEPT_OUTPUT = 16 << 20

Event = dict[str, Any]
OnStep = Callable[[Event], float]
"""Is called as each step starts, first with an empty one, and returns the seconds that it may be silent."""


@dataclass(frozen=True)
class Transcript:
    events: list[Event]
    output: bytes
    """The end of standard output and error."""
    dropped: int
    """How many bytes came before `output`."""
    exit_code: int | None
    """None when it hung."""
    allowed_silence: float = 0
    """How many seconds the last step was allowed to be silent."""

    def printed(self, start: int = 0, end: int | None = None) -> str:
        """Return what the job printed between two byte offsets."""
        stop = None if end is None else max(0, end - self.dropped)
        return self.output[max(0, start - self.dropped) : stop].decode(errors="replace")

    def all(self, name: str) -> list[Event]:
        """Return every event of this kind, in order."""
        return [event for event in self.events if event["event"] == name]

    def last(self, name: str) -> Event:
        """Return the last event of this kind, or an empty one."""
        return next(reversed(self.all(name)), {})

    @property
    def mps_fallbacks(self) -> list[str]:
        """Operators that torch said it moved from MPS to the CPU."""
        return list(dict.fromkeys(_FELL_BACK.findall(self.printed())))


def run_job(
    python: Path,
    environ: dict[str, str],
    request: dict[str, Any],
    on_step: OnStep,
    wrapper: Sequence[str] = (),
    cancelled: threading.Event | None = None,
) -> Transcript:
    """Run the job in envkit/jobs that `request["job"]` names, as if no launcher had started envkit.

    When another thread sets `cancelled`, the job is killed and this raises CancelledError.
    """
    # Running a copy in a scratch folder keeps bytecode out of envkit, and the user's folder out of sys.path.
    folder = Path(tempfile.mkdtemp(prefix=f"envkit-{request['job']}-"))
    try:
        for source in (*JOBS.glob("*.py"), *(JOBS / request["job"]).rglob("*.py")):
            copy = folder / "envkit_jobs" / source.relative_to(JOBS)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        shutil.copyfile(JOBS / "start.py", folder / "start.py")
        (folder / "request.json").write_text(json.dumps(request))
        (folder / "events.jsonl").touch()
        alone = {name: value for name, value in environ.items() if not _LAUNCHER_VARIABLE.fullmatch(name)}
        return _supervise([*wrapper, python], alone, folder, on_step, cancelled or threading.Event())
    finally:
        remove_tree(folder)


def _supervise(
    python: Sequence[str | Path],
    environ: dict[str, str],
    folder: Path,
    on_step: OnStep,
    cancelled: threading.Event,
) -> Transcript:
    """Start the job, and read its events until it ends or has been silent for too long."""
    events: list[Event] = []
    with (folder / "output.log").open("a+b") as log, (folder / "events.jsonl").open("rb") as stream:
        try:
            process = Family(
                [*python, folder / "start.py", folder / "request.json"],
                cwd=folder,
                env=environ,
                stdin=subprocess.PIPE,  # its closing tells the child that envkit is gone
                stdout=log,
                stderr=log,
            )
        except OSError as error:
            return Transcript([], f"{python[-1]} cannot be started: {error.strerror}".encode(), 0, 127)
        try:
            allowed_silence, last_event_time, unfinished = on_step({}), time.monotonic(), b""
            while True:
                exit_code = process.poll()
                *lines, unfinished = (unfinished + stream.read()).split(b"\n")
                for event in map(json.loads, lines):
                    events.append(event)
                    last_event_time = time.monotonic()
                    if event["event"] == "step":
                        allowed_silence = on_step(event)
                if exit_code is not None:
                    break
                if time.monotonic() - last_event_time > allowed_silence:
                    _ask_for_stack(process)
                    break
                if cancelled.wait(_POLL_SECONDS):
                    raise CancelledError
        finally:
            process.stop()
        dropped = log.seek(max(0, log.seek(0, os.SEEK_END) - _KEPT_OUTPUT))
        return Transcript(events, log.read(), dropped, exit_code, allowed_silence)


def _ask_for_stack(process: Family) -> None:
    """Make a hung job print where it is."""
    if sys.platform != "win32":
        process.send_signal(signal.SIGUSR1)
        time.sleep(0.5)
