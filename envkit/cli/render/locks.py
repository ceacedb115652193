"""Show a lock, and whether locks fit the manifest."""

from collections.abc import Sequence

from envkit import progress
from envkit.cli import output
from envkit.cli.render.notes import worded, worded_all
from envkit.errors import EnvkitError
from envkit.lock.diff import Change, changes
from envkit.lock.model import Lock, Torch
from envkit.lock.nightly import delisting_warning
from envkit.targets.advisories import advisories_for
from envkit.targets.target import Target
from envkit.workspace.locks import LockState
from envkit.workspace.project import Project

CHANGE_COLUMNS = ("package", "from", "change", "old", "new")
_SOURCES = {"pypi": "PyPI", "url": "its own URL"}


def show_lock(old: Lock | None, new: Lock) -> None:
    """To stderr: the torch that a lock got and why, every departure from the manifest, and what changed."""
    name = output.style(new.target.name, bold=True)
    if torch := new.torch:
        label = torch_label(torch, new.target)
        output.err(f"{name}: torch {label} from {torch_source(torch)}: {worded(torch.reason)}")
        if torch.held_back:
            output.err(f"  held back: {worded(torch.held_back)}")
    else:
        output.err(f"{name}: no torch is asked for")
    if needs := new.needs.describe():
        output.err(f"  needs: {needs}")
    for sentence in worded_all(new.notes):
        output.err(f"  note: {sentence}")
    if old and (changed := changes(old, new)):
        output.err(changes_table(changed, indent="  "))
    for warning in warnings_of(new):
        progress.warn(warning)


def torch_label(torch: Torch, target: Target) -> str:
    return (
        torch.version
        if "+" in torch.version or target.system == "osx"
        else f"{torch.version} ({torch.variant})"
    )


def torch_source(torch: Torch) -> str:
    return torch.index or _SOURCES.get(torch.source, torch.source)


def torch_json(torch: Torch | None) -> dict[str, object] | None:
    if not torch:
        return None
    return vars(torch) | {
        "reason": worded(torch.reason),
        "held_back": torch.held_back and worded(torch.held_back),
    }


def change_rows(changed: Sequence[Change]) -> list[list[str]]:
    return [[c.name, c.manager, c.change, c.old or "", c.new or ""] for c in changed]


def changes_table(changed: Sequence[Change], indent: str = "") -> str:
    return output.table(change_rows(changed), CHANGE_COLUMNS, indent)


def warnings_of(lock: Lock) -> list[str]:
    advisories = advisories_for(lock.torch.version, lock.target) if lock.torch else []
    return [*advisories, *filter(None, [delisting_warning(lock)])]


def identity(project: Project, target: Target, status: str) -> dict[str, str]:
    return {"target": target.name, "path": project.shown_lock_path(target.name), "status": status}


def show_check(project: Project, states: Sequence[LockState], as_json: bool) -> int:
    """Returns the exit code."""
    if as_json:
        output.out_json(
            {"targets": [{**identity(project, s.target, s.status), "reasons": s.reasons} for s in states]}
        )
    for state in states:
        if not as_json:
            status = output.style(state.status, "green" if state.status == "fresh" else "red")
            output.out("\n  ".join([f"{state.target.name}: {status}", *state.reasons]))
        if state.lock and (warning := delisting_warning(state.lock)):
            progress.warn(warning)
    if not (bad := [state.target.name for state in states if state.status != "fresh"]):
        return 0
    flags = "" if len(bad) == len(states) > 1 else "".join(f" --target {name}" for name in bad)
    hint = next((state.error.hint for state in states if state.error), f"Run `envkit lock{flags}`.")
    output.show_error(EnvkitError(f"the lock does not fit the manifest for {', '.join(bad)}", hint=hint))
    return 1
