"""Gather everything that a lock installs, and write it as one pack."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from envkit import progress
from envkit.errors import InputError
from envkit.files import relative_path
from envkit.install import downloads
from envkit.install.source import packages as sources
from envkit.lock.model import Lock, Options
from envkit.lock.writer import render, write_lock
from envkit.manifest.document import Node, read_text
from envkit.manifest.variables import without_secrets
from envkit.miniforge import install as miniforge
from envkit.net import leases
from envkit.net.session import Session
from envkit.pack import format as layout
from envkit.pack.builds import built_wheels
from envkit.pack.own_wheels import needed_wheels, own_wheel
from envkit.secrets import strip_credentials
from envkit.targets.miniforge import installer_for
from envkit.targets.target import Target
from envkit.workspace import locks, selection
from envkit.workspace.project import Project

_INCLUDE = re.compile(r"""(?<![\w-])(?:-[rc]|--requirement|--constraint)[ =]*(?:file:)?([^\s'",\]]{1,200})""")


@dataclass(frozen=True)
class Packed:
    packages: int
    built: list[str]
    unbuilt: list[str]
    """Source packages that the other machine has to build."""
    miniforge: str | None
    """The installer's entry, if there is one. Likewise envkit's wheel."""
    envkit: str | None


def chosen_target(project: Project, given: str | None) -> Target:
    if name := project.named_target(given):
        return project.target(name)
    known = project.targets()
    if len(known) != 1:
        why = f"This project has {', '.join(target.name for target in known)}." if known else ""
        raise InputError("no target is named", why, "Pass --target; `envkit targets` lists them.")
    return known[0]


def pack(
    project: Project,
    session: Session,
    target: Target,
    output: Path,
    *,
    must_be_fresh: bool,
    left_out: tuple[str, ...] = (),
    with_miniforge: bool,
    with_envkit: bool,
) -> Packed:
    if output.exists() and not (output.is_file() and (not output.stat().st_size or layout.is_pack(output))):
        raise InputError(f"{output} is there already, and is not a pack", hint="Give --output another name.")
    selection.check_groups(project, left_out)
    with leases.using(session.cache):
        if must_be_fresh:
            lock = locks.require_fresh(project, target)
        else:
            lock = _updated_lock(project, session, target)
        return _write(project, session, lock.without(left_out), output, with_miniforge, with_envkit)


def _write(
    project: Project, session: Session, lock: Lock, output: Path, with_miniforge: bool, with_envkit: bool
) -> Packed:
    entries: dict[str, bytes | Path] = {layout.LOCK: render(lock).encode()}
    entries |= {layout.PROJECT + name: content for name, content in _project_files(project).items()}
    files = sorted((p for p in lock.packages if p.is_download), key=layout.entry_of)
    uncached = [package for package in files if not downloads.cached(session, package)]
    from_git = sources.missing(session, [package for package in lock.packages if package.is_git], lock)
    downloads.refuse_if_offline(session, uncached + from_git)
    fetched = downloads.fetch_all(session, files, f"Gathering {len(files)} packages")
    entries |= {layout.entry_of(package): path for package, path in fetched.items()}

    installer_entry = envkit_entry = None
    if with_miniforge:
        installer = lock.miniforge or installer_for(lock.target)
        installer_entry = layout.MINIFORGE + installer.filename
        entries[installer_entry] = miniforge.download(session, installer)
    if with_envkit:
        name, content = own_wheel()
        envkit_entry = layout.ENVKIT + name
        entries[envkit_entry] = content
        needed = downloads.fetch_all(
            session, needed_wheels(session, lock.target), "Gathering envkit's own wheels"
        )
        entries |= {layout.ENVKIT + wheel.name: wheel for wheel in needed.values()}

    # Beside the cache, so that an environment to build in is made of hard links.
    with tempfile.TemporaryDirectory(prefix=".pack-", dir=session.cache) as scratch:
        wheels = dict(sorted(built_wheels(session, lock, project.root, Path(scratch)).items()))
        built = {name: layout.BUILT + wheel.name for name, wheel in wheels.items()}
        entries |= {built[name]: wheel for name, wheel in wheels.items()}
        described = {
            "target": lock.target.name,
            "platform": lock.target.platform,
            "manifest": project.path.name,
            "built": built,
        }
        layout.write_pack(output, described, entries)
    unbuilt = sorted(package.name for package in sources.of(lock) if package.name not in built)
    return Packed(len(lock.packages), list(built), unbuilt, installer_entry, envkit_entry)


def _updated_lock(project: Project, session: Session, target: Target) -> Lock:
    with project.exclusive():
        if lock := locks.current_lock(project, target, Options()):
            return lock
        lock = locks.solve(project, session, target, Options())
        write_lock(project.lock_path(target.name), lock)
        progress.say(f"Wrote {project.shown_lock_path(target.name)}.")
        return lock


def _project_files(project: Project) -> dict[str, bytes]:
    """The manifest, and the project's files that it names. A pack travels, so no login goes along."""
    files: dict[str, bytes] = {}
    scripts = project.manifest.verify_scripts
    waiting = [project.path, *scripts]
    while waiting:
        path = waiting.pop(0)
        name = relative_path(path, project.root)
        if name in files or not path.is_file():
            continue
        if not layout.stays_inside(name):
            progress.warn(f"{name} lies outside the project, so it is not packed")
            continue
        files[name] = path.read_bytes()
        if path in scripts:
            continue
        text = read_text(path, name)
        is_manifest = path == project.path
        kept = without_secrets(Node.load(path, name), text) if is_manifest else strip_credentials(text)
        if kept != text:
            progress.say(f"The credentials in {name} are left out of the pack.")
            files[name] = kept.encode()
        waiting += [path.parent / included for included in _INCLUDE.findall(re.sub(r"(^|\s)#.*", "", text))]
    return files
