"""envkit compare"""

import math
import statistics
import sys
from dataclasses import asdict
from pathlib import Path

import click

from envkit import progress
from envkit.cli import options, output
from envkit.cli.render import plot
from envkit.cli.render.locks import shown_version
from envkit.cli.render.mismatch import report_mismatch
from envkit.compare.judge import Gap, Tolerance
from envkit.compare.runs import FEWEST_RUNS, SCRATCH, Comparison, UserJob, compare
from envkit.compare.sides import other_side, side_of
from envkit.errors import EnvkitError, InputError
from envkit.lock.diff import Change, changes
from envkit.workspace.project import Project
from envkit.workspace.state import State, drift_error

FORMAT = 1
_SIZE = click.FloatRange(min=0, max=1e300)


@click.command(context_settings={"allow_interspersed_args": False})
@options.file
@options.target
@click.option(
    "--against", metavar="REF|TARGET", help="A git ref or another target. Default: the previous environment."
)
@click.option(
    "--metrics",
    type=click.Path(path_type=Path),
    help="Read the numbers from this file, which the command writes: CSV, JSON or lines.",
)
@click.option("--rtol", type=_SIZE, metavar="X", default=1e-4, show_default=True, help="Relative tolerance.")
@click.option("--atol", type=_SIZE, metavar="X", default=1e-7, show_default=True, help="Absolute tolerance.")
@click.option(
    "--runs",
    type=click.IntRange(FEWEST_RUNS, 100),
    metavar="N",
    default=5,
    show_default=True,
    help=f"Runs on each side of a job that varies by itself. One that does not gets {FEWEST_RUNS}.",
)
@click.option("--ignore", metavar="LABEL", multiple=True, help="Leave these numbers out; may be repeated.")
@options.as_json
@options.common
@click.argument("words", metavar="-- COMMAND [ARGUMENT]...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(
    file: Path | None,
    target: str | None,
    against: str | None,
    metrics: Path | None,
    rtol: float,
    atol: float,
    runs: int,
    ignore: tuple[str, ...],
    as_json: bool,
    words: tuple[str, ...],
) -> None:
    """Run a command in the previous environment and in the current one, and compare its numbers.

    It runs several times in each, with a new folder in ENVKIT_SCRATCH. Exits 1 for a difference, a failed
    run, or no numbers.
    """
    if math.isnan(rtol + atol):
        raise InputError("a tolerance is not a number", hint="Write one such as 1e-3.")
    project = Project.find(file)
    generation = project.installed(target)
    state = State(project, generation)
    report_mismatch(project, generation.target, state.mismatch)
    if state.edited_files:
        raise drift_error(state)
    with other_side(project, options.session(project), generation, against) as old:
        progress.say(
            f"The command runs {FEWEST_RUNS} to {runs} times in each of {old.name} and current. "
            f"Each run has an empty folder in ${SCRATCH}."
        )
        found = compare(
            old, side_of("current", generation), UserJob(words, metrics), Tolerance(rtol, atol), runs, ignore
        )
    verdict = _verdict(found, rtol)
    if as_json:
        output.out_json(
            _to_json(found), EnvkitError(verdict, hint="Run it without --json to see the curves.")
        )
    else:
        _show(found)
        colour = {"agree": "green", "too-noisy": "yellow"}.get(found.verdict, "red")
        output.out(output.style(verdict, colour, bold=True))
    sys.exit(0 if found.verdict in ("agree", "too-noisy") else 1)


def _verdict(found: Comparison, rtol: float) -> str:
    """Return the comparison's result in one sentence."""
    count = sum(len(series.old) for series in found.results)
    noisiest = max(found.results, key=lambda series: series.hidden or 0, default=None)
    if found.verdict == "differ":
        return f"The numbers differ: {', '.join(dict.fromkeys(s.label for s in found.series if s.first))}."
    if not noisiest:
        return "No numbers were found to compare. Print some, as loss=0.67, or name a file with --metrics."
    if noisiest.hidden is None:
        return f"The numbers agree: {count} values, within {rtol:g}."
    hidden = f"a change of {_percent(noisiest.hidden)} in {noisiest.label}"
    if found.verdict == "agree":
        return f"The numbers agree within their own noise, which could hide {hidden}."
    return f"No difference shows, but the noise is too large to tell: it could hide {hidden}. Seed the job."


def _show(found: Comparison) -> None:
    """Print the changed packages, the run times, the differences and one curve."""
    old, new = found.old, found.new
    changed = changes(old.lock, new.lock)
    named = {package.name for lock in (old.lock, new.lock) for package in lock.direct()}
    moves = [_move_in_words(change) for change in changed if change.name in named]
    if others := [c.name for c in changed if c.name not in named]:
        moves.append(f"indirect: {', '.join(others)}")
    times = (statistics.median(seconds) for seconds in found.seconds)
    rows = [
        *(
            [label, move]
            for label, move in zip(["packages", *[""] * len(moves)], moves or ["the same"], strict=False)
        ),
        ["run time", f"{next(times):.3g} s in {old.name}, {next(times):.3g} s in current"],
        ["runs", f"{len(found.seconds[0])} of each; the times are medians"],
    ]
    for title, gap in (("first difference", found.first), ("largest difference", found.largest)):
        if gap and gap.relative:
            rows.append([title, _described(gap)])
    for title, status in (
        ("vary by themselves", "noisy"),
        ("left out", "clock"),
        ("on one side only", "one-sided"),
    ):
        if labels := dict.fromkeys(series.label for series in found.series if series.status == status):
            rows.append([title, ", ".join(labels)])
    output.out(output.table(rows))
    curves = [series for series in found.results if len({*series.old, *series.new}) > 2]
    if shown := max(
        curves, key=lambda s: (s.status == "differ", "loss" in s.label, len(s.old)), default=None
    ):
        key = f"{plot.OLD} {old.name}, {plot.NEW} current, {plot.BOTH} both"
        output.out(f"\n{shown.label} ({key})\n{plot.plot(shown.old, shown.new)}\n")


def _move_in_words(change: Change) -> str:
    old, new = (shown_version(change.manager, version) or "absent" for version in (change.old, change.new))
    return f"{change.name} {old} -> {new}"


def _described(gap: Gap) -> str:
    if gap.of == "count":
        return f"{gap.label} has {gap.old:.0f} values, then {gap.new:.0f}"
    which = "its mean" if gap.of == "mean" else f"value {gap.index}"
    return f"{gap.label}, {which}: {gap.old:.9g} -> {gap.new:.9g} ({_percent(gap.relative)})"


def _percent(share: float) -> str:
    return (
        f"{100 * share:.2g}%" if share < 1 else f"{100 * share:.0f}%" if math.isfinite(share) else "any size"
    )


def _to_json(found: Comparison) -> dict[str, object]:
    def finite(number: float | None) -> float | None:
        return number if number is not None and math.isfinite(number) else None

    def of_gap(gap: Gap | None) -> dict[str, object] | None:
        if not gap:
            return None
        return asdict(gap) | {
            "old": finite(gap.old),
            "new": finite(gap.new),
            "relative": finite(gap.relative),
        }

    return {
        "format": FORMAT,
        "verdict": found.verdict,
        **{
            key: {"name": side.name, "lock_digest": side.lock.digest, "seconds": seconds}
            for key, side, seconds in zip(("old", "new"), (found.old, found.new), found.seconds, strict=True)
        },
        "changes": [asdict(change) for change in changes(found.old.lock, found.new.lock)],
        "first": of_gap(found.first),
        "largest": of_gap(found.largest),
        "series": [
            {"label": s.label, "status": s.status, "hidden": finite(s.hidden)}
            | {"old": [*map(finite, s.old)], "new": [*map(finite, s.new)]}
            for s in found.series
        ],
    }
