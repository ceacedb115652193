"""Run the user's job once in one environment, check that it stayed there, and gather its numbers."""

import io
import os
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from envkit.compare.measured import Measurements, probe_variables, read_measurements
from envkit.compare.metrics_file import MetricsFile
from envkit.compare.printed import PrintedNumbers
from envkit.compare.series import RunSeries, Witness
from envkit.compare.sides import Side
from envkit.errors import EnvkitError
from envkit.install.layout import STATE_FOLDER
from envkit.workspace.project import COMPARED_PREFIX

SCRATCH = "ENVKIT_SCRATCH"
_SHOWN_LINES = 15
_SHOWN_BYTES = 4000


@dataclass(frozen=True)
class UserJob:
    command: Sequence[str]
    folder: Path | None = None
    """Where it runs, if not in the current folder."""
    metrics: Path | None = None
    """A file of numbers that it writes, in its scratch folder or where it runs."""


@dataclass(frozen=True)
class RunResult:
    series: RunSeries
    measured: Measurements
    text_hash: int
    """A hash of stdout without its numbers."""
    seconds: float

    def share_equal_values(self, other: "RunResult") -> None:
        """Refer to the other run's values wherever they are equal, so that a large log is held only once."""
        for key, series in self.series.items():
            if key in other.series and other.series[key].values == series.values:
                series.values = other.series[key].values


class JobFailedError(EnvkitError):
    """The user's job exited with an error."""


def run_once(side: Side, job: UserJob, probe: Path, seed: int | None, since: int | None = None) -> RunResult:
    """Run the job with the probe in it. Fail if the job does, or if it used another environment.

    With `since`, a time in nanoseconds, record which files written since then the job reads.
    """
    with (
        tempfile.TemporaryDirectory(prefix="envkit-compare-") as folder,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        scratch, records = Path(folder, "scratch"), Path(folder, "records")
        scratch.mkdir()
        records.mkdir()
        metrics = MetricsFile(job.metrics, scratch, job.folder or Path.cwd()) if job.metrics else None
        variables = probe_variables(probe, records, side.runtime.environ, seed)
        variables |= {SCRATCH: str(scratch), COMPARED_PREFIX: str(side.prefix), "PYTHONIOENCODING": "utf-8"}
        if since:
            job_folder = (job.folder or Path.cwd()).resolve()
            variables["ENVKIT_COMPARE_EARLIER_RUNS"] = f"{since} {time.time_ns()} {job_folder}"
        started = time.monotonic()
        code = side.runtime.run(
            job.command, cwd=job.folder, variables=variables, stdout=stdout, stderr=stderr
        )
        seconds = time.monotonic() - started
        if code:
            raise JobFailedError(
                f"the command failed in {side.name}, with exit code {code}",
                _last_lines(stderr) or _last_lines(stdout),
                f"If it works under `envkit run`, have it write under ${SCRATCH}, or try --no-seed.",
            )
        measured = read_measurements(records)
        _confirm_environment(side, measured)
        if metrics:
            return RunResult(measured.series | metrics.read(side.name), measured, 0, seconds)
        printed = PrintedNumbers(Witness.STDOUT)
        series = printed.read(_as_text(stdout)) | PrintedNumbers(Witness.STDERR).read(_as_text(stderr))
        if len({rank for rank, _ in measured.random_states}) > 1:
            # Several ranks print to one stream, in an order that depends on chance.
            series = {key: each.in_order_of_size() for key, each in series.items()}
        return RunResult(measured.series | series, measured, printed.text_hash, seconds)


def _confirm_environment(side: Side, measured: Measurements) -> None:
    """Fail unless the side's own Python ran, and no other environment's did the work."""
    own = side.prefix.resolve()
    strays = {prefix for prefix in measured.pythons if (prefix / STATE_FOLDER).is_dir()} | measured.torches
    hint = "Start Python as `python`, by name: compare puts each environment first on PATH."
    if others := sorted(strays - {own}):
        why = f"It ran the Python of {others[0]}, and {side.name} is in {own}."
        raise EnvkitError(f"the command did not stay in {side.name}", why, hint)
    for folder in sorted(measured.package_folders):
        if not folder.is_relative_to(own) and any((each / STATE_FOLDER).is_dir() for each in folder.parents):
            why = f"It imported from {folder}, which is another environment's."
            raise EnvkitError(f"the command did not stay in {side.name}", why, "Take it out of PYTHONPATH.")
    if own not in measured.pythons:
        why = "So nothing shows that the environment was used. A Python that gets -I or -S cannot be seen."
        raise EnvkitError(f"the command did not start the Python of {side.name}", why, hint)


def _as_text(file: IO[bytes]) -> IO[str]:
    file.seek(0)
    return io.TextIOWrapper(file, "utf-8", "replace", newline="")


def _last_lines(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _SHOWN_BYTES))
    return "\n".join(file.read().decode(errors="replace").splitlines()[-_SHOWN_LINES:])
