"""`envkit outdated`: find newer packages, and the release that a nightly was standing in for."""

from collections.abc import Sequence
from dataclasses import dataclass

from envkit import advice, parallel, progress
from envkit.backends.rattler.solve import Channels
from envkit.commands.contents import saved_lock
from envkit.errors import EnvkitError
from envkit.lock.nightly import day_of
from envkit.net.session import Session
from envkit.notes import Note
from envkit.resolve.newest import Newer, Survey, admits
from envkit.targets.facts import FAMILY
from envkit.targets.target import Target
from envkit.workspace.project import Project


@dataclass(frozen=True)
class AwaitedRelease:
    version: str
    edits: tuple[str, ...]
    """What must change in the manifest before `command` is run."""
    command: str


@dataclass(frozen=True)
class Outdated:
    target: str
    newer: tuple[Newer, ...] = ()
    release: AwaitedRelease | None = None
    yanked: tuple[Note, ...] = ()
    undated: tuple[Note, ...] = ()
    """The lock's notes on the indexes that the cooldown does not cover."""
    error: EnvkitError | None = None


def reports(project: Project, session: Session, names: Sequence[str]) -> list[Outdated]:
    """Look for newer packages for the named targets, or for every locked one."""
    targets = [t for t in project.targets(names) if names or project.lock_path(t.name).exists()]
    if not targets:
        raise EnvkitError("nothing is locked", hint=f"Run {advice.command('lock')}.")
    channels = Channels(session)

    def report(target: Target) -> Outdated:
        try:
            lock = saved_lock(project, target.name)
            survey = Survey(project.request(target), lock, channels)
            newer, version = tuple(survey.newer()), survey.awaited_release()
            yanked = tuple(survey.yanked())
        except EnvkitError as error:
            return Outdated(target.name, error=error)
        release = _release(project, target, version) if version else None
        undated = tuple(each for each in lock.notes if each.code in ("undated-source", "page-of-links"))
        return Outdated(target.name, newer, release, yanked, undated)

    with progress.task(f"Looking for newer packages for {', '.join(target.name for target in targets)}"):
        return parallel.each(report, targets)


def _release(project: Project, target: Target, version: str) -> AwaitedRelease:
    """Return the edits and the command that move the target from its nightly to this release."""
    request = project.request(target)
    family = [line for line in request.pip if line.name in FAMILY]
    is_ruled_out = any(line.name == "torch" and not admits(line, version) for line in family)
    edits = [
        f"{line.origin}: change {line} to {f'torch=={version}' if line.name == 'torch' else line.name}"
        for line in family
        if day_of(line.specifier + line.url) or (is_ruled_out and line.specifier)
    ]
    edits += [
        f"{option.origin}: remove --{option.name} {option.value}"
        for option in request.pip_options
        if {"nightly", "test"} & set(option.value.partition("/whl/")[2].split("/"))
    ]
    stable, name = target.base.removesuffix("-nightly").removesuffix("-rc"), target.name
    if target.channel == "stable":
        update = "--update" if not edits else "--update torch"  # only the bare form lets go of --nightly
    elif target.name == target.base:
        name, update = stable, "--update torch"
    else:
        edit = f"{project.path.name}: give {name} `{advice.setting('base', stable)}`"
        edits.append(f"{edit} and no {advice.short_key('nightly')}" if target.nightly else edit)
        update = "--update torch"
    steps = (f"lock --target {name} {update}", f"create --target {name}")
    return AwaitedRelease(version, tuple(edits), " && ".join(map(advice.command_line, steps)))
