"""The changes, trials and failures of `revive`, in words."""

import re
import textwrap
from collections.abc import Callable, Sequence

from envkit.cli import output
from envkit.cli.render import notes
from envkit.notes import Note
from envkit.proof.loading.model import LoadFailure
from envkit.revive.changes import Change, Constraint, Cutoff, Exclusion, Line, NoChannel
from envkit.revive.reading.imports import Imports, module_of, top_of
from envkit.revive.reading.modules import packages_for
from envkit.revive.remedies.importing import is_unknown
from envkit.revive.trials import Trial
from envkit.wording import a_few

_REASONS = {
    "undeclared": "{by} imports {0}",
    "later-fails": "later ones give: {error}",
    "needed": "without it: {error}",
    "pin-fails": "{0} gives: {error}",
    "still-fails": "still fails: {error}",
    "script-fails": "this script of {0} fails: {error}",
    "of-its-time": "a day from the project's own history",
    "commit-of-its-time": "as it was on {0}: its branch has moved on",
    "does-not-build": "{0} does not build",
    "cannot-be-had": "{0} cannot be had",
    "python-too-old": "{0} is older than envkit can prove",
    "headless": "{0} needs {library}, which is absent",
    "wheel-lacks-library": "its wheel needs {library}, which is absent",
    "foreign": "of another platform or toolchain",
    "any-build": "in any build",
}
_KINDS = {
    Line: "line",
    Constraint: "constraint",
    Exclusion: "exclude",
    Cutoff: "exclude-newer",
    NoChannel: "channel",
}
_MOST_SHOWN = 6


def worded(why: Note) -> str:
    if why.code not in _REASONS:
        return notes.worded(why)
    text = re.sub(r"\b\w+Error: ", "", _REASONS[why.code].format(why.subject, **why.data))
    # In a comment, brackets would be read as a selector.
    return textwrap.shorten(re.sub(r"[][#]|[^ -~]", " ", text), 90, placeholder="...")


def _named(change: Change) -> str:
    if isinstance(change, Cutoff):
        return f"exclude-newer {change.text}"
    return change.text if change.text and not isinstance(change, Exclusion) else f"no {change.name}"


def _few(names: Sequence[str]) -> str:
    return a_few(names, _MOST_SHOWN)


def show_trial() -> Callable[[int, Trial], None]:
    """Each line names only what is new in its trial."""
    seen: set[Change] = set()
    titles: dict[int, str] = {}

    def show(number: int, trial: Trial) -> None:
        new = [_named(change) for change in trial.plan if change not in seen]
        seen.update(trial.plan)
        title = f"with {_few(new)}" if new else "as declared" if number == 1 else "with fewer changes"
        output.err(f"Trial {number}, {titles.setdefault(number, title)}: {_result(trial)}")

    return show


def _result(trial: Trial) -> str:
    if trial.error:
        return trial.error.what
    if trial.failures:
        return f"failing: {_few(sorted(set(map(top_of, trial.failing))))}"
    return f"now loading: {_few(sorted(set(map(top_of, trial.only))))}" if trial.only else "all is well"


def show_removals(plan: Sequence[Change]) -> None:
    """A line that is gone has no comment to say why."""
    by_reason: dict[str, list[str]] = {}
    moved = {change.name for change in plan if change.text}
    for change in (change for change in plan if not change.text and change.name not in moved):
        by_reason.setdefault(worded(change.why), []).append(change.name)
    for reason, names in by_reason.items():
        output.out(f"Left out {', '.join(names)}: {reason}")


def change_json(change: Change) -> dict[str, object]:
    return {
        "kind": _KINDS[type(change)],
        "name": change.name or None,
        "text": change.text or None,
        "reason": worded(change.why),
    }


def failures_json(failures: Sequence[LoadFailure], imports: Imports) -> list[dict[str, object]]:
    return [
        {"import": f.package, "file": imports.get(f.package), "error": f.error, "at_fault": f.at_fault}
        for f in failures
    ]


def show_failures(failures: Sequence[LoadFailure], imports: Imports) -> None:
    by_error: dict[str, list[LoadFailure]] = {}
    for failure in failures:
        by_error.setdefault(failure.error, []).append(failure)
    for error, (first, *others) in by_error.items():
        modules = list(dict.fromkeys(module_of(failure.package) for failure in (first, *others)))
        where = f" ({imports[first.package]})" if first.package in imports else ""
        output.out(f"Still fails: {_few(modules)}{where}\n  {error}")
        if is_unknown(first) and not packages_for(first.missing or ""):
            output.out("  envkit does not know which package holds it, and installs none on a guess.")
