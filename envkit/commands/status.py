"""How each target stands: its lock against the manifest, and its environment against the lock."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from envkit.install import entry_points
from envkit.install.layout import INSTALLED_LOCK
from envkit.lock.model import Lock
from envkit.proof.history import Imports, LastProof, last_proof
from envkit.targets.target import built_in, canonical_name
from envkit.workspace import drift, locks, up_to_date
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project

Environment = Literal["absent", "current", "behind", "moved"]


@dataclass(frozen=True)
class Status:
    target: str
    lock: Literal["fresh", "stale", "missing", "damaged", "external"]
    """An external lock was given to `create`, and is not the manifest's."""
    reasons: tuple[str, ...]
    environment: Environment = "absent"
    prefix: Path | None = None
    torch: str | None = None
    proof: LastProof | None = None
    proof_applies: bool = False
    """False for a proof from another host, on another device or of other checks."""
    drifts: tuple[drift.Drift, ...] = ()
    left_out: tuple[str, ...] = ()

    @property
    def is_sound(self) -> bool:
        is_in_step = self.environment in ("absent", "current") and not self.drifts
        return is_in_step and self.lock not in ("stale", "damaged")


def statuses(project: Project, names: tuple[str, ...], deep: bool) -> list[Status]:
    installed = project.home.installed_names()
    chosen = [canonical_name(name) for name in names] or [*(t.name for t in project.targets()), *installed]
    return [_status(project, name, deep) for name in dict.fromkeys(chosen)]


def _status(project: Project, name: str, deep: bool) -> Status:
    generation = project.home.current(name)
    is_known = project.path.exists() and (name in project.declared or built_in(name))
    state = locks.check(project, project.target(name)) if is_known or not generation else None
    locked = state.lock if state else None
    installed = generation.readable_lock if generation else None
    shown = installed or locked
    status = Status(
        name,
        state.status if state else "external",
        state.reasons if state else (),
        torch=shown.torch.version if shown and shown.torch else None,
    )
    if not generation:
        return status
    environment: Environment = "behind" if _is_behind(project, generation, locked) else "current"
    prefix = generation.prefix
    covering = up_to_date.proof_of(generation, project.manifest.verify_scripts, Imports.of(project.manifest))
    drifts = drift.package_drift(prefix) + (drift.file_drift(prefix) if deep else [])
    if not installed:
        drifts.append(drift.Drift(INSTALLED_LOCK.as_posix(), "damaged"))
    return replace(
        status,
        environment="moved" if generation.has_moved(project.root) else environment,
        prefix=prefix,
        proof=covering or last_proof(generation.state_dir, generation.digest),
        proof_applies=bool(covering),
        drifts=tuple(drifts),
        left_out=installed.left_out if installed else (),
    )


def _is_behind(project: Project, generation: Generation, locked: Lock | None) -> bool:
    if not (installed := generation.readable_lock):
        return locked is not None and locked.digest != generation.digest
    if locked and not locked.without(installed.left_out).same(installed):
        return True
    return bool(entry_points.outdated(generation.prefix, installed, project.root))
