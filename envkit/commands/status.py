"""How each target stands: its lock against the manifest, and its environment against the lock."""

from dataclasses import dataclass
from pathlib import Path

from envkit.proof.history import LastProof, last_proof
from envkit.targets.target import built_in, canonical_name
from envkit.workspace import drift, locks, up_to_date
from envkit.workspace.project import Project


@dataclass(frozen=True)
class Status:
    target: str
    lock: str
    """fresh, stale, missing, damaged, or external: given to `create`, and not the manifest's."""
    reasons: tuple[str, ...]
    environment: str
    """absent, current, behind (its lock has changed since) or moved."""
    prefix: Path | None = None
    torch: str | None = None
    proof: LastProof | None = None
    proof_applies: bool = False
    """False for a proof from another host, on another device or of other checks."""
    drifts: tuple[drift.Drift, ...] = ()

    @property
    def is_sound(self) -> bool:
        return (
            self.lock not in ("stale", "damaged")
            and self.environment in ("absent", "current")
            and not self.drifts
        )


def statuses(project: Project, names: tuple[str, ...], deep: bool) -> list[Status]:
    installed = project.home.installed_names()
    chosen = [canonical_name(name) for name in names] or [*(t.name for t in project.targets()), *installed]
    return [_status(project, name, deep) for name in dict.fromkeys(chosen)]


def _status(project: Project, name: str, deep: bool) -> Status:
    generation = project.home.current(name)
    is_known = project.path.exists() and (name in project.declared or built_in(name))
    state = locks.check(project, project.target(name)) if is_known or not generation else None
    lock, reasons, locked = (state.status, state.reasons, state.lock) if state else ("external", (), None)
    shown = generation.lock if generation else locked
    torch = shown.torch.version if shown and shown.torch else None
    if not generation:
        return Status(name, lock, reasons, "absent", torch=torch)
    if generation.has_moved(project.root):
        environment = "moved"
    else:
        environment = "behind" if locked and not locked.same(generation.lock) else "current"
    prefix = generation.prefix
    drifts = drift.package_drift(prefix) + (drift.file_drift(prefix) if deep else [])
    covering = up_to_date.proof_of(generation, project.manifest.verify_scripts)
    proof = covering or last_proof(generation.state_dir, generation.digest)
    return Status(name, lock, reasons, environment, prefix, torch, proof, bool(covering), tuple(drifts))
