"""Lock every target of an edited manifest and update the installed environment, all or nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from envkit.commands.create import (
    Created,
    CreateDisplay,
    FailedProofError,
    InstallOptions,
    after_commit,
    install_and_prove,
)
from envkit.commands.lock import LockOutcome, lock_targets
from envkit.errors import EnvkitError, NoSolutionError, UnfitMachineError
from envkit.lock.model import Lock, Options
from envkit.net.session import Session
from envkit.targets import host
from envkit.targets.target import Target
from envkit.workspace import target_choice
from envkit.workspace.inspection import Inspection
from envkit.workspace.project import Project
from envkit.workspace.transaction import Transaction


@dataclass(frozen=True)
class Changed:
    locks: Sequence[LockOutcome]
    environment: Created | None
    """None where no environment was installed before, or with --no-install."""


def targets_of(project: Project) -> list[Target]:
    """Return the project's targets. A project that has none yet gets the one that `create` would choose."""
    return project.targets() or [target_choice.best_target(project, host.probe())[0]]


def apply(
    change: Transaction,
    session: Session,
    targets: Sequence[Target],
    how: InstallOptions | None,
    show_locks: Callable[[Sequence[LockOutcome]], None],
    show: CreateDisplay,
    relax: bool = False,
) -> Changed:
    """Lock, install, prove and commit the transaction's manifest. With no `how`, nothing is installed."""
    project, environment = change.project, None
    name = project.named_target(None)
    inspection = Inspection(project, name) if how and name else None
    try:
        outcomes = _locked(project, session, targets, Options(relax))
        show_locks(outcomes)
        change.locks += [each.new for each in outcomes if each.new and each.status == "written"]
        lock = _to_install(project, outcomes)
        if lock and how:
            environment = install_and_prove(change, session, lock, how, show, inspection)
        change.commit()
    except FailedProofError as error:
        hint = "Fix the cause above. To install it anyway and look inside, repeat this with --no-verify."
        raise error.reworded(why=f"{error.why} So is {project.path.name}.", hint=hint) from None
    except EnvkitError as error:
        why = f"{error.why}\n{project.path.name}, the locks and the environment are as they were."
        hint = error.hint
        if isinstance(error, UnfitMachineError):
            hint += "\nWith --no-install, only the manifest and the locks change."
        raise error.reworded(why=why.strip(), hint=hint) from error
    if environment:
        after_commit(project, environment.lock.target.name)
    return Changed(outcomes, environment)


def _locked(
    project: Project, session: Session, targets: Sequence[Target], given: Options
) -> list[LockOutcome]:
    """Lock every target without saving, and raise the first failure."""
    outcomes = list(lock_targets(project, session, targets, given, write=False))
    error = next((each.error for each in outcomes if each.error), None)
    if not error:
        return outcomes
    solved = [each.target.name for each in outcomes if each.status == "written"]
    if isinstance(error, NoSolutionError) and solved:
        hint = f"It locks for {', '.join(solved)}: limit it with --target, or a selector as 'NAME # [cuda]'."
        raise error.reworded(hint=f"{error.hint}\n{hint}".strip())
    raise error


def _to_install(project: Project, outcomes: Sequence[LockOutcome]) -> Lock | None:
    """Return the new lock of the target that `run` uses, if that target is installed."""
    name = project.named_target(None)
    lock = next((each.new for each in outcomes if each.target.name == name), None)
    return lock if name and project.installed_lock(name) else None
