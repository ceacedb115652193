"""envkit status"""

import sys
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.commands.status import Status, statuses
from envkit.errors import EnvkitError
from envkit.workspace.project import Project

_ENVIRONMENTS = {
    "absent": "not installed",
    "current": "installed",
    "behind": "installed from an older lock",
    "moved": "installed before the project moved",
}
_HEADER = ("target", "lock", "torch", "environment", "drift", "last proof")
_MOST_LINES = 20


@click.command()
@options.targets
@click.option("--deep", is_flag=True, help="Also hash every installed file.")
@options.file
@options.as_json
@options.common
def command(targets: tuple[str, ...], deep: bool, file: Path | None, as_json: bool) -> None:
    """Show each target's lock, environment, last proof and drift.

    Exits 1 when a lock is stale or damaged, or an environment is not what its lock says.
    """
    project = Project.find(file)
    found, tasks = statuses(project, targets, deep), project.manifest.tasks
    if as_json:
        output.out_json(
            {"targets": [_to_json(status) for status in found], "tasks": tasks}, _failure(project, found)
        )
    elif not found:
        output.out(f"No target is declared, locked or installed. {project.command('create')} picks one.")
    else:
        output.out(output.table(list(map(_row, found)), _HEADER))
        for status in found:
            _show_faults(project, status)
    if tasks and not as_json:
        output.out(f"\nTasks for {project.command('run')}: {', '.join(tasks)}")
    sys.exit(0 if all(status.is_sound for status in found) else 1)


def _row(status: Status) -> list[str]:
    lock = output.style(status.lock, "red") if status.lock in ("stale", "damaged") else status.lock
    drift = output.style(f"{len(status.drifts)} changed", "red") if status.drifts else "none"
    proof = f"{status.proof.summary} ({status.proof.when})" if status.proof else "none"
    if status.proof and not status.proof_applies:
        proof += ", but not for this host, device and checks"
    installed = [drift, proof] if status.prefix else ["", ""]
    without = f", without {', '.join(status.left_out)}" if status.left_out else ""
    return [status.target, lock, status.torch or "", _ENVIRONMENTS[status.environment] + without, *installed]


def _show_faults(project: Project, status: Status) -> None:
    if status.is_sound:
        return
    lines = [*status.reasons, *map(str, status.drifts)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more; --json lists them all"]
    lines.append(f"next: {_remedy(project, status)}")
    output.out("\n  ".join([f"\n{status.target}:", *lines]))


def _remedy(project: Project, status: Status) -> str:
    if status.lock == "damaged":
        remedy = "lock --repair"
    else:
        remedy = "create --repair" if status.drifts else "create" if status.prefix else "lock"
    return project.command(f"{remedy} --target {status.target}")


def _failure(project: Project, found: list[Status]) -> EnvkitError | None:
    if not (bad := [status for status in found if not status.is_sound]):
        return None
    return EnvkitError(
        f"the manifest, the lock and the environment disagree for {', '.join(s.target for s in bad)}",
        "\n".join(str(line) for status in bad for line in (*status.reasons, *status.drifts)),
        f"Run {' and '.join(_remedy(project, status) for status in bad)}.",
    )


def _to_json(status: Status) -> dict[str, object]:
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
