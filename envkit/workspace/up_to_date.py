"""The one answer to "is there nothing for `create` to do?". Cheap to import."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from envkit import progress
from envkit.errors import EXIT_NOT_PROVED, EnvkitError
from envkit.install.layout import INSTALLED_LOCK
from envkit.proof.history import Imports, LastProof, ProofKey, covering_proof, is_still_absent
from envkit.workspace.drift import package_drift
from envkit.workspace.freshness import Freshness, content_of
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project

if TYPE_CHECKING:
    from envkit.lock.model import Lock


def proof_of(generation: Generation, scripts: Iterable[Path], imports: Imports) -> LastProof | None:
    """The proof that covers it on this host, on its target's device, with these scripts as they are now."""
    return covering_proof(generation.state_dir, ProofKey.here(generation.digest, scripts, imports=imports))


def is_proved(generation: Generation, scripts: Iterable[Path], imports: Imports) -> bool:
    proof = proof_of(generation, scripts, imports)
    return bool(proof and proof.is_final)


def is_known(project: Project, freshness: Freshness, name: str, verify: bool) -> bool:
    """Whether the bytes of the manifest and the lock show it, with neither parsed. False is "not known"."""
    generation = project.home.current(name)
    return (
        generation is not None
        and freshness.is_fresh(name)
        and not generation.has_moved(project.root)
        and content_of(generation.prefix / INSTALLED_LOCK) == freshness.lock_bytes(name)
        and (not verify or is_proved(generation, freshness.verify_scripts(), freshness.imports()))
        and not package_drift(generation.prefix)
    )


def generation_for(project: Project, lock: "Lock") -> Generation | None:
    """The current generation, if it is what installing this lock would give. Refuses one that has drifted."""
    generation = project.home.current(lock.target.name)
    if not generation or generation.digest != lock.digest or generation.has_moved(project.root):
        return None
    if not generation.readable_lock:
        progress.warn(f"{generation.prefix / INSTALLED_LOCK} is damaged, so {generation.target} is rebuilt")
        return None
    if not generation.lock.same(lock):
        return None
    from envkit.install import entry_points

    if changes := package_drift(generation.prefix):
        raise EnvkitError(
            f"{generation.target} has drifted from its lock",
            "\n".join(map(str, changes)),
            f"Run {project.command(f'create --repair --target {generation.target}')}. "
            f"To keep a package, add it to {project.path.name} first.",
        )
    return None if entry_points.outdated(generation.prefix, lock, project.root) else generation


def exit_code_without_proving(project: Project, generation: Generation, verify: bool) -> int | None:
    """None when a proof is due."""
    if not verify:
        return 0
    proof = proof_of(generation, project.manifest.verify_scripts, Imports.of(project.manifest))
    if proof and proof.is_final:
        return 0
    if proof and is_still_absent(proof.outcome, generation.lock.target.accelerator):
        return EXIT_NOT_PROVED
    return None
