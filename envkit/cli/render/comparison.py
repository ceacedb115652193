"""Show the result of `envkit compare`, as text or as JSON."""

import math
import shlex
import statistics
from collections.abc import Sequence
from dataclasses import asdict

from envkit.cli import output
from envkit.cli.render import plot
from envkit.cli.render.locks import shown_version
from envkit.compare.judge import Judged
from envkit.compare.labels import Guess
from envkit.compare.runs import Comparison, Seeding
from envkit.compare.series import Witness
from envkit.compare.values import Gap
from envkit.compare.verdict import diverged, first_difference, largest_difference, results_in
from envkit.lock.diff import changes
from envkit.wording import a_few, counted

FORMAT = 1
_MOST_LABELS = 30
_MOST_VALUES_IN_JSON = 10_000
_SEEDING = {
    Seeding.ALIKE: "envkit seeded Python, NumPy and torch alike on both sides",
    Seeding.BY_SCRIPT: "the script seeds torch itself; envkit seeded the rest alike on both sides",
    Seeding.VARIED: "a different one for each run, since the sides draw different numbers from one seed",
    Seeding.NONE: "none, as asked",
}
_LEFT_OUT = {
    "ignored": "by --ignore",
    "clock": "times and speeds",
    "machine": "memory and versions",
    "varies": "they vary while the results repeat",
    "message": "messages on one side's stderr",
    "irregular": "printed only in some runs",
    "erased": "on a progress bar that was erased",
}


def verdict_in_words(found: Comparison) -> str:
    """Return the comparison's result in a sentence or two."""
    results = results_in(found.series)
    if found.verdict == "differ":
        return _difference_in_words([series for series in found.series if series.status == "differ"])
    if broken := diverged(found.series):
        return f"Nothing can be compared: {_labels(broken, 3)} ended as NaN or infinity on both sides."
    if not results:
        return "No numbers were found to compare. Print some, as loss=0.67, or name a file with --metrics."
    noisiest = max(results, key=lambda series: series.hidden or 0)
    if noisiest.hidden is None:
        measured = sum(len(series.old) for series in results if series.key.witness == Witness.MEASURED)
        printed = sum(len(series.old) for series in results) - measured
        counts = [f"{counted(measured, 'value')} measured in the training"] if measured else []
        counts += [f"{counted(printed, 'value')} that the job wrote"] if printed else []
        return f"The numbers agree: {' and '.join(counts)}."
    hidden = f"a change of {_percent(noisiest.hidden)} in {noisiest.label}"
    if found.verdict == "agree":
        return f"The numbers agree within their own noise, which could hide {hidden}."
    advice = {
        Seeding.NONE: "Leave out --no-seed, or raise --runs.",
        Seeding.VARIED: "Raise --runs, or load the same weights and data order on both sides.",
    }.get(found.seeding, "Make the job repeat itself, or raise --runs.")
    return f"No difference shows, but the noise is too large to tell: it could hide {hidden}. {advice}"


def _difference_in_words(differing: Sequence[Judged]) -> str:
    curves = [series for series in differing if not series.is_by_parameter] or differing
    text = f"The numbers differ: {_labels(curves, 6)}."
    if all(series.guess != Guess.METRIC for series in differing):
        options = " ".join(f"--ignore {shlex.quote(series.label)}" for series in differing[:6])
        text += f" If that is only a time, a speed or a version, add {options}"
    return text


def show_comparison(found: Comparison) -> None:
    """Print the changed packages, the runs, the differences, what was left out, one curve and the verdict."""
    old_time, new_time = (
        statistics.median(r.seconds for r in runs) for runs in (found.old_runs, found.new_runs)
    )
    rows = _rows("packages", _package_changes(found) or ["the same"])
    times = f"{old_time:.3g} s in {found.old.name}, {new_time:.3g} s in current"
    rows += [["runs", f"{len(found.old_runs)} of each, taking {times}"], ["seeds", _SEEDING[found.seeding]]]
    rows += _rows("not measured", found.probe_errors[:3])
    if not any(series.key.witness == Witness.MEASURED for series in found.series):
        rows.append(["not measured", "the job ran no backward pass and no optimizer step of torch's"])
    if any(run.measured.skipped_steps for run in (*found.old_runs, *found.new_runs)):
        rows.append(["not measured", "some steps, to save time; the first steps and the final weights were"])
    largest = "largest gap" if found.verdict == "differ" else "largest accepted gap"
    gaps = {"first difference": first_difference(found.series), largest: largest_difference(found.series)}
    rows += [[title, _described(gap)] for title, gap in gaps.items() if gap and gap.relative]
    if noisy := [series for series in found.series if series.status == "noisy"]:
        rows.append(["vary by themselves", _labels(noisy, 8)])
    left_out = []
    for why, words in _LEFT_OUT.items():
        if group := [series for series in found.series if series.why_left_out == why]:
            left_out.append(f"{_labels(group)} ({words})")
    if left_out:
        rows += _rows("left out", [*left_out, "--keep LABEL compares one anyway"])
    if found.leftovers:
        names = a_few([path.name for path in found.leftovers], 5)
        rows.append(["shared files", f"current read {names}, which {found.old.name} had just written"])
    if found.text_differs:
        rows.append(["not compared", "the words on stdout, which differ between the sides"])
    output.out(output.table(rows))
    _show_curve(found)
    colour = {"agree": "green", "too-noisy": "yellow"}.get(found.verdict, "red")
    output.out(output.style(verdict_in_words(found), colour, bold=True))


def _rows(title: str, lines: Sequence[str]) -> list[list[str]]:
    """Return a table's rows for the lines, with the title beside the first."""
    return [[title if index == 0 else "", line] for index, line in enumerate(lines)]


def _labels(series: Sequence[Judged], most: int = _MOST_LABELS) -> str:
    return a_few(list(dict.fromkeys(each.label for each in series)), most)


def _package_changes(found: Comparison) -> list[str]:
    """Return a line for each changed package that the manifest names, and one for all the others."""
    changed = changes(found.old.lock, found.new.lock)
    named = {package.name for lock in (found.old.lock, found.new.lock) for package in lock.direct()}
    lines = []
    for change in changed:
        if change.name in named:
            old, new = (shown_version(change.manager, each) or "absent" for each in (change.old, change.new))
            lines.append(f"{change.name} {old} -> {new}")
    if others := [change.name for change in changed if change.name not in named]:
        lines.append(f"indirect: {a_few(others, _MOST_LABELS)}")
    return lines


def _show_curve(found: Comparison) -> None:
    """Draw the most telling series: one that differs, and a loss if there is one."""
    curves = [s for s in results_in(found.series) if not s.is_by_parameter and len(set(s.old[:100])) > 2]
    if curves:
        shown = max(
            curves, key=lambda s: (s.status == "differ", "loss" in s.label, "measured" in s.label, len(s.old))
        )
        key = f"{plot.OLD} {found.old.name}, {plot.NEW} current, {plot.BOTH} both"
        output.out(f"\n{shown.label} ({key})\n{plot.plot(_thinned(shown.old), _thinned(shown.new))}\n")


def _described(gap: Gap) -> str:
    if gap.of == "count":
        return f"{gap.label} has {counted(int(gap.old), 'value')}, then {gap.new:.0f}"
    which = gap.summary or f"value {gap.index}"
    return f"{gap.label}, {which}: {gap.old:.9g} -> {gap.new:.9g} ({_percent(gap.relative)})"


def _percent(share: float) -> str:
    if not math.isfinite(100 * share):
        return "any size"
    return f"{100 * share:.2g}%" if share < 1 else f"{100 * share:.6g}%"


def _thinned(values: Sequence[float]) -> Sequence[float]:
    """Return evenly spaced values, few enough for the JSON."""
    return values[:: math.ceil(len(values) / _MOST_VALUES_IN_JSON) or 1]


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def _gap_json(gap: Gap | None) -> dict[str, object] | None:
    if not gap:
        return None
    return asdict(gap) | {"old": _finite(gap.old), "new": _finite(gap.new), "relative": _finite(gap.relative)}


def comparison_json(found: Comparison) -> dict[str, object]:
    sides = {"old": (found.old, found.old_runs), "new": (found.new, found.new_runs)}
    return {
        "format": FORMAT,
        "verdict": found.verdict,
        **{
            key: {"name": side.name, "lock_digest": side.lock.digest, "seconds": [r.seconds for r in runs]}
            for key, (side, runs) in sides.items()
        },
        "seeding": found.seeding,
        "changes": [asdict(change) for change in changes(found.old.lock, found.new.lock)],
        "first": _gap_json(first_difference(found.series)),
        "largest": _gap_json(largest_difference(found.series)),
        "not_measured": found.probe_errors,
        "series": [
            {
                "label": series.label,
                "source": series.key.witness.name.lower().replace("_", "-"),
                "status": series.status,
                "left_out": series.why_left_out,
                "hidden": _finite(series.hidden),
                "old": [_finite(value) for value in _thinned(series.old)],
                "new": [_finite(value) for value in _thinned(series.new)],
            }
            for series in found.series
        ],
    }
