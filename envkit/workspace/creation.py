"""Build an environment beside the one that works, prove it, and only then put it in its place."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from envkit import progress
from envkit.errors import EXIT_NOT_PROVED, EnvkitError, InputError
from envkit.files import remove_tree, staged
from envkit.install import drift
from envkit.lock.model import Lock
from envkit.proof.history import last_proof
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project

if TYPE_CHECKING:
    from envkit.proof.report import Report

_UNFINISHED = ".envkit-unfinished"


@dataclass(frozen=True)
class Order:
    verify: bool = True
    repair: bool = False
    through_conda_lock: bool = False
    prefix: Path | None = None
    """A folder to install into, in place of a generation."""
    show_lock: Callable[[Lock | None, Lock], None] = lambda old, new: None
    show_report: Callable[["Report"], None] = lambda report: None
    built: Mapping[str, Path] = field(default_factory=dict)
    """Wheels for packages that would be built from source."""


@dataclass(frozen=True)
class Outcome:
    lock: Lock
    prefix: Path
    installed: bool
    """False when it was there already."""
    exit_code: int = 0
    report: "Report | None" = None


def already_done(project: Project, lock: Lock, order: Order) -> Outcome | None:
    """The outcome when there is nothing to install or to prove."""
    generation = _matching(project, lock, order)
    if not generation:
        return None
    proof = last_proof(generation.state_dir, lock.digest)
    if not order.verify or (proof and proof.is_final):
        return Outcome(lock, generation.prefix, installed=False)
    if proof and proof.outcome == "device-absent":
        from envkit.targets.host import probe

        if not probe().gpus_for(lock.target.accelerator):
            return Outcome(lock, generation.prefix, installed=False, exit_code=EXIT_NOT_PROVED)
    return None


def create(project: Project, lock: Lock, order: Order, save_lock: bool) -> Outcome:
    """Only while `project.exclusive()` is held."""
    home, name = project.home, lock.target.name
    home.check_link(name)
    home.sweep()
    # The lock is written first and renamed last, so that a full disk stops this before the link moves.
    if generation := _matching(project, lock, order):
        outcome = already_done(project, lock, order) or _proved(project, lock, generation.prefix, order)
        with staged_lock(project, lock) if save_lock else nullcontext():
            home.switch(generation)
        return outcome
    _warn_of_what_is_left(project, lock)
    entry = home.new_entry()
    try:
        outcome = _build(project, lock, entry.resolve(), order)
        with staged_lock(project, lock) if save_lock else nullcontext():
            home.switch(Generation.finish(entry, lock, project.root))
    except BaseException:
        current = home.current(name)
        if not current or current.entry != entry:
            # A link to it stays for the next sweep: the installer's threads may yet write a file or two.
            remove_tree(entry.resolve())
        raise
    return outcome


def create_in(project: Project, lock: Lock, prefix: Path, order: Order) -> Outcome:
    """Install straight into a new or empty folder, and leave it as it was on failure."""
    from envkit.install.installer import empty

    prefix, existed = prefix.resolve(), prefix.exists()
    marker = prefix / _UNFINISHED
    if marker.exists():
        empty(prefix)
    if existed and (not prefix.is_dir() or any(prefix.iterdir())):
        why = "--prefix never writes over anything."
        raise InputError(f"{prefix} is not an empty folder", why, "Name a new folder, or empty this one.")
    prefix.mkdir(parents=True, exist_ok=True)
    marker.touch()
    try:
        outcome = _build(project, lock, prefix, order)
    except BaseException:
        empty(prefix)
        if not existed:
            prefix.rmdir()
        raise
    marker.unlink(missing_ok=True)
    return outcome


def staged_lock(project: Project, lock: Lock) -> AbstractContextManager[None]:
    from envkit.lock.writer import render

    return staged(project.lock_path(lock.target.name), render(lock))


def _matching(project: Project, lock: Lock, order: Order) -> Generation | None:
    """The current generation, if it is what this lock would give."""
    generation = project.home.current(lock.target.name)
    if (
        order.repair
        or not generation
        or generation.digest != lock.digest
        or generation.has_moved(project.root)
    ):
        return None
    if not generation.lock.same(lock):
        return None
    if changes := drift.package_drift(generation.prefix):
        raise EnvkitError(
            f"{generation.target} has drifted from its lock",
            "\n".join(map(str, changes)),
            f"Run `envkit create --repair --target {generation.target}`. "
            f"To keep a package, add it to {project.path.name} first.",
        )
    return generation


def _warn_of_what_is_left(project: Project, lock: Lock) -> None:
    if not (current := project.home.current(lock.target.name)):
        return
    if current.has_moved(project.root):
        progress.say(f"The project has moved from {current.project}, so {current.target} is rebuilt")
    if changes := drift.package_drift(current.prefix):
        progress.warn(f"changes made by hand stay behind in {current.prefix}: {', '.join(map(str, changes))}")


def _build(project: Project, lock: Lock, prefix: Path, order: Order) -> Outcome:
    from envkit.install.installer import install

    installation = install(
        lock,
        prefix,
        project.root,
        built=order.built,
        through_conda_lock=order.through_conda_lock,
        thorough=order.repair,
    )
    if not order.verify:
        return Outcome(lock, prefix, installed=True)
    outcome = _proved(project, lock, prefix, order, is_new=True)
    installation.keep_bytecode()
    return replace(outcome, installed=True)


def _proved(project: Project, lock: Lock, prefix: Path, order: Order, is_new: bool = False) -> Outcome:
    from envkit.install.runtime import runtime_of_prefix
    from envkit.proof.proof import prove

    report = prove(runtime_of_prefix(prefix, lock), scripts=project.manifest.verify_scripts)
    order.show_report(report)
    if report.exit_code in (0, EXIT_NOT_PROVED):
        return Outcome(lock, prefix, installed=False, exit_code=report.exit_code, report=report)
    name = lock.target.name
    if not is_new:
        raise EnvkitError(f"{name} failed its proof", report.summary, f"Run `envkit doctor --target {name}`.")
    kept = " The old environment and its lock are as they were." * bool(project.home.current(name))
    raise EnvkitError(
        f"the new {name} failed its proof, so it was discarded",
        f"{report.summary}{kept}",
        "Mend the cause above. To look inside, install it apart: `envkit create --no-verify --prefix DIR`.",
    )
