"""Run the job on both sides in turn, as often as it takes to judge."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from envkit import progress
from envkit.compare.judge import TOO_NOISY, Gap, Judged, Tolerance, judge
from envkit.compare.numbers import TABLES, Key, Series, series_in_file, series_in_text
from envkit.compare.sides import Side
from envkit.errors import EnvkitError

FEWEST_RUNS = 2
SCRATCH = "ENVKIT_SCRATCH"
_SURE_VALUES = 5
"""With fewer, as of one accuracy, an unseeded job may well print the same twice."""
_SHOWN_LINES = 15

Verdict = Literal["agree", "differ", "too-noisy", "no-numbers"]


@dataclass(frozen=True)
class UserJob:
    command: Sequence[str]
    metrics: Path | None = None
    """A file that it writes, in its scratch folder or from this one."""


@dataclass(frozen=True)
class Comparison:
    old: Side
    new: Side
    series: list[Judged]
    seconds: tuple[list[float], list[float]]

    @property
    def results(self) -> list[Judged]:
        """The series that were compared, other than steps and epochs."""
        return [s for s in self.series if s.status in ("agree", "differ", "noisy") and not s.is_counter]

    @property
    def verdict(self) -> Verdict:
        if any(series.status == "differ" for series in self.series):
            return "differ"
        if not self.results:
            return "no-numbers"
        return "too-noisy" if any((series.hidden or 0) > TOO_NOISY for series in self.results) else "agree"

    @property
    def first(self) -> Gap | None:
        """By how far into its series it lies: stdout's lines and stderr's have no common order."""
        gaps = [(s.first, len(s.old)) for s in self.series if s.first]
        places = {gap: (gap.index / length if gap.index else 1, gap.line) for gap, length in gaps}
        return min(places, key=places.__getitem__, default=None)

    @property
    def largest(self) -> Gap | None:
        """Among the differences; where there is none, the nearest to one."""
        differing = [series for series in self.series if series.status == "differ"] or self.results
        return max(
            filter(None, (series.largest for series in differing)), key=lambda g: g.relative, default=None
        )


def compare(
    old: Side, new: Side, job: UserJob, tolerance: Tolerance, most_runs: int, ignored: Sequence[str]
) -> Comparison:
    numbers: tuple[list[dict[Key, Series]], ...] = ([], [])
    seconds: tuple[list[float], list[float]] = ([], [])
    for number in range(1, most_runs + 1):
        for place, side in enumerate((old, new)):
            with progress.task(f"Run {number} in {side.name}"):
                found, elapsed = _run(side, job)
            numbers[place].append(found)
            seconds[place].append(elapsed)
        if number in (FEWEST_RUNS, most_runs):
            comparison = Comparison(old, new, judge(numbers[0], numbers[1], tolerance, ignored), seconds)
            if _is_sure(comparison):
                break
    return comparison


def _is_sure(comparison: Comparison) -> bool:
    """Whether the job repeats itself, so that more runs would tell nothing new."""
    if any(series.hidden is not None for series in comparison.series):
        return False
    return comparison.verdict != "differ" or sum(len(set(s.old)) for s in comparison.results) >= _SURE_VALUES


def _run(side: Side, job: UserJob) -> tuple[dict[Key, Series], float]:
    """Run the job once, and return the numbers that it gave and the seconds that it took."""
    before = _Stamp.of(job.metrics)
    with (
        tempfile.TemporaryDirectory(prefix="envkit-compare-") as scratch,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        started = time.monotonic()
        variables = {SCRATCH: scratch, "PYTHONIOENCODING": "utf-8"}
        code = side.runtime.run(job.command, variables=variables, stdout=stdout, stderr=stderr)
        elapsed = time.monotonic() - started
        out, err = _text_of(stdout), _text_of(stderr)
        if code:
            raise EnvkitError(
                f"the command failed in {side.name}, with exit code {code}",
                "\n".join((err or out).splitlines()[-_SHOWN_LINES:]),
                "If only the current environment fails, `envkit rollback` goes back.",
            )
        if job.metrics:
            text = _written(job.metrics, Path(scratch), before, side).decode("utf-8-sig", "replace")
            return series_in_file(text, job.metrics.suffix.lower()), elapsed
    return series_in_text(out, "stdout") | series_in_text(err, "stderr"), elapsed


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


@dataclass(frozen=True)
class _Stamp:
    content: bytes = b""
    changed: int = 0

    @classmethod
    def of(cls, path: Path | None) -> "_Stamp":
        return cls(path.read_bytes(), path.stat().st_mtime_ns) if path and path.is_file() else cls()


def _written(metrics: Path, scratch: Path, before: _Stamp, side: Side) -> bytes:
    """What this run wrote. An earlier run's file would agree with anything."""
    if not metrics.is_absolute() and (scratch / metrics).is_file():
        return (scratch / metrics).read_bytes()
    after = _Stamp.of(metrics)
    if after == before:
        hint = f"Give --metrics the file's path from this folder, or from ${SCRATCH}."
        raise EnvkitError(f"the command did not write {metrics} in {side.name}", hint=hint)
    added = after.content.removeprefix(before.content)
    if not added or added == after.content:
        return after.content
    header = before.content.splitlines(keepends=True)[0] if metrics.suffix.lower() in TABLES else b""
    return header + added
