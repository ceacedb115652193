"""Show how locking went."""

import traceback
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from packaging.utils import canonicalize_name

from envkit import advice, progress
from envkit.cli import options, output
from envkit.cli.main import explain
from envkit.cli.render.locks import lock_status_json, show_lock, torch_json, warnings_of
from envkit.cli.render.notes import worded, worded_all
from envkit.commands.lock import LockOutcome
from envkit.lock.alignment import Misalignment, misalignment
from envkit.lock.diff import changes
from envkit.lock.differences import differences, ranges_asked
from envkit.lock.model import Lock
from envkit.manifest.cooldown import EXEMPT_KEY
from envkit.manifest.names import pypi_name
from envkit.targets.facts import FAMILY
from envkit.workspace.locks import readable
from envkit.workspace.project import Project


def show_locking(project: Project, arriving: Iterable[LockOutcome], alone: bool, as_json: bool) -> int:
    """Print each outcome as it arrives, then a summary, and return the exit code."""
    outcomes = []
    for outcome in arriving:
        outcomes.append(outcome)
        _show_outcome(outcome, alone)
    team = show_team(project, outcomes)
    if as_json:
        output.out_json({"targets": [outcome_json(project, outcome) for outcome in outcomes], **team})
    else:
        output.out(output.table([_summary(project, outcome) for outcome in outcomes]))
    return max((explain(outcome.error).exit_code for outcome in outcomes if outcome.error), default=0)


def show_team(project: Project, outcomes: Sequence[LockOutcome]) -> dict[str, object]:
    """Warn where the targets' versions differ, and return the differences for the JSON."""
    locks = readable(project, {outcome.target.name: outcome.new for outcome in outcomes})
    _warn_of_needless_exemptions(project, locks)
    return {"alignment": _show_alignment(project, locks), "differences": _show_differences(locks, outcomes)}


def _warn_of_needless_exemptions(project: Project, locks: Sequence[Lock]) -> None:
    """Warn of each exempt name that no lock has, once every target has a lock."""
    exempt = project.manifest.overrules.cooldown_exempt
    if not exempt or len(locks) < len(project.targets()):
        return
    names = {package.name for lock in locks for package in (*lock.packages, *lock.build_tools)}
    for name in sorted(set(exempt) - {*map(canonicalize_name, names), *map(pypi_name, names)}):
        progress.warn(f"{advice.key(EXEMPT_KEY)} lists {name}, which no lock has")


def _show_outcome(outcome: LockOutcome, alone: bool) -> None:
    name = output.style(outcome.target.name, bold=True)
    if options.is_given(options.VERBOSE):
        for number, step in enumerate(outcome.record, 2):
            end = "" if step.is_kept else " (a dead end)"
            output.err(f"{name}, round {number}: {'; '.join(map(worded, step.reasons))}{end}")
        if outcome.error:
            output.err("".join(traceback.format_exception(outcome.error)))
    if outcome.error:
        if not alone:
            output.err(f"{name}: not locked")
        output.show_error(explain(outcome.error))
    elif outcome.new:
        show_lock(outcome.old, outcome.new)


def _show_differences(locks: Sequence[Lock], outcomes: Sequence[LockOutcome]) -> list[dict[str, str]]:
    """Warn of each package that a newly locked target has at a lower version than the others.

    If the manifest gives it another range there, the user asked for that, and only the JSON has it.
    """
    found = differences(locks, {o.target.name: o.old for o in outcomes if o.status == "written"})
    for each in found:
        if each.cause.code != "own-line":
            progress.warn(
                f"{each.target} has {each.name} {each.version}, not {each.highest}: {worded(each.cause)}"
            )
    return [vars(each) | {"cause": worded(each.cause)} for each in found]


def _show_alignment(project: Project, locks: Sequence[Lock]) -> dict[str, object] | None:
    """Warn if targets that ask for the same torch have different releases. Return all that differ."""
    asking_alike: dict[frozenset[str], list[Lock]] = {}
    for lock in locks:
        asking_alike.setdefault(ranges_asked(lock, *FAMILY, "pytorch"), []).append(lock)
    for unasked in filter(None, map(misalignment, asking_alike.values())):
        _warn_of_misalignment(project, unasked)
    found = misalignment(locks)
    return asdict(found) if found else None


def _warn_of_misalignment(project: Project, found: Misalignment) -> None:
    spread = "; ".join(f"{release} on {', '.join(names)}" for release, names in found.releases.items())
    remedy = (
        f"To align them, pin {found.pin} in {project.path.name}."
        if found.pin
        else "No release suits them all."
    )
    progress.warn(f"the targets end on different torch releases: {spread}. {remedy}")


def _summary(project: Project, outcome: LockOutcome) -> list[str]:
    lock, path = outcome.new, project.shown_lock_path(outcome.target.name)
    torch = f"torch {lock.torch.version}" if lock and lock.torch else ""
    return [path, outcome.status, torch, f"{len(lock.packages)} packages" if lock else ""]


def outcome_json(project: Project, outcome: LockOutcome) -> dict[str, object]:
    found, lock = lock_status_json(project, outcome.target, outcome.status), outcome.new
    if outcome.error:
        return {**found, "error": output.error_json(explain(outcome.error))}
    assert lock
    return {
        **found,
        "digest": lock.digest,
        "packages": len(lock.packages),
        "python": lock.python,
        "torch": torch_json(lock.torch),
        "needs": asdict(lock.needs),
        "notes": worded_all(lock.notes),
        "warnings": warnings_of(lock),
        "changes": [asdict(change) for change in changes(outcome.old, lock)],
    }
