"""Lock and install the environment that `run` wants, when no earlier run has."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envkit import cache_layout, progress
from envkit.commands.add.typed_line import choose_manager, name_of, parse, read_typed_line, spelt_for
from envkit.commands.run.past import past_lock
from envkit.commands.run.wanted import Found, Wanted
from envkit.errors import EnvkitError, InputError
from envkit.lock.model import Lock, Options
from envkit.lock.reader import read_lock
from envkit.lock.staleness import stale_reasons
from envkit.lock.writer import write_lock
from envkit.manifest.editing import toml_edits
from envkit.manifest.local_projects import files_read_for
from envkit.manifest.model import CondaSpec, PipRequirement, Requirement
from envkit.manifest.request import Request, without_repeats
from envkit.manifest.source import LocalSource
from envkit.net import leases
from envkit.net.session import Session
from envkit.resolve.resolver import Resolver
from envkit.targets import host
from envkit.targets.facts import FAMILY
from envkit.targets.target import Target
from envkit.workspace import locks, target_choice
from envkit.workspace.memo import Memo
from envkit.workspace.project import Project
from envkit.workspace.scratch import environment_of
from envkit.workspace.state import State

_NO_PACKAGES = b"dependencies: []\n"
ShowLock = Callable[[Lock | None, Lock], None]


def prepare(wanted: Wanted, session: Session, memo: Memo, show_lock: ShowLock) -> Found:
    """Return the environment, installing it if need be, and remember it. The project is not changed."""
    project, warnings = wanted.project, list[str]()
    if wanted.header is None:
        memo.watch([project.path])
    with leases.using(session.cache):
        if wanted.at:
            if Path(wanted.at).name:  # it may be a saved lock, or come to name one
                memo.watch([Path(wanted.at).absolute()])
            lock, warnings = _past_lock(wanted, wanted.at, session)
        else:
            project = project if project.has_manifest else Project(project.path, unsaved=_NO_PACKAGES)
            lock = _lock_with_packages(project, session, wanted, memo, show_lock)
        memo.watch([project.home.folder])  # it changes with the groups that this machine leaves out
        generation = environment_of(project, session, lock)
    memo.watch([*generation.package_lists(), *State(project, generation).watched_paths()])
    for package in lock.packages:
        if isinstance(package.source, LocalSource):
            memo.watch(files_read_for(package.source.under(project.root)))
    memo.store({"entry": str(generation.entry), "warnings": warnings})
    return Found(generation, warnings)


def _past_lock(wanted: Wanted, at: str, session: Session) -> tuple[Lock, list[str]]:
    try:
        return past_lock(wanted.project, session, at, wanted.target)
    except InputError as error:
        if wanted.header is None:
            raise
        name = wanted.project.path.name
        hint = (
            f"{name} has a header, so its own locks were searched. For the project's, put `python` before it."
        )
        raise error.reworded(hint=hint) from None


def _lock_with_packages(
    project: Project, session: Session, wanted: Wanted, memo: Memo, show_lock: ShowLock
) -> Lock:
    """Return a lock of the manifest plus the packages of --with, which keeps the project's versions.

    A new one is stored in the cache, so that the next run needs no network and gets the same files.
    """
    target = _target(project, wanted)
    target_choice.check_platform(target, "run the same command.")
    memo.watch([project.lock_path(target.name), *project.manifest.other_files()])
    base = locks.require_fresh(project, target) if wanted.must_be_locked else project.lock(target.name)
    key = repr((project.path, target.name, sorted(wanted.packages), base and base.digest))
    path = session.cache / cache_layout.ENVIRONMENTS / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.yml"
    known = [lock for lock in (_stored(path), base) if lock]
    sourced = [spec for spec in wanted.packages if _has_source(spec, project)]
    others = [spec for spec in wanted.packages if spec not in sourced]
    request = _with_packages(_with_lines_listed(project, sourced).request(target), others, known, session)
    lock = next((each for each in reversed(known) if not stale_reasons(each, request)), None)
    if not lock:
        previous = known[0] if known else None
        options = locks.options_after(previous, target, Options())
        pins = locks.pins_for(project, target, previous)
        with progress.task(f"Locking {target.name}"):
            lock = Resolver(session).lock(request, options, pins, locks.may_fall_back(project, target))
        show_lock(previous, lock)
        write_lock(path, lock)
    installed = project.installed_lock(target.name)
    return lock.without(installed.left_out) if installed else lock


def _stored(path: Path) -> Lock | None:
    with suppress(EnvkitError, OSError):  # it is only a cache
        return read_lock(path)
    return None


def _target(project: Project, wanted: Wanted) -> Target:
    """Return the named target, or the best for this machine.

    For a script with a header, ENVKIT_TARGET is passed over if only the project declares that target.
    """
    try:
        target = target_choice.remembered_target(project, wanted.target)
    except InputError:
        if wanted.target or wanted.header is None:
            raise
        target = None
    return target or target_choice.best_target(project, host.probe())[0]


def _has_source(spec: str, project: Project) -> bool:
    """Return whether a pyproject.toml says where the package comes from, as for a member of its workspace."""
    line = read_typed_line(spec, None, project.root).readings.get("pip")
    is_by_name = isinstance(line, PipRequirement) and not line.url
    return bool(line and is_by_name and line.name in project.manifest.sourced - set(FAMILY))


def _with_lines_listed(project: Project, specs: Sequence[str]) -> Project:
    """Return the project as if its main list had these lines too."""
    if not specs:
        return project
    raw = project.manifest_bytes()
    for spec in specs:
        raw = toml_edits.with_requirement(raw, spec)
    return Project(project.path, unsaved=raw, warns=False)


def _with_packages(
    request: Request, specs: Sequence[str], known: Sequence[Lock], session: Session
) -> Request:
    """Return the request with more lines. One with a version or a URL replaces the manifest's."""
    added: list[Requirement] = []
    for spec in specs:
        typed = read_typed_line(spec, None, request.root)
        manager, _ = choose_manager(typed, [request], known, session)
        line = parse(spelt_for(typed, manager) or typed.text, manager, request.root)
        assert line
        added.append(line)
    replaced = {name_of(line) for line in added if _limits_the_release(line)}
    listed: list[Requirement] = [*request.conda, *request.pip]
    kept = [line for line in listed if name_of(line) not in replaced]
    lines = sorted(without_repeats([*kept, *added]), key=str)
    return replace(
        request,
        conda=tuple(line for line in lines if isinstance(line, CondaSpec)),
        pip=tuple(line for line in lines if isinstance(line, PipRequirement)),
    )


def _limits_the_release(line: Requirement) -> bool:
    if isinstance(line, CondaSpec):
        return bool(line.version or line.build)
    return bool(line.specifier or line.url)
