"""Compare saved runs, each against the first of its workload that has a score."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envkit.bench.model import Run


@dataclass(frozen=True)
class ComparedRun:
    """One run in a comparison. `ratio` is its median speed over the baseline's."""

    number: int
    path: Path
    run: Run
    ratio: float | None
    differences: dict[str, tuple[Any, Any]]
    """For each setting that differs, this run's value and the baseline's."""
    overlaps: bool
    """Whether the spreads of this run and the baseline overlap, so the ratio may be noise."""


@dataclass(frozen=True)
class Group:
    """The runs of one workload."""

    baseline: ComparedRun
    entries: tuple[ComparedRun, ...]


def compare(runs: dict[Path, Run]) -> list[Group]:
    """Group the runs by workload, in the order given, and number them throughout."""
    groups: list[Group] = []
    for workload in dict.fromkeys(run.workload for run in runs.values()):
        members = [(path, run) for path, run in runs.items() if run.workload == workload]
        baseline = next((index for index, (_, run) in enumerate(members) if run.score), 0)
        first_number = 1 + sum(len(group.entries) for group in groups)
        entries = tuple(
            _entry(number, path, run, members[baseline][1])
            for number, (path, run) in enumerate(members, first_number)
        )
        groups.append(Group(entries[baseline], entries))
    return groups


def _entry(number: int, path: Path, run: Run, baseline: Run) -> ComparedRun:
    pairs = {
        key: (run.settings.get(key), baseline.settings.get(key)) for key in baseline.settings | run.settings
    }
    differences = {key: (own, base) for key, (own, base) in pairs.items() if own != base}
    score, base = run.score, baseline.score
    if not score or not base:
        return ComparedRun(number, path, run, None, differences, False)
    overlaps = run is not baseline and score.slowest <= base.fastest and base.slowest <= score.fastest
    return ComparedRun(number, path, run, score.median / base.median, differences, overlaps)
