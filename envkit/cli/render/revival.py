"""Put the changes, trials and failures of `revive` into words."""

import difflib
import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.cli import output
from envkit.cli.render import notes
from envkit.files import relative_path
from envkit.manifest.document import decode
from envkit.manifest.redaction import without_secrets
from envkit.notes import Note
from envkit.project_code.modules import packages_for
from envkit.proof.loading.model import LoadFailure
from envkit.revive.changes import Change, Constraint, Cutoff, Exclusion, LineEdit, NoChannel, Variable
from envkit.revive.reading.entry_scripts import Role
from envkit.revive.reading.imports import module_of, top_module_of
from envkit.revive.remedies.importing import is_unknown
from envkit.revive.revival import Revival
from envkit.revive.trials import Trial
from envkit.wording import a_few, counted

_REASONS = {
    "undeclared": "{by} imports {0}",
    "later-fails": "later ones give: {error}",
    "needed": "without it: {error}",
    "pin-fails": "{0} gives: {error}",
    "still-fails": "still fails: {error}",
    "as-told": "as the README or the Dockerfile says",
    "own-module": "so that the scripts find the project's own {0}",
    "only-this": "the release within {0} that installs with the rest",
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
    Variable: "variable",
    NoChannel: "channel",
}
_MOST_SHOWN = 6
_COLOURS = {"runs": "green", "starts": "yellow", "fails": "red"}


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
    if isinstance(change, Variable):
        return f"{change.name}={change.text}"
    return change.text if change.text and not isinstance(change, Exclusion) else f"no {change.name}"


def _few(names: Sequence[str]) -> str:
    return a_few(names, _MOST_SHOWN)


def trial_printer() -> Callable[[int, Trial], None]:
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
        return f"failing: {_few(_failing_names(trial.failures))}"
    if trial.only:
        return "that error is gone"
    return "the main code runs" if any(each.kind != "stopped" for each in trial.found) else "all is well"


def _failing_names(failures: Sequence[LoadFailure]) -> list[str]:
    """Return the scripts and top-level modules that fail, without the scripts that those modules stop."""
    own = [failure for failure in failures if failure.kind != "blocked"] or failures
    return sorted({each.package if each.part == "entry" else top_module_of(each.package) for each in own})


def manifest_diff(before: bytes, after: bytes, old_name: str = "", new_name: str = "") -> list[str]:
    """Return the lines of a unified diff of two manifests, without their secrets."""
    old, new = (without_secrets(decode(raw)).splitlines() if raw else [] for raw in (before, after))
    return list(difflib.unified_diff(old, new, old_name, new_name, n=1, lineterm=""))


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


def remaining_failures(revival: Revival) -> list[LoadFailure]:
    """Return the imports and packages that still fail. The scripts have results of their own."""
    return [failure for failure in revival.best.found if failure.part != "entry"]


def _file_with(failure: LoadFailure, revival: Revival, root: Path) -> str | None:
    """Return the first file that has the import which failed."""
    files = revival.imports.get(failure.package)
    return relative_path(files[0], root) if files else None


def failures_json(revival: Revival, root: Path) -> list[dict[str, object]]:
    return [
        {"import": f.package, "file": _file_with(f, revival, root), "error": f.error, "at_fault": f.at_fault}
        for f in remaining_failures(revival)
    ]


def show_scripts(revival: Revival) -> None:
    """Print a line for each script, and one for all the model modules that import."""
    good_models = [each for each in revival.scripts if each.role == Role.MODEL and each.status == "runs"]
    rows = [
        [
            output.style(each.status, _COLOURS[each.status]),
            each.name,
            each.role,
            textwrap.shorten(each.detail, 140),
        ]
        for each in revival.scripts
        if each not in good_models
    ]
    if good_models:
        rows.append(
            [output.style("runs", "green"), counted(len(good_models), "module"), Role.MODEL, "imported"]
        )
    if rows:
        output.out(output.table(rows))


def show_failures(revival: Revival, root: Path) -> None:
    """Print what still fails, once for each error, and the files that could not be checked."""
    by_error: dict[str, list[LoadFailure]] = {}
    for failure in sorted(remaining_failures(revival), key=lambda each: each not in revival.best.essential):
        by_error.setdefault(failure.error, []).append(failure)
    for error, (first, *others) in list(by_error.items())[:_MOST_SHOWN]:
        modules = list(dict.fromkeys(module_of(failure.package) for failure in (first, *others)))
        file = _file_with(first, revival, root)
        label = "Still fails" if first in revival.best.essential else "Fails outside the main scripts"
        output.out(f"{label}: {_few(modules)}{f' ({file})' if file else ''}\n  {error}")
        was_listed = canonicalize_name(first.missing or "") in {change.name for change in revival.best.plan}
        if is_unknown(first) and not was_listed and not packages_for(first.missing or ""):
            output.out("  envkit does not know which package holds it, and installs none on a guess.")
    if len(by_error) > _MOST_SHOWN:
        output.out(f"--json lists {counted(len(by_error) - _MOST_SHOWN, 'more error')}.")
    if revival.unparsed:
        names = [relative_path(file, root) for file in revival.unparsed]
        output.out(f"Not checked, since envkit's Python cannot parse them: {_few(names)}")
