"""Show locks, and the outcome of locking or checking them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict

import click

from envkit import progress
from envkit.cli import options, output
from envkit.commands.lock import Outcome
from envkit.errors import EnvkitError, InputError
from envkit.lock.model import Lock
from envkit.lock.nightly import delisting_warning
from envkit.workspace.project import LOCK_SUFFIX, Project

_SOURCES = {"pypi": "PyPI", "conda-forge": "conda-forge", "url": "its own URL"}


def show_relocking(project: Project, arriving: Iterable[Outcome], alone: bool, as_json: bool) -> int:
    """Each outcome as it arrives, then a summary. Returns the exit code."""
    outcomes = []
    for outcome in arriving:
        outcomes.append(outcome)
        _show_outcome(outcome, alone)
    alignment = _show_alignment(project, outcomes)
    if as_json:
        output.out_json({"targets": [_to_json(outcome) for outcome in outcomes], "alignment": alignment})
    else:
        output.out(output.table([_summary(outcome) for outcome in outcomes]))
    return max((_explained(o.error).exit_code for o in outcomes if o.error), default=0)


def show_lock(old: Lock | None, new: Lock) -> None:
    """To stderr: the torch that a lock got and why, every departure from the manifest, and what changed."""
    from envkit.cli.packages.diff import changes_table
    from envkit.lock.diff import changes

    name = output.style(new.target.name, bold=True)
    if torch := new.torch:
        variant = f" ({torch.variant})" if "+" not in torch.version and new.target.system != "osx" else ""
        source = torch.index or _SOURCES.get(torch.source, torch.source)
        output.err(f"{name}: torch {torch.version}{variant} from {source}: {torch.reason}")
        if torch.held_back:
            output.err(f"  held back: {torch.held_back}")
    else:
        output.err(f"{name}: no torch is asked for")
    if needs := new.needs.describe():
        output.err(f"  needs: {needs}")
    for note in new.notes:
        output.err(f"  note: {note}")
    if old and (changed := changes(old, new)):
        output.err(changes_table(changed, indent="  "))
    for warning in _warnings(new):
        progress.warn(warning)


def _warnings(lock: Lock) -> list[str]:
    from envkit.targets.advisories import advisories_for

    advisories = advisories_for(lock.torch.version, lock.target) if lock.torch else []
    return [*advisories, *filter(None, [delisting_warning(lock)])]


def _explained(error: Exception) -> EnvkitError:
    from envkit.cli.main import explain

    return explain(error)


def _show_outcome(outcome: Outcome, alone: bool) -> None:
    if outcome.error:
        if click.get_current_context().meta.get(options.VERBOSE):
            import traceback

            output.err("".join(traceback.format_exception(outcome.error)))
        if not alone:
            output.err(f"{output.style(outcome.target.name, bold=True)}: not locked")
        output.show_error(_explained(outcome.error))
    elif outcome.new:
        show_lock(outcome.old, outcome.new)


def _show_alignment(project: Project, outcomes: Sequence[Outcome]) -> dict[str, object] | None:
    from envkit.lock.alignment import misalignment

    locks = {outcome.target.name: outcome.new for outcome in outcomes}
    for target in project.targets():
        if target.name not in locks:
            with suppress(InputError):  # a damaged lock is for its own target to report
                locks[target.name] = project.lock(target.name)
    if not (found := misalignment(filter(None, locks.values()))):
        return None
    spread = "; ".join(f"{release} on {', '.join(names)}" for release, names in found.releases.items())
    remedy = (
        f"To align them, pin {found.pin} in {project.path.name}."
        if found.pin
        else "No release suits them all."
    )
    progress.warn(f"the targets end on different torch releases: {spread}. {remedy}")
    return asdict(found)


def show_check(outcomes: Sequence[Outcome], as_json: bool) -> int:
    """Returns the exit code."""
    if as_json:
        output.out_json({"targets": [_identity(o) | {"reasons": o.reasons} for o in outcomes]})
    for outcome in outcomes:
        if not as_json:
            status = output.style(outcome.status, "green" if outcome.status == "fresh" else "red")
            output.out("\n  ".join([f"{outcome.target.name}: {status}", *outcome.reasons]))
        if outcome.new and (warning := delisting_warning(outcome.new)):
            progress.warn(warning)
    if not (bad := [outcome for outcome in outcomes if outcome.status != "fresh"]):
        return 0
    damaged = next((_explained(outcome.error) for outcome in bad if outcome.error), None)
    words = "".join(f" --target {outcome.target.name}" for outcome in bad) * (
        len(bad) < len(outcomes) or len(bad) == 1
    )
    what = f"the lock does not fit the manifest for {', '.join(outcome.target.name for outcome in bad)}"
    output.show_error(EnvkitError(what, hint=damaged.hint if damaged else f"Run `envkit lock{words}`."))
    return 1


def _path(outcome: Outcome) -> str:
    return f"lockfiles/{outcome.target.name}{LOCK_SUFFIX}"


def _summary(outcome: Outcome) -> list[str]:
    lock = outcome.new
    torch = f"torch {lock.torch.version}" if lock and lock.torch else ""
    return [_path(outcome), outcome.status, torch, f"{len(lock.packages)} packages" if lock else ""]


def _identity(outcome: Outcome) -> dict[str, object]:
    return {"target": outcome.target.name, "path": _path(outcome), "status": outcome.status}


def _to_json(outcome: Outcome) -> dict[str, object]:
    from envkit.lock.diff import changes

    if outcome.error:
        error = _explained(outcome.error)
        return _identity(outcome) | {"error": {"what": error.what, "why": error.why, "next": error.hint}}
    lock = outcome.new
    assert lock
    return _identity(outcome) | {
        "digest": lock.digest,
        "packages": len(lock.packages),
        "python": lock.python,
        "torch": lock.torch and asdict(lock.torch),
        "needs": asdict(lock.needs),
        "notes": lock.notes,
        "warnings": _warnings(lock),
        "changes": [asdict(change) for change in changes(outcome.old, lock)],
    }
