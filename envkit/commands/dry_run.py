"""`create --dry-run`: work out what would be chosen and why, with no network and no writing."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from envkit.lock.foreign import read_any_lock
from envkit.lock.model import Lock, Options
from envkit.resolve.torch.preview import preview
from envkit.targets import host
from envkit.targets.miniforge import installer_for
from envkit.workspace import target_choice
from envkit.workspace.labels import MANIFEST_NAMES
from envkit.workspace.locks import is_current
from envkit.workspace.project import Project


@dataclass(frozen=True)
class DryRun:
    lock: Lock
    """Without packages, unless it is the one on disk."""
    is_locked: bool
    basis: str
    target_reason: str


def plan_for(project: Project, given: str | None, options: Options) -> DryRun:
    """Return the plan from the target's lock if that is current, and otherwise from the bundled data."""
    if not project.path.exists():
        name, text = target_choice.starter(project, given)
        with tempfile.TemporaryDirectory(prefix="envkit-") as folder:
            starter = Path(folder, MANIFEST_NAMES[0])
            starter.write_text(text, "utf-8")
            lock = plan_for(Project(starter), name, options).lock
        reason = "you named it" if project.named_target(given) else "derived from this machine's hardware"
        return DryRun(
            lock,
            False,
            f"bundled data, for the starter {project.path.name} that `create` would write",
            reason,
        )
    if target := target_choice.remembered_target(project, given):
        reason = "you named it" if target_choice.is_named(given) else "the one last installed here"
    else:
        target, reason = target_choice.best_target(project, host.probe())
    old = project.lock(target.name)
    if old and is_current(project, target, old, options):
        return DryRun(old, True, project.lock_path(target.name).relative_to(project.root).as_posix(), reason)
    expected = preview(project.request(target), options)
    variables = target.variables | project.request(target).variables
    lock = Lock(
        target,
        (),
        torch=expected.torch,
        needs=expected.needs,
        miniforge=installer_for(target),
        variables=variables,
        notes=expected.notes,
    )
    basis = (
        f"bundled data, since the lock is {'stale' if old else 'not written yet'}; the indexes may have newer"
    )
    return DryRun(lock, False, basis, reason)


def plan_of_lockfile(path: Path) -> DryRun:
    return DryRun(read_any_lock(path, host.host_platform()), True, str(path), "the lock's own")
