"""The `envkit rollback` command."""

from dataclasses import asdict
from pathlib import Path

import click

from envkit import progress
from envkit.cli import options, output
from envkit.cli.render.locks import changes_table
from envkit.cli.render.mismatch import report_mismatch
from envkit.commands.rollback import roll_back
from envkit.lock.diff import changes
from envkit.workspace import other_locks
from envkit.workspace.mismatch import Cause, Mismatch
from envkit.workspace.project import Project


@click.command()
@options.file
@options.target
@options.as_json
def command(file: Path | None, target: str | None, as_json: bool) -> None:
    """Go back to the previous environment and its lock, offline. A second rollback undoes the first."""
    project = Project.find(file)
    left, state, backup = roll_back(project, options.session(None, offline=True), target)
    restored, is_proved = state.generation.lock, state.is_proved
    name, changed = restored.target.name, changes(left, restored)
    uncovered = other_locks.changed_since(project, state.generation)
    if as_json:
        output.out_json(
            {
                "target": name,
                "lock_digest": restored.digest,
                "changes": list(map(asdict, changed)),
                "backup": backup and str(backup),
                "proved": is_proved,
                "not_covered": uncovered,
            }
        )
    else:
        output.out(f"{name} is back to its previous environment and lock")
        if changed:
            output.out(changes_table(changed, indent="  "))
    if not is_proved:
        output.err(
            f"No proof covers it on this host with the current checks. {project.command('verify')} makes one."
        )
    if uncovered:
        progress.warn(
            f"only {name} went back. The lock of {', '.join(uncovered)} has changed since then too, and "
            "stays as it is: restore it from git. If that was the change to undo, "
            f"{project.command('rollback')} brings {name} forward again."
        )
    if backup:
        output.err(f"The lock that it replaced was never installed here, and is kept as {backup}")
    is_stale = state.mismatch and state.mismatch.cause in (Cause.MANIFEST_CHANGED, Cause.BAD_MANIFEST)
    if is_stale and any(left.asked.get(part) != restored.asked.get(part) for part in ("conda", "pip")):
        create = project.command("create")
        output.err(f"Undo the change to {project.path.name} too, or the next {create} upgrades again.")
    elif state.mismatch and state.mismatch.cause != Cause.DRIFT:
        report_mismatch(project, name, state.mismatch)
    if state.package_drift:
        report_mismatch(project, name, Mismatch(Cause.DRIFT, tuple(map(str, state.package_drift))))
