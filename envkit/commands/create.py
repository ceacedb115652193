"""`envkit create`: check the state, lock if needed, install beside the old environment, prove, and commit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from envkit import advice, progress, secrets
from envkit.commands.init.sources import pointer
from envkit.errors import EXIT_NOT_PROVED, EnvkitError, InputError
from envkit.files import filling, is_occupied
from envkit.install import entrypoint, full_bytecode
from envkit.install.installer import Filler, install
from envkit.install.layout import STATE_FOLDER
from envkit.install.runtime import runtime_of_prefix
from envkit.lock.foreign import read_any_lock
from envkit.lock.model import Lock, Options
from envkit.lock.nightly import delisting_warning
from envkit.net.session import Session
from envkit.proof import history
from envkit.proof.imports import Imports
from envkit.proof.plan import Kept
from envkit.proof.proof import prove
from envkit.proof.report import Report
from envkit.proof.reuse import Environment, kept_from
from envkit.targets import host
from envkit.targets.target import Target, canonical_name
from envkit.wording import a_few
from envkit.workspace import locks, other_locks, registry, selection, spares, target_choice
from envkit.workspace.entering.shells import tell_if_left_behind
from envkit.workspace.generation import Generation
from envkit.workspace.inspection import Inspection
from envkit.workspace.links import followed
from envkit.workspace.mismatch import Cause
from envkit.workspace.project import Project
from envkit.workspace.state import State, drift_error
from envkit.workspace.state_cache import quick_state, quick_tasks
from envkit.workspace.transaction import Transaction, transaction

_MOST_CHANGES_SHOWN = 10


class FailedProofError(EnvkitError):
    """A new environment failed its proof. The error says that nothing has changed."""

    def __init__(self, what: str, why: str, hint: str, project: Project, lock: Lock, report: Report) -> None:
        super().__init__(what, why, hint)
        self.project, self.lock, self.report = project, lock, report


@dataclass(frozen=True)
class FromManifest:
    """Install the project's lock of this target, and lock it first if that is needed."""

    target: Target
    options: Options
    must_be_fresh: bool = False


@dataclass(frozen=True)
class GivenLock:
    """Install this lock, which came from --lockfile or a pack."""

    lock: Lock
    save_if_absent: bool = False
    """Whether it becomes the project's lock of its target, where the project has none."""

    @property
    def target(self) -> Target:
        return self.lock.target


LockSource = FromManifest | GivenLock


@dataclass(frozen=True)
class InstallOptions:
    verify: bool = True
    repair: bool = False
    prefix: Path | None = None
    """A folder to install into, in place of a generation."""
    built: Mapping[str, Path] = field(default_factory=dict)
    """Ready wheels for packages that would otherwise be built from source."""
    filler: Filler | None = None
    left_out: tuple[str, ...] | None = None
    """The groups to leave out. None means the ones that the current generation lacks."""
    with_local_projects: bool = True


class CreateDisplay(NamedTuple):
    """Shows what the user should see before `create` ends, even if it then fails."""

    lock: Callable[[Lock | None, Lock], None]
    """Takes the lock that the user last had, if any, and the one to be installed."""
    report: Callable[[Report], None]


@dataclass(frozen=True)
class Created:
    lock: Lock
    prefix: Path
    exit_code: int = 0
    report: Report | None = None
    """None when no proof ran."""
    installed: bool = False
    """False when the environment was there already."""


def create(
    project: Project, session: Session, source: LockSource, how: InstallOptions, show: CreateDisplay
) -> Created:
    """Bring the target's lock, environment and proof up to date. A failure changes none of them."""
    name = source.target.name
    is_for_this_platform = source.target.platform == host.host_platform()
    if how.left_out:
        given = source.lock if isinstance(source, GivenLock) else None
        how = replace(how, left_out=selection.check_groups(project, how.left_out, given))

    ready = _ready_lock(project, source)
    may_be_up_to_date = isinstance(source, FromManifest) and is_for_this_platform and not how.prefix
    if ready and may_be_up_to_date and (created := _if_up_to_date(project, ready, how)):
        project.home.choose(name)
        after_commit(project, name)
        return created

    registry.remember(project.root)
    only_reads = bool(ready and (how.prefix or not is_for_this_platform))
    with transaction(project, session, only_reads=only_reads) as change:
        inspection = Inspection(change.project, name) if is_for_this_platform and not how.prefix else None
        lock = _lock_to_install(change, session, source, show)
        if not is_for_this_platform:
            if isinstance(source, FromManifest):
                change.commit()  # so that the lock can be taken to the right machine
            raise _for_another_machine(project, source)
        created = install_and_prove(change, session, lock, how, show, inspection)
        change.commit()
    if not how.prefix:
        after_commit(project, name)
    return created


def install_and_prove(
    change: Transaction,
    session: Session,
    whole: Lock,
    how: InstallOptions,
    show: CreateDisplay,
    inspection: Inspection | None = None,
) -> Created:
    """Give the transaction a proved generation of this lock: the current one if it fits, else a new one."""
    project, name = change.project, whole.target.name
    lock = _selected(project, whole, how)
    target_choice.check_machine(lock, host.probe(), with_gpu=how.verify)
    if how.prefix:
        prefix = _unoccupied(how.prefix.resolve())
        change.enter(filling(prefix))
        _install(prefix, project, session, lock, how)
        created = _prove_new(prefix, project, lock, None, how, show)
        # It may be copied into a container, where there is no envkit and Python cannot write.
        full_bytecode.compile_all(session.cache, lock, prefix, is_read_only=False)
        if lock.target.system != "win":
            entrypoint.write(lock, prefix)
        return created

    project.prepare(name)
    inspection = inspection or Inspection(project, name)
    current = inspection.current.result()
    if current and _can_stay(current, lock, how):
        created = _prove_if_due(current, lock, how, show)
        change.generation = current.generation
        change.enter(current.generation.adopting(lock, whole))
        return created

    if current:
        _say_why_it_is_replaced(current)
    may_update = not how.repair and not how.filler
    entry, earlier = change.enter(
        spares.place_for(project.home, lock, inspection.spares.result(), may_update)
    )
    _install(followed(entry), project, session, lock, how, earlier)
    created = _prove_new(followed(entry), project, lock, current, how, show)
    hashes = other_locks.lock_hashes(project, change.locks)
    change.generation = Generation.finish(entry, lock, whole, project.root, hashes)
    return created


def after_commit(project: Project, name: str) -> None:
    """Remember the new state, so the next `run` starts quickly, and warn a shell that has the old one."""
    if generation := project.home.current(name):
        quick_state(project, generation)
        quick_tasks(project)
        tell_if_left_behind(project, name)


# Choosing the lock.


def from_manifest(project: Project, name: str | None, options: Options, must_be_fresh: bool) -> FromManifest:
    """Choose the target if none is named, and write a starter where there is no manifest."""
    if not project.has_manifest:
        name, text = target_choice.starter(project, name)
        project.write_first_manifest(text)
        contents = "python, torch and torchvision"
        progress.say(f"There was no {project.path.name}, so a starter was written: {contents}")
        if warning := pointer(project.path):
            progress.warn(warning)
    target = target_choice.remembered_target(project, name)
    if not target:
        target, reason = target_choice.best_target(project, host.probe())
        progress.say(f"Target {target.name}: {reason}")
    return FromManifest(target, options, must_be_fresh)


def from_lockfile(path: Path, name: str | None) -> GivenLock:
    """Read the lock that --lockfile names."""
    return given_lock(read_any_lock(path, host.host_platform()), path, name)


def given_lock(lock: Lock, path: Path, name: str | None, save_if_absent: bool = False) -> GivenLock:
    """Wrap a lock that was read from `path`, and refuse it if --target names another target."""
    if name and canonical_name(name) != lock.target.name:
        raise InputError(f"{path} holds {lock.target.name}, not {name}", hint="Leave out --target.")
    return GivenLock(lock, save_if_absent)


def _ready_lock(project: Project, source: LockSource) -> Lock | None:
    """Return the lock to install, or None when it has to be solved first."""
    if isinstance(source, GivenLock):
        return source.lock
    if source.must_be_fresh:
        return locks.require_fresh(project, source.target)
    return locks.current_lock(project, source.target, source.options)


def _lock_to_install(change: Transaction, session: Session, source: LockSource, show: CreateDisplay) -> Lock:
    """Return the lock, solving it if needed. One that the project has yet to save joins the transaction."""
    project, name = change.project, source.target.name
    last_seen = project.installed_lock(name)
    if isinstance(source, GivenLock):
        lock = source.lock
        if source.save_if_absent and not project.lock_path(name).exists():
            change.locks.append(lock)
    elif ready := _ready_lock(project, source):  # another envkit may have locked while this one waited
        lock = ready
    else:
        may_fall_back = locks.may_fall_back(project, source.target)
        lock = locks.solve(project, session, source.target, source.options, may_fall_back)
        last_seen = project.lock(name)
        change.locks.append(lock)
    show.lock(last_seen, lock)
    return lock


def _selected(project: Project, whole: Lock, how: InstallOptions) -> Lock:
    """Return the part of the lock to install, without the groups and local projects that are left out."""
    lock = whole
    if how.left_out is not None:
        lock = selection.without_groups(whole, how.left_out)
    elif whole.groups and not how.prefix and (installed := project.installed_lock(whole.target.name)):
        lock = whole.without(installed.left_out)
    return lock if how.with_local_projects else selection.without_local_projects(lock)


def _for_another_machine(project: Project, source: LockSource) -> EnvkitError:
    name, next_step = source.target.name, "run the same command."
    if isinstance(source, FromManifest):
        path = project.shown_lock_path(name)
        next_step = f"with this project and its {path}, run {advice.command(f'create --target {name}')}."
    return target_choice.wrong_platform(source.target, next_step)


# Keeping the current generation.


def _if_up_to_date(project: Project, whole: Lock, how: InstallOptions) -> Created | None:
    """Return the result of a `create` with nothing to do, or None if there is something. It takes no lock."""
    current, lock = State.of_target(project, whole.target.name), _selected(project, whole, how)
    if not current or not _can_stay(current, lock, how) or not current.generation.records(lock, whole):
        return None
    exit_code = _exit_code_without_proving(current, how)
    if exit_code is None:
        return None
    if warning := delisting_warning(lock):
        progress.warn(warning)
    return Created(lock, current.generation.prefix, exit_code)


def _can_stay(current: State, lock: Lock, how: InstallOptions) -> bool:
    """Return whether installing the lock would give this generation again.

    If it would, but the generation has drifted, refuse: only --repair discards what the user did by hand.
    """
    if how.repair or current.has_moved or current.difference_from(lock):
        return False
    if current.drift():
        raise drift_error(current)
    return True


def _exit_code_without_proving(current: State, how: InstallOptions) -> int | None:
    """Return the exit code that the last proof stands for, or None when a proof is due."""
    if not how.verify:
        return 0
    if not current.proof:
        return None
    if current.proof.is_final:
        return 0
    accelerator = current.generation.lock.target.accelerator
    return EXIT_NOT_PROVED if history.is_still_absent(current.proof.outcome, accelerator) else None


def _prove_if_due(current: State, lock: Lock, how: InstallOptions, show: CreateDisplay) -> Created:
    name, prefix = lock.target.name, current.generation.prefix
    exit_code = _exit_code_without_proving(current, how)
    if exit_code is not None:
        return Created(lock, prefix, exit_code)
    report = _prove(current.project, lock, prefix, show)
    if report.outcome == "failed":
        verify = current.project.command(f"verify --target {name}")
        hint = f"Fix the cause above, and run {verify}."
        raise EnvkitError(f"{name} failed its proof", report.summary, hint)
    return Created(lock, prefix, report.exit_code, report)


# Installing a new one.


def _unoccupied(prefix: Path) -> Path:
    if is_occupied(prefix):
        why = "--prefix never writes over anything."
        raise InputError(f"{prefix} is not an empty folder", why, "Name a new folder, or empty this one.")
    return prefix


def _say_why_it_is_replaced(current: State) -> None:
    """Give the reasons that the lock's changes do not show, and name what the user changed by hand."""
    generation, name = current.generation, current.generation.target
    if current.has_moved:
        progress.say(f"The project has moved from {generation.project}, so {name} is rebuilt")
    elif not generation.readable_lock:
        progress.warn(f"the copy of the lock in {generation.prefix} is damaged, so {name} is rebuilt")
    elif (own := current.difference_from(generation.lock)) and own.cause == Cause.SOURCE_CHANGED:
        progress.say(f"A local package has changed ({a_few(own.details, 3)}), so {name} is rebuilt")
    if changes := current.drift():
        listed = a_few(list(map(str, changes)), _MOST_CHANGES_SHOWN)
        progress.warn(f"changes made by hand stay behind in {generation.prefix}: {listed}")


def _install(
    prefix: Path,
    project: Project,
    session: Session,
    lock: Lock,
    how: InstallOptions,
    earlier: Lock | None = None,
) -> None:
    """Fill the prefix, which is empty or holds the `earlier` lock."""
    if project.has_manifest and not session.offline:
        _require_logins(project, lock.target)
    install(
        session,
        lock,
        prefix,
        project.path,
        built=how.built,
        thorough=how.repair,
        filler=how.filler,
        earlier=earlier,
    )


def _prove_new(
    prefix: Path,
    project: Project,
    lock: Lock,
    current: State | None,
    how: InstallOptions,
    show: CreateDisplay,
) -> Created:
    """Prove a prefix that has just been installed. `current` is the environment that it is to replace."""
    name = lock.target.name
    unresolved = _unresolved_failure(current) if current else None
    if not how.verify:
        if unresolved:
            history.hand_on(prefix / STATE_FOLDER, history.ProofKey.here(lock.digest), unresolved)
        return Created(lock, prefix, installed=True)
    kept = _still_proved(current, Environment(prefix, lock), how) if current else None
    report = _prove(project, lock, prefix, show, kept, unresolved)
    if report.outcome == "failed":
        why = report.summary + (" The old environment and its lock are as they were." if current else "")
        hint = (
            f"Fix the cause above. To look inside, run {advice.command('create --no-verify --prefix DIR')}."
        )
        what = f"the new {name} failed its proof, so it was discarded"
        raise FailedProofError(what, why, hint, project, lock, report)
    return Created(lock, prefix, report.exit_code, report, installed=True)


def _require_logins(project: Project, target: Target) -> None:
    """Fail if one of the target's URLs names a variable that is not set. The server would only refuse."""
    request = project.request(target)
    texts = [channel.name for channel in request.channels] + [spec.channel for spec in request.conda]
    texts += [line.url for line in request.pip] + [option.value for option in request.pip_options]
    for url in set(texts).intersection(project.manifest.urls()):
        secrets.expand(url)


def _still_proved(current: State, new: Environment, how: InstallOptions) -> Kept | None:
    """Return the part of the current generation's proof that also holds for the new environment."""
    old = current.generation
    if how.repair or how.filler or not old.readable_lock or current.drift():
        return None
    return kept_from(Environment(old.prefix, old.lock), new, Imports.of(current.project.manifest))


def _unresolved_failure(old: State) -> history.ThoroughFailure | None:
    """Return the thorough checks that the old environment failed. The new one's quick proof skips them."""
    return history.thorough_failure(old.generation.state_dir, history.ProofKey.here(old.generation.digest))


def _prove(
    project: Project,
    lock: Lock,
    prefix: Path,
    show: CreateDisplay,
    kept: Kept | None = None,
    unresolved: history.ThoroughFailure | None = None,
) -> Report:
    manifest = project.manifest
    runtime = runtime_of_prefix(prefix, lock)
    report = prove(
        runtime,
        scripts=manifest.verify_scripts,
        imports=Imports.of(manifest),
        kept=kept,
        unresolved=unresolved,
    )
    show.report(report)
    return report
