"""The `envkit status` command."""

import sys
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.render.mismatch import cause_in_words, details_in_brackets
from envkit.commands.status import TargetStatus, statuses
from envkit.errors import EnvkitError
from envkit.secrets import hide_secrets
from envkit.workspace.mismatch import Cause
from envkit.workspace.project import Project

_ENVIRONMENTS = {"absent": "not installed", "current": "installed", "behind": "out of date", "moved": "moved"}
_HEADER = ("target", "lock", "torch", "environment", "drift")
_MOST_LINES = 20
# The lock's reasons and the list of drifts already say these in full.
_LISTED_CAUSES = (
    Cause.MANIFEST_CHANGED,
    Cause.LOCAL_CHANGED,
    Cause.BAD_LOCK,
    Cause.BAD_INSTALLED_LOCK,
    Cause.DRIFT,
)


@click.command()
@options.targets
@click.option("--deep", is_flag=True, help="Also hash every installed file, and look for stray ones.")
@options.file
@options.as_json
def command(targets: tuple[str, ...], deep: bool, file: Path | None, as_json: bool) -> None:
    """Show each target's lock, environment, last proof and drift.

    Exits 1 when a lock is stale or damaged, or an environment is not what its lock says.
    """
    project = Project.find(file)
    found = statuses(project, targets, deep)
    tasks = {name: hide_secrets(task) for name, task in project.manifest.tasks.items()}
    if as_json:
        answer = {"targets": [_to_json(status) for status in found], "tasks": tasks}
        output.out_json(answer, _failure(project, found))
    elif not found:
        output.out(f"No target is declared, locked or installed. {project.command('create')} picks one.")
    else:
        output.out(output.table(list(map(_row, found)), _HEADER))
        for status in found:
            _show_details(project, status)
    if tasks and not as_json:
        output.out(f"\nTasks for {project.command('run')}: {', '.join(tasks)}")
    sys.exit(0 if all(status.is_healthy for status in found) else 1)


def _row(status: TargetStatus) -> list[str]:
    lock = output.style(status.lock, "red") if status.lock in ("stale", "damaged") else status.lock
    without = f", without {', '.join(status.left_out)}" if status.left_out else ""
    drift = "none" if status.prefix else ""
    if status.drifts:
        drift = output.style(f"{len(status.drifts)} changed", "red")
    return [status.target, lock, status.torch or "-", _ENVIRONMENTS[status.environment] + without, drift]


def _show_details(project: Project, status: TargetStatus) -> None:
    """Print the target's last proof, its faults and the next step, if there is any of them."""
    lines = _faults(project, status)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more; --json lists them all"]
    if status.prefix:
        lines.append(_proof_in_words(status))
    if not status.is_healthy:
        lines.append(f"next: {_remedy(project, status)}")
    if lines:
        output.out("\n  ".join([f"\n{status.target}:", *lines]))


def _proof_in_words(status: TargetStatus) -> str:
    if not status.proof:
        return "No proof has run."
    limit = ""
    if status.drifts:
        limit = ", before it drifted"
    elif not status.proof_applies:
        limit = ", not for this host, device and checks"
    return f"Last proof ({status.proof.when}{limit}): {status.proof.summary}"


def _faults(project: Project, status: TargetStatus) -> list[str]:
    lines, mismatch = [*status.reasons, *map(str, status.drifts)], status.mismatch
    if mismatch and not (mismatch.cause in _LISTED_CAUSES and lines):
        lines.insert(
            0, cause_in_words(project, status.target, mismatch.cause) + details_in_brackets(mismatch)
        )
    return lines


def _remedy(project: Project, status: TargetStatus) -> str:
    if status.mismatch and status.mismatch.cause == Cause.UNDECLARED:
        return project.command("create")
    if status.lock == "damaged":
        words = "lock --repair"
    elif status.drifts:
        words = "create --repair"
    else:
        words = "create" if status.prefix else "lock"
    return project.command(f"{words} --target {status.target}")


def _failure(project: Project, found: list[TargetStatus]) -> EnvkitError | None:
    """Return the `error` of the JSON answer, or None if every target is healthy."""
    bad = [status for status in found if not status.is_healthy]
    if not bad:
        return None
    return EnvkitError(
        f"the manifest, the lock and the environment disagree for {', '.join(s.target for s in bad)}",
        "\n".join(line for status in bad for line in _faults(project, status)),
        f"Run {' and '.join(_remedy(project, status) for status in bad)}.",
    )


def _to_json(status: TargetStatus) -> dict[str, object]:
    return {
        "target": status.target,
        "lock": status.lock,
        "reasons": status.reasons,
        "environment": status.environment,
        "left_out": status.left_out,
        "prefix": status.prefix and str(status.prefix),
        "torch": status.torch,
        "proof": status.proof and status.proof._asdict(),
        "proof_applies": status.proof_applies,
        "drift": [drift._asdict() for drift in status.drifts],
    }
