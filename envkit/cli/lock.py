"""envkit lock"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from envkit import progress
from envkit.cli import options, output
from envkit.errors import EnvkitError, InputError
from envkit.lock.model import Lock, Options
from envkit.lock.nightly import delisting_warning
from envkit.project import relocking
from envkit.project.locking import Wishes
from envkit.project.project import LOCK_SUFFIX, Project
from envkit.project.relocking import Outcome

EVERYTHING = "*"
_SOURCES = {"pypi": "PyPI", "conda-forge": "conda-forge", "url": "its own URL"}


def _as_day(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    from datetime import date

    try:
        return None if text is None else date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise click.BadParameter(f"'{text}' is not a date. Write it as 2026-12-20.") from None


def solve_options(command: options.F) -> options.F:
    """The options that shape a solve, and are stored in the lock."""
    for option in (
        click.option(
            "--exclude-newer", metavar="DATE", callback=_as_day, help="Take nothing published after this day."
        ),
        click.option("--nightly", metavar="DATE", callback=_as_day, help="Take torch's nightly of this day."),
        click.option("--relax", is_flag=True, help="Loosen only the pins that cannot be met, and list each."),
    ):
        command = option(command)
    return command


@click.command()
@options.targets
@click.option("--check", is_flag=True, help="Only say whether each lock fits the manifest. Offline.")
@click.option(
    "--update",
    metavar="[NAME]",
    multiple=True,
    is_flag=False,
    flag_value=EVERYTHING,
    help="Move this package and what it forces; may be repeated. With no name, move everything.",
)
@click.option(
    "--repair", is_flag=True, help="Replace a damaged lock, keeping the installed environment's pins."
)
@solve_options
@options.file
@options.as_json
@options.common
def command(
    targets: tuple[str, ...],
    check: bool,
    update: tuple[str, ...],
    repair: bool,
    relax: bool,
    nightly: str | None,
    exclude_newer: str | None,
    file: Path | None,
    as_json: bool,
) -> None:
    """Write lockfiles/TARGET.conda-lock.yml for each target, keeping every pin that still fits."""
    wishes = Wishes(
        Options(relax, nightly, exclude_newer), frozenset(update) - {EVERYTHING}, EVERYTHING in update
    )
    if check and (repair or wishes != Wishes()):
        raise InputError(
            "--check changes nothing, so it takes no option that would", hint="Pass --check alone."
        )
    project = Project.find(file)
    chosen = relocking.chosen_targets(project, targets)
    if check:
        sys.exit(_check([relocking.check(project, target) for target in chosen], as_json))
    if nightly and not targets:
        chosen = [target for target in chosen if target.channel == "nightly"]
        if not chosen:
            raise InputError("--nightly needs a nightly target", hint="Name one, as --target m1-nightly.")
    outcomes = []
    with project.exclusive():
        for outcome in relocking.relock(project, chosen, wishes, repair):
            outcomes.append(outcome)
            _show_outcome(outcome, alone=len(chosen) == 1)
    alignment = _show_alignment(project, outcomes)
    if as_json:
        output.out_json({"targets": [_to_json(outcome) for outcome in outcomes], "alignment": alignment})
    else:
        output.out(output.table([_summary(outcome) for outcome in outcomes]))
    sys.exit(max((_explained(o.error).exit_code for o in outcomes if o.error), default=0))


def show_lock(old: Lock | None, new: Lock) -> None:
    """To stderr: the torch that a lock got and why, every departure from the manifest, and what changed."""
    from envkit.cli.diff import changes_table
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
    from envkit.project.alignment import misalignment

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


def _check(outcomes: Sequence[Outcome], as_json: bool) -> int:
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
