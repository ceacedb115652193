"""Lock if needed, install beside the environment that works, prove the new one, and only then switch.

The installer and the proof are imported late, since most runs have nothing to do.
"""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from envkit import progress, secrets, settings
from envkit.commands.init.sources import pointer
from envkit.errors import EXIT_NOT_PROVED, EnvkitError, InputError
from envkit.files import filling, is_occupied
from envkit.lock.foreign import read_any_lock
from envkit.lock.model import Lock, Options
from envkit.lock.nightly import delisting_warning
from envkit.lock.writer import write_lock
from envkit.net import leases
from envkit.net.session import Session
from envkit.proof.history import Imports
from envkit.targets import host
from envkit.targets.target import Target, canonical_name
from envkit.workspace import locks, selection, target_choice, up_to_date
from envkit.workspace.drift import package_drift
from envkit.workspace.entering.shells import tell_if_left_behind
from envkit.workspace.generation import Generation
from envkit.workspace.lag import standing_of
from envkit.workspace.links import followed
from envkit.workspace.project import Project

if TYPE_CHECKING:
    from envkit.install.installer import Filler
    from envkit.proof.plan import Kept
    from envkit.proof.report import Report


@dataclass(frozen=True)
class FromManifest:
    target: Target
    options: Options
    must_be_fresh: bool = False


@dataclass(frozen=True)
class GivenLock:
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
    """Wheels for packages that would be built from source."""
    filler: "Filler | None" = None
    left_out: tuple[str, ...] | None = None
    """Groups. None stands for those that the current generation lacks."""
    with_local_projects: bool = True


class Display(NamedTuple):
    """For what the user should see before `create` ends, even if it then fails."""

    lock: Callable[[Lock | None, Lock], None]
    report: Callable[["Report"], None]


@dataclass(frozen=True)
class Outcome:
    lock: Lock
    prefix: Path
    exit_code: int = 0
    report: "Report | None" = None
    installed: bool = False
    """False when it was there already."""


def create(
    project: Project, session: Session, source: LockSource, how: InstallOptions, show: Display
) -> Outcome:
    if how.left_out:
        selection.check_groups(project, how.left_out, source.lock if isinstance(source, GivenLock) else None)
    outcome = _create(project, session, source, how, show)
    if not how.prefix and (generation := project.home.current(source.target.name)):
        standing_of(project, generation)  # so that the next `run` parses nothing
        tell_if_left_behind(project, source.target.name)
    return outcome


def _create(
    project: Project, session: Session, source: LockSource, how: InstallOptions, show: Display
) -> Outcome:
    is_foreign = source.target.platform != host.host_platform()
    ready = _ready_lock(project, source)
    may_skip = isinstance(source, FromManifest) and not (is_foreign or how.prefix or how.repair)
    if ready and may_skip and (outcome := _if_up_to_date(project, _selected(project, ready, how), how)):
        return outcome

    only_reads_project = ready and (is_foreign or how.prefix)
    with leases.using(session.cache), nullcontext() if only_reads_project else project.exclusive():
        # Read again, since another envkit may have locked while this one waited.
        whole, is_new = _lock_to_install(project, session, source, show)
        lock, unsaved = _selected(project, whole, how), whole if is_new else None
        if is_foreign:
            raise _for_another_machine(project, source, unsaved)
        target_choice.check_machine(lock, host.probe(), with_gpu=how.verify)

        if how.prefix:
            prefix = _unoccupied(how.prefix.resolve())
            with project.saving(unsaved), filling(prefix):
                return _install_and_prove(project, session, lock, prefix, how, show)

        project.prepare(lock.target.name)
        if not how.repair and (generation := up_to_date.generation_for(project, lock)):
            outcome = _prove_if_due(project, generation, how, show)
            project.switch(generation, unsaved)
            return outcome

        _warn_of_what_is_left(project, lock.target.name)
        with project.home.new_entry(lock.target.name) as entry:
            outcome = _install_and_prove(project, session, lock, followed(entry), how, show)
            project.switch(Generation.finish(entry, lock, whole, project.root), unsaved)
        return outcome


def from_manifest(project: Project, name: str | None, options: Options, must_be_fresh: bool) -> FromManifest:
    """Chooses the target if none is named, and writes a starter where there is no manifest."""
    if not project.path.exists():
        name, text = target_choice.starter(project, name)
        project.write_first_manifest(text)
        contents = "python, torch and torchvision"
        progress.say(f"There was no {project.path.name}, so a starter was written: {contents}")
        if warning := pointer(project.path):
            progress.warn(warning)
    if not (target := target_choice.remembered_target(project, name)):
        target, reason = target_choice.best_target(project, host.probe())
        progress.say(f"Target {target.name}: {reason}")
    return FromManifest(target, options, must_be_fresh)


def from_lockfile(path: Path, name: str | None) -> GivenLock:
    return given_lock(read_any_lock(path, host.host_platform()), path, name)


def given_lock(lock: Lock, path: Path, name: str | None, save_if_absent: bool = False) -> GivenLock:
    if name and canonical_name(name) != lock.target.name:
        raise InputError(f"{path} holds {lock.target.name}, not {name}", hint="Leave out --target.")
    return GivenLock(lock, save_if_absent)


def _ready_lock(project: Project, source: LockSource) -> Lock | None:
    """None when it has to be solved."""
    if isinstance(source, GivenLock):
        return source.lock
    if source.must_be_fresh:
        return locks.require_fresh(project, source.target)
    return locks.current_lock(project, source.target, source.options)


def _selected(project: Project, whole: Lock, how: InstallOptions) -> Lock:
    if how.left_out is not None:
        lock = selection.without_groups(whole, how.left_out)
    else:
        installed = project.installed_lock(whole.target.name) if whole.groups and not how.prefix else None
        lock = whole.without(installed.left_out) if installed else whole
    return lock if how.with_local_projects else selection.without_local_projects(lock)


def _if_up_to_date(project: Project, lock: Lock, how: InstallOptions) -> Outcome | None:
    if not (generation := up_to_date.generation_for(project, lock)):
        return None
    if (exit_code := up_to_date.exit_code_without_proving(project, generation, how.verify)) is None:
        return None
    if warning := delisting_warning(lock):
        progress.warn(warning)
    project.home.choose(lock.target.name)
    return Outcome(lock, generation.prefix, exit_code)


def _lock_to_install(
    project: Project, session: Session, source: LockSource, show: Display
) -> tuple[Lock, bool]:
    """The lock, and whether the project has yet to save it."""
    name = source.target.name
    if isinstance(source, GivenLock):
        show.lock(None, source.lock)
        return source.lock, source.save_if_absent and not project.lock_path(name).exists()
    if lock := _ready_lock(project, source):
        show.lock(None, lock)
        return lock, False
    # In CI, a declared target must fail when its torch index is down, and not take another source's build.
    may_fall_back = not (settings.in_ci() and name in project.declared)
    lock = locks.solve(project, session, source.target, source.options, may_fall_back)
    show.lock(project.lock(name), lock)
    return lock, True


def _for_another_machine(project: Project, source: LockSource, unsaved: Lock | None) -> EnvkitError:
    name, next_step = source.target.name, "run the same command."
    if isinstance(source, FromManifest):
        if unsaved:
            write_lock(project.lock_path(name), unsaved)  # so that it can be taken there
        path = project.shown_lock_path(name)
        next_step = f"with this project and its {path}, run `envkit create --target {name}`."
    return target_choice.wrong_platform(source.target, next_step)


def _unoccupied(prefix: Path) -> Path:
    if is_occupied(prefix):
        why = "--prefix never writes over anything."
        raise InputError(f"{prefix} is not an empty folder", why, "Name a new folder, or empty this one.")
    return prefix


def _warn_of_what_is_left(project: Project, name: str) -> None:
    if not (current := project.home.current(name)):
        return
    if current.has_moved(project.root):
        progress.say(f"The project has moved from {current.project}, so {name} is rebuilt")
    if changes := package_drift(current.prefix):
        progress.warn(f"changes made by hand stay behind in {current.prefix}: {', '.join(map(str, changes))}")


def _require_logins(project: Project, target: Target) -> None:
    """Names a URL's variable that is not set. The server would only refuse."""
    request = project.request(target)
    texts = [channel.name for channel in request.channels] + [spec.channel for spec in request.conda]
    texts += [line.url for line in request.pip] + [option.value for option in request.pip_options]
    for url in set(texts).intersection(project.manifest.urls()):
        secrets.expand(url)


def _install_and_prove(
    project: Project, session: Session, lock: Lock, prefix: Path, how: InstallOptions, show: Display
) -> Outcome:
    from envkit.install import variables
    from envkit.install.installer import install

    if project.path.exists() and not session.offline:
        _require_logins(project, lock.target)
    installation = install(
        session, lock, prefix, project.root, built=how.built, thorough=how.repair, filler=how.filler
    )
    variables.name_manifest(prefix, project.path)
    if not how.verify:
        return Outcome(lock, prefix, installed=True)
    kept = _still_proved(project, lock, prefix, how)
    report = _prove(project, lock, prefix, show, kept)
    if report.exit_code not in (0, EXIT_NOT_PROVED):
        why = report.summary
        if project.home.current(lock.target.name):
            why += " The old environment and its lock are as they were."
        hint = "Fix the cause above. To look inside, run `envkit create --no-verify --prefix DIR`."
        raise EnvkitError(f"the new {lock.target.name} failed its proof, so it was discarded", why, hint)
    if not kept or kept.must_start_torch:  # else next to nothing was compiled
        installation.keep_bytecode()
    return Outcome(lock, prefix, report.exit_code, report, installed=True)


def _prove_if_due(project: Project, generation: Generation, how: InstallOptions, show: Display) -> Outcome:
    lock, name = generation.lock, generation.target
    if (exit_code := up_to_date.exit_code_without_proving(project, generation, how.verify)) is not None:
        return Outcome(lock, generation.prefix, exit_code)
    report = _prove(project, lock, generation.prefix, show)
    if report.exit_code not in (0, EXIT_NOT_PROVED):
        raise EnvkitError(f"{name} failed its proof", report.summary, f"Run `envkit doctor --target {name}`.")
    return Outcome(lock, generation.prefix, report.exit_code, report)


def _still_proved(project: Project, lock: Lock, prefix: Path, how: InstallOptions) -> "Kept | None":
    from envkit.proof.reuse import Environment, kept_from

    current = None if how.repair or how.prefix or how.filler else project.home.current(lock.target.name)
    if not current or not current.readable_lock or package_drift(current.prefix):
        return None
    old, new = Environment(current.prefix, current.lock), Environment(prefix, lock)
    return kept_from(old, new, Imports.of(project.manifest))


def _prove(project: Project, lock: Lock, prefix: Path, show: Display, kept: "Kept | None" = None) -> "Report":
    from envkit.install.runtime import runtime_of_prefix
    from envkit.proof.proof import prove

    report = prove(
        runtime_of_prefix(prefix, lock),
        scripts=project.manifest.verify_scripts,
        imports=Imports.of(project.manifest),
        kept=kept,
    )
    show.report(report)
    return report
