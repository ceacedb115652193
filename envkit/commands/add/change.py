"""Lock every target of an edited manifest and update the installed environment, all or nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from envkit.commands import create as creating
from envkit.commands.lock import Outcome, lock_targets
from envkit.errors import EnvkitError, NoSolutionError, UnfitMachineError
from envkit.lock.model import Lock, Options
from envkit.net.session import Session
from envkit.targets import host
from envkit.targets.target import Target
from envkit.workspace import target_choice
from envkit.workspace.edited import EditedProject
from envkit.workspace.project import Project


@dataclass(frozen=True)
class Changed:
    locks: Sequence[Outcome]
    environment: creating.Outcome | None
    """None where none was installed before, or none was to be."""


def targets_of(project: Project) -> list[Target]:
    """A project that has none yet gets the one that `create` would choose."""
    return project.targets() or [target_choice.best_target(project, host.probe())[0]]


def apply(
    project: EditedProject,
    session: Session,
    targets: Sequence[Target],
    how: creating.InstallOptions | None,
    show_locks: Callable[[Sequence[Outcome]], None],
    show: creating.Display,
    relax: bool = False,
) -> Changed:
    """With no `how`, the environment is left as it is."""
    try:
        outcomes = _locked(project, session, targets, Options(relax))
        show_locks(outcomes)
        project.new_locks = [each.new for each in outcomes if each.new and each.status == "written"]
        lock, environment = _to_install(project, outcomes), None
        if lock and how:
            environment = creating.create(project, session, creating.GivenLock(lock), how, show)
        project.save()
    except EnvkitError as error:
        what, why = map(project.as_saved, (error.what, error.why))
        why = f"{why}\n{project.path.name}, the locks and the environment are as they were."
        hint = f"{error.hint}\nWith --no-install, only the manifest and the locks change."
        raise error.reworded(
            what=what, why=why.strip(), hint=hint if isinstance(error, UnfitMachineError) else None
        ) from error
    return Changed(outcomes, environment)


def _locked(project: Project, session: Session, targets: Sequence[Target], given: Options) -> list[Outcome]:
    outcomes = list(lock_targets(project, session, targets, given, write=False))
    for error in filter(None, (each.error for each in outcomes)):
        if not isinstance(error, NoSolutionError):
            raise error
        if not (solved := [each.target.name for each in outcomes if each.status == "written"]):
            raise error
        hint = f"It locks for {', '.join(solved)}: limit it with --target, or a selector as 'NAME # [cuda]'."
        raise error.reworded(hint=f"{error.hint}\n{hint}".strip())
    return outcomes


def _to_install(project: Project, outcomes: Sequence[Outcome]) -> Lock | None:
    """Of the target that `run` uses, if that is installed."""
    name = project.named_target(None)
    lock = next((each.new for each in outcomes if each.target.name == name), None)
    return lock if name and project.installed_lock(name) else None
