"""`envkit status`: each target's lock against the manifest, and its environment against the lock."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from envkit.install.layout import INSTALLED_LOCK
from envkit.lock.model import Lock
from envkit.proof.history import LastProof, last_proof
from envkit.targets.target import canonical_name
from envkit.workspace import locks
from envkit.workspace.drift import Drift
from envkit.workspace.mismatch import Cause, Mismatch
from envkit.workspace.project import Project
from envkit.workspace.state import State

EnvironmentStatus = Literal["absent", "current", "behind", "moved"]


@dataclass(frozen=True)
class TargetStatus:
    target: str
    lock: Literal["fresh", "stale", "missing", "damaged", "external"]
    """An external lock is one of a target that the manifest does not know."""
    reasons: tuple[str, ...]
    """Why the lock is stale or damaged."""
    torch: str | None
    environment: EnvironmentStatus = "absent"
    mismatch: Mismatch | None = None
    prefix: Path | None = None
    proof: LastProof | None = None
    proof_applies: bool = False
    """False for a proof from another host, on another device or of other checks, and after drift."""
    drifts: tuple[Drift, ...] = ()
    left_out: tuple[str, ...] = ()

    @property
    def is_healthy(self) -> bool:
        return not self.mismatch and not self.drifts and self.lock not in ("stale", "damaged")


def statuses(project: Project, names: tuple[str, ...], deep: bool) -> list[TargetStatus]:
    """Return the status of the named targets, or of all that are declared, locked or installed."""
    named = [canonical_name(name) for name in names]
    every = named or [*(target.name for target in project.targets()), *project.home.installed_names()]
    in_use = named or [project.named_target(None) or ""]
    found = []
    for name in dict.fromkeys(every):
        state = State.of_target(project, name)
        found.append(_of_installed(state, deep, name in in_use) if state else _of_absent(project, name))
    return found


def _of_absent(project: Project, name: str) -> TargetStatus:
    state = locks.check(project, project.target(name))
    return TargetStatus(name, state.status, state.reasons, _torch_of(state.lock))


def _of_installed(state: State, deep: bool, is_in_use: bool) -> TargetStatus:
    generation, lock_state = state.generation, state.lock_state
    installed, drifts, mismatch = generation.readable_lock, state.drift(deep), state.mismatch
    if not installed:
        drifts.append(Drift(INSTALLED_LOCK.as_posix(), "damaged"))
    environment: EnvironmentStatus = "current"
    if state.has_moved:
        environment = "moved"
    elif installed and state.outdated_install:
        environment = "behind"
    if mismatch and mismatch.cause == Cause.UNDECLARED and not is_in_use:
        mismatch = state.outdated_install  # a target that was dropped from the manifest harms no other
    return TargetStatus(
        generation.target,
        lock_state.status if lock_state else "external",
        lock_state.reasons if lock_state else (),
        _torch_of(installed or (lock_state.lock if lock_state else None)),
        environment,
        mismatch,
        generation.prefix,
        proof=state.proof or last_proof(generation.state_dir, generation.digest),
        proof_applies=bool(state.proof) and not drifts,
        drifts=tuple(drifts),
        left_out=installed.left_out if installed else (),
    )


def _torch_of(lock: Lock | None) -> str | None:
    return lock.torch.version if lock and lock.torch else None
