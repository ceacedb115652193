"""Show a lock, and whether locks fit the manifest."""

from collections import Counter
from collections.abc import Sequence

from envkit import advice, progress
from envkit.cli import options, output
from envkit.cli.render.notes import worded, worded_all
from envkit.commands.contents import groups_of
from envkit.errors import EnvkitError
from envkit.lock.diff import Change, changes
from envkit.lock.model import NO_VERSION, Lock, Package, Torch
from envkit.lock.nightly import delisting_warning
from envkit.targets.advisories import advisories_for
from envkit.targets.target import Target
from envkit.workspace.locks import LockState
from envkit.workspace.project import Project

CHANGE_COLUMNS = ("package", "from", "change", "old", "new")
_FEW = 5
_SOURCES = {"pypi": "PyPI", "url": "its own URL"}


def show_lock(old: Lock | None, new: Lock) -> None:
    """Print to stderr what is new in a lock since the user last saw it as `old`, and its warnings."""
    if news := _news(old, new):
        output.err(output.style(new.target.name, bold=True) + news)
    for warning in warnings_of(new):
        progress.warn(warning)


def show_news(pairs: Sequence[tuple[Lock | None, Lock]]) -> None:
    """Print what is new in several locks. Targets that changed alike are shown together."""
    names: dict[str, list[str]] = {}
    for old, new in pairs:
        names.setdefault(_news(old, new) or ": the same packages as before", []).append(new.target.name)
    for text, targets in names.items():
        output.err(output.style(", ".join(targets), bold=True) + text)
    for old, new in pairs:
        shown = warnings_of(old) if old and old.family() == new.family() else []
        for warning in warnings_of(new):
            if warning not in shown:
                progress.warn(warning)


def _news(old: Lock | None, new: Lock) -> str:
    """Return the text to follow the target's name, or nothing. With --verbose, what is old is repeated."""
    changed = _brief_changes(old, new) if old else ""
    heading, lines = _explanation(new)
    if old and not options.is_given(options.VERBOSE):
        old_heading, old_lines = _explanation(old)
        heading = "" if heading == old_heading else heading
        lines = [line for line in lines if line not in old_lines]
    if not (heading or lines or changed):
        return ""
    return "\n".join([f": {heading}".rstrip(), *lines, *filter(None, [changed])])


def _explanation(lock: Lock) -> tuple[str, list[str]]:
    """Return the torch that a lock got and why, and lines on its needs and departures from the manifest."""
    torch, heading, lines = lock.torch, "no torch is asked for", []
    if torch:
        heading = (
            f"torch {torch_label(torch, lock.target)} from {torch_source(torch)}: {worded(torch.reason)}"
        )
    if torch and torch.held_back:
        lines.append(f"  held back: {worded(torch.held_back)}")
    if needs := lock.needs.describe():
        lines.append(f"  needs: {needs}")
    notes = [each for each in lock.notes if each.code != "yanked"]  # those are warnings
    return heading, lines + [f"  note: {sentence}" for sentence in worded_all(notes)]


def _brief_changes(old: Lock, new: Lock) -> str:
    """Return a table of the user's own packages and the few others that moved, and count the rest."""
    own = {*old.direct_keys, *new.direct_keys, "conda:python", *(p.key for p in new.family().values())}
    found = changes(old, new)
    listed = [change for change in found if f"{change.manager}:{change.name}" in own]
    moved = [change for change in found if change.change == "changed" and change not in listed]
    if len(moved) <= _FEW:
        listed += moved
    lines = [changes_table(listed, "  ")] if listed else []
    if others := Counter(change.change for change in found if change not in listed):
        counts = ", ".join(f"{count} {kind}" for kind, count in sorted(others.items()))
        lines.append(f"  other packages: {counts}")
    return "\n".join(lines)


def package_json(lock: Lock, package: Package) -> dict[str, object]:
    facts = {"direct": package.key in lock.direct_keys, "groups": groups_of(lock, package)}
    return {key: getattr(package, key) for key in ("name", "version", "manager", "url", "sha256")} | facts


def torch_label(torch: Torch, target: Target) -> str:
    """Return torch's version, with its variant if the version does not show it and there is a choice."""
    if "+" in torch.version or target.system == "osx":
        return torch.version
    return f"{torch.version} ({torch.variant})"


def torch_source(torch: Torch) -> str:
    return torch.index or _SOURCES.get(torch.source, torch.source)


def torch_json(torch: Torch | None) -> dict[str, object] | None:
    if not torch:
        return None
    return vars(torch) | {
        "reason": worded(torch.reason),
        "held_back": torch.held_back and worded(torch.held_back),
    }


def shown_version(manager: str, version: str | None) -> str:
    """Return a version for printing. A local folder, which has none, gets a dash."""
    if manager == "pip" and version == NO_VERSION:
        return "-"
    return version or ""


def change_rows(changed: Sequence[Change]) -> list[list[str]]:
    return [
        [c.name, c.manager, c.change, shown_version(c.manager, c.old), shown_version(c.manager, c.new)]
        for c in changed
    ]


def changes_table(changed: Sequence[Change], indent: str = "") -> str:
    return output.table(change_rows(changed), CHANGE_COLUMNS, indent)


def warnings_of(lock: Lock) -> list[str]:
    """Return the advisories on the lock's torch, and the warnings of yanked and delisted releases."""
    yanked = worded_all(each for each in lock.notes if each.code == "yanked")
    advisories = advisories_for(lock.torch.version, lock.target) if lock.torch else []
    return [*map(str, advisories), *yanked, *filter(None, [delisting_warning(lock)])]


def lock_status_json(project: Project, target: Target, status: str) -> dict[str, str]:
    """Return the JSON fields that name a target's lock, and give its status."""
    return {"target": target.name, "path": project.shown_lock_path(target.name), "status": status}


def show_check(project: Project, states: Sequence[LockState], as_json: bool) -> int:
    """Print the result of `lock --check`, and return the exit code."""
    if as_json:
        output.out_json(
            {
                "targets": [
                    {**lock_status_json(project, s.target, s.status), "reasons": s.reasons} for s in states
                ]
            }
        )
    for state in states:
        if not as_json:
            status = output.style(state.status, "green" if state.status == "fresh" else "red")
            output.out("\n  ".join([f"{state.target.name}: {status}", *state.reasons]))
        if state.lock and (warning := delisting_warning(state.lock)):
            progress.warn(warning)
    bad = [state.target.name for state in states if state.status != "fresh"]
    if not bad:
        return 0
    are_all_of_several = len(states) > 1 and len(bad) == len(states)
    flags = "" if are_all_of_several else "".join(f" --target {name}" for name in bad)
    hints = [state.error.hint for state in states if state.error]
    hint = hints[0] if hints else f"Run {advice.command(f'lock{flags}')}."
    output.show_error(EnvkitError(f"the lock does not fit the manifest for {', '.join(bad)}", hint=hint))
    return 1
