"""Put the changes, trials and failures of `revive` into words."""

import re
import textwrap
from collections.abc import Callable, Sequence

from envkit.cli import output
from envkit.cli.render import notes
from envkit.notes import Note
from envkit.project_code.modules import packages_for
from envkit.proof.loading.model import LoadFailure
from envkit.revive.changes import Change, Constraint, Cutoff, Exclusion, LineEdit, NoChannel
from envkit.revive.reading.imports import ProjectImports, module_of, top_module_of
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
    "of-its-time": "a date from the project's git history",
    "commit-of-its-time": "as it was on {0}: its branch has moved on",
    "does-not-build": "{0} does not build",
    "cannot-be-had": "{0} cannot be installed with the rest",
    "python-too-old": "{0} is older than envkit can prove",
    "headless": "{0} needs {library}, which is absent",
    "wheel-lacks-library": "its wheel needs {library}, which is absent",
    "foreign": "it is for another platform or toolchain",
    "any-build": "any build of it will do",
}
_KINDS = {
    LineEdit: "line",
    Constraint: "constraint",
    Exclusion: "exclude",
    Cutoff: "exclude-newer",
    NoChannel: "channel",
}
_MOST_SHOWN = 6


def worded(why: Note) -> str:
    """Return the reason for a change as a short comment for the manifest."""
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
    """Return a function that prints one line for each trial, naming only what is new in it."""
    seen: set[Change] = set()
    titles: dict[int, str] = {}

    def show(number: int, trial: Trial) -> None:
        new = [_named(change) for change in trial.plan if change not in seen]
        seen.update(trial.plan)
        title = "as declared" if number == 1 else "with fewer changes"
        if new:
            title = f"with {_few(new)}"
        output.err(f"Trial {number}, {titles.setdefault(number, title)}: {_result(trial)}")

    return show


def _result(trial: Trial) -> str:
    if trial.error:
        return trial.error.what
    if trial.failures:
        return f"failing: {_few(sorted(set(map(top_module_of, trial.failing))))}"
    return (
        f"now loading: {_few(sorted(set(map(top_module_of, trial.only))))}" if trial.only else "all is well"
    )


def show_removals(plan: Sequence[Change]) -> None:
    """Print why each line was removed, since the manifest has no comment for a line that is gone."""
    by_reason: dict[str, list[str]] = {}
    moved = {change.name for change in plan if change.text}
    for change in plan:
        if not change.text and change.name not in moved:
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


def failures_json(failures: Sequence[LoadFailure], imports: ProjectImports) -> list[dict[str, object]]:
    return [
        {"import": f.package, "file": imports.get(f.package), "error": f.error, "at_fault": f.at_fault}
        for f in failures
    ]


def show_failures(failures: Sequence[LoadFailure], imports: ProjectImports) -> None:
    """Print what still fails, once for each error."""
    by_error: dict[str, list[LoadFailure]] = {}
    for failure in failures:
        by_error.setdefault(failure.error, []).append(failure)
    for error, (first, *others) in by_error.items():
        modules = list(dict.fromkeys(module_of(failure.package) for failure in (first, *others)))
        where = f" ({imports[first.package]})" if first.package in imports else ""
        output.out(f"Still fails: {_few(modules)}{where}\n  {error}")
        if is_unknown(first) and not packages_for(first.missing or ""):
            output.out("  envkit does not know which package holds it, and installs none on a guess.")
