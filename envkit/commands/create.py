"""What `create` installs: the manifest's lock, brought up to date, or else a lock or a pack that is given."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from envkit import progress
from envkit.errors import EnvkitError, InputError
from envkit.legacy import settings
from envkit.lock.model import Lock, Options
from envkit.lock.nightly import delisting_warning
from envkit.targets import host
from envkit.targets.target import Target, canonical_name
from envkit.workspace import creation
from envkit.workspace import target_choice as fitness
from envkit.workspace.creation import Order, Outcome
from envkit.workspace.locks import Locker, Wishes
from envkit.workspace.project import Project


def chosen_target(project: Project, given: str | None) -> Target:
    """Writes a starter where there is no manifest."""
    if not project.path.exists():
        name, text = fitness.starter(project, given)
        project.write_first_manifest(text)
        progress.say(
            f"There was no {project.path.name}, so a starter was written: python, torch and torchvision"
        )
        return project.target(name)
    if named := fitness.remembered_target(project, given):
        return named
    best, reason = fitness.best_target(project, host.probe())
    progress.say(f"Target {best.name}: {reason}")
    return best


def from_manifest(project: Project, target: Target, options: Options, locked: bool, order: Order) -> Outcome:
    # In CI a declared target's lock is somebody's promise, so nothing stands in for its source.
    wishes = Wishes(options, may_fall_back=not (settings.in_ci() and target.name in project.declared))
    locker, lock = Locker(project), project.lock(target.name)
    if lock and locker.is_current(target, lock, wishes):
        _check_platform(project, lock, order)
        if order.prefix:
            return _install(project, lock, order)
        if outcome := creation.already_done(project, lock, order):
            if warning := delisting_warning(lock):
                progress.warn(warning)
            project.home.choose(target.name)
            return outcome
    elif locked:
        from envkit.commands.lock import check

        checked = check(project, target)
        what = f"the lock of {target.name} is {checked.status}, and --locked was given"
        raise EnvkitError(what, "\n".join(checked.reasons), f"Run `envkit lock --target {target.name}`.")
    with project.exclusive():
        old = project.lock(target.name)  # another envkit may have finished meanwhile
        if old and locker.is_current(target, old, wishes):
            _check_platform(project, old, order)
            return _install(project, old, order)
        with progress.task(f"Locking {target.name}"):
            new = locker.solve(target, old, wishes)
        if target.platform != host.host_platform():
            from envkit.lock.writer import write_lock

            write_lock(project.lock_path(target.name), new)
            _check_platform(project, new, order, old)
        return _install(project, new, order, old, save_lock=True)


def from_lockfile(project: Project, path: Path, given: str | None, order: Order) -> Outcome:
    from envkit.lock.foreign import read_any_lock

    lock = read_any_lock(path, host.host_platform())
    _check_given(lock, path, given)
    with nullcontext() if order.prefix else project.exclusive():
        return _install(project, lock, order)


def from_pack(project: Project, path: Path, given: str | None, order: Order) -> Outcome:
    from envkit.pack.reader import unpack

    settings.offline = True
    unpacked = unpack(path)
    lock, order = unpacked.lock, replace(order, built=unpacked.built)
    _check_given(lock, path, given)
    if order.prefix:
        return _install(project, lock, order)
    with project.exclusive():
        # A project that has its own manifest or lock keeps it.
        outcome = _install(project, lock, order, save_lock=not project.lock_path(lock.target.name).exists())
        if not project.path.exists():
            unpacked.write_companions(project.root)
            project.write_first_manifest(unpacked.manifest)
        return outcome


def _check_platform(project: Project, lock: Lock, order: Order, old: Lock | None = None) -> None:
    if lock.target.platform == host.host_platform():
        return
    order.show_lock(old, lock)
    path = project.lock_path(lock.target.name).relative_to(project.root).as_posix()
    fitness.check_platform(
        lock, f"with this project and its {path}, run `envkit create --target {lock.target.name}`."
    )


def _check_given(lock: Lock, path: Path, given: str | None) -> None:
    if given and canonical_name(given) != lock.target.name:
        raise InputError(f"{path} holds {lock.target.name}, not {given}", hint="Leave out --target.")
    fitness.check_platform(lock, "run the same command.")


def _install(
    project: Project, lock: Lock, order: Order, old: Lock | None = None, save_lock: bool = False
) -> Outcome:
    from envkit.legacy import credentials

    order.show_lock(old, lock)
    fitness.check_machine(lock, host.probe(), with_gpu=order.verify)
    if project.path.exists():
        for url in project.request(lock.target).urls():
            credentials.register(url)
    if not order.prefix:
        return creation.create(project, lock, order, save_lock)
    with creation.staged_lock(project, lock) if save_lock else nullcontext():
        return creation.create_in(project, lock, order.prefix, order)
