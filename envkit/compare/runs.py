"""Run the job on both sides in turn, as often as it takes to judge it."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from envkit import advice, progress
from envkit.compare.job import SCRATCH, JobFailedError, RunResult, UserJob, run_once
from envkit.compare.judge import Criteria, Judged, judge
from envkit.compare.measured import install_probe
from envkit.compare.series import Witness
from envkit.compare.sides import Side
from envkit.compare.verdict import Verdict, is_settled, verdict_of
from envkit.errors import EnvkitError
from envkit.wording import a_few

FEWEST_RUNS = 2


class Seeding(StrEnum):
    ALIKE = "alike"
    """envkit gave every run the same seed."""
    BY_SCRIPT = "by-script"
    """The script seeded torch itself. envkit's seed stood for whatever it left unseeded."""
    VARIED = "varied"
    """The two sides draw different random numbers from one seed, so each run got a seed of its own."""
    NONE = "none"


@dataclass(frozen=True)
class Comparison:
    old: Side
    new: Side
    old_runs: Sequence[RunResult]
    new_runs: Sequence[RunResult]
    series: Sequence[Judged]
    seeding: Seeding

    @property
    def probe_errors(self) -> list[str]:
        """Why parts of the training could not be measured."""
        return sorted({error for run in (*self.old_runs, *self.new_runs) for error in run.measured.errors})

    @property
    def leftovers(self) -> list[Path]:
        """The files that the old side's first run wrote and the new side's first run read."""
        return sorted(self.new_runs[0].measured.leftovers)

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.series)

    @property
    def text_differs(self) -> bool:
        """Whether the words on stdout repeat on each side, and differ between the sides."""
        old, new = ({run.text_hash for run in runs} for runs in (self.old_runs, self.new_runs))
        return len(old) == len(new) == 1 and old != new


def compare(old: Side, new: Side, job: UserJob, criteria: Criteria, most_runs: int, seed: bool) -> Comparison:
    """Compare the job on both sides: run by run where it repeats, and otherwise by statistics."""
    with tempfile.TemporaryDirectory(prefix="envkit-compare-") as folder:
        install_probe(Path(folder))
        runner = _Runner(old, new, job, criteria, Path(folder))
        for number in range(1, most_runs + 1):
            runner.run_both(number, 0 if seed else None)
            if number not in (FEWEST_RUNS, most_runs):
                continue
            found = runner.comparison(Seeding.ALIKE if seed else Seeding.NONE)
            if seed and found.verdict == "differ" and _draw_differently(found):
                return _with_varied_seeds(runner, most_runs)
            if is_settled(found.series):
                break
        _require_own_results(found, job)
        return found


def _require_own_results(found: Comparison, job: UserJob) -> None:
    """Fail if the agreement may rest only on results that the other side left in a cache."""
    if found.verdict != "agree" or any(series.key.witness == Witness.MEASURED for series in found.series):
        return
    if cached := [path.name for path in found.leftovers if not job.metrics or path.name != job.metrics.name]:
        raise EnvkitError(
            f"{found.new.name} read {a_few(cached, 5)}, which {found.old.name} had just written",
            "If results are cached there, both sides only repeat what one of them computed.",
            f"Delete it, and have the job write it under ${SCRATCH}. If it is a download, compare again.",
        )


def _draw_differently(found: Comparison) -> bool:
    """Return whether torch's random state repeats on each side and differs between them."""
    old, new = (
        {frozenset(run.measured.random_states) for run in runs} for runs in (found.old_runs, found.new_runs)
    )
    return len(old) == len(new) == 1 and old != new and all(old | new)


def _with_varied_seeds(runner: "_Runner", runs: int) -> Comparison:
    progress.say(
        "The two sides draw different random numbers from the same seed, so their values cannot be paired. "
        f"Comparing {runs} runs of each, with a different seed for each run."
    )
    runner.keep_first_run()
    for number in range(2, runs + 1):
        runner.run_both(number, seed=number - 1)
    return runner.comparison(Seeding.VARIED)


class _Runner:
    def __init__(self, old: Side, new: Side, job: UserJob, criteria: Criteria, probe: Path) -> None:
        self._old, self._new, self._job, self._criteria, self._probe = old, new, job, criteria, probe
        self._started = time.time_ns()
        self._old_runs: list[RunResult] = []
        self._new_runs: list[RunResult] = []

    def run_both(self, number: int, seed: int | None) -> None:
        for side, runs in ((self._old, self._old_runs), (self._new, self._new_runs)):
            with progress.task(f"Run {number} in {side.name}"):
                result = self._run(side, seed)
            if self._old_runs:
                result.share_equal_values(runs[0] if runs else self._old_runs[0])
            runs.append(result)

    def _run(self, side: Side, seed: int | None) -> RunResult:
        is_first_on_new_side = bool(self._old_runs) and not self._new_runs
        if not is_first_on_new_side:
            return run_once(side, self._job, self._probe, seed)
        try:
            return run_once(side, self._job, self._probe, seed, since=self._started)
        except JobFailedError as error:
            # This raises if the job cannot be run twice, in which case the upgrade is not to blame.
            run_once(self._old, self._job, self._probe, seed)
            rollback = advice.command("rollback")
            hint = f"It still works in {self._old.name}. After an upgrade, {rollback} goes back."
            raise error.reworded(hint=hint) from None

    def keep_first_run(self) -> None:
        del self._old_runs[1:], self._new_runs[1:]

    def comparison(self, seeding: Seeding) -> Comparison:
        old, new = list(self._old_runs), list(self._new_runs)
        if seeding == Seeding.ALIKE and any(run.measured.seeds_itself for run in old + new):
            seeding = Seeding.BY_SCRIPT
        series = judge([run.series for run in old], [run.series for run in new], self._criteria)
        return Comparison(self._old, self._new, old, new, series, seeding)
