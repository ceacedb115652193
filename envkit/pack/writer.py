"""Gather everything that a lock installs, and write it as one pack."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from envkit import parallel, progress, settings
from envkit.errors import InputError
from envkit.install import downloads, sources
from envkit.legacy import credentials
from envkit.lock.model import Lock, Package
from envkit.lock.writer import render
from envkit.manifest.document import read_text
from envkit.miniforge import install as miniforge
from envkit.pack import format as layout
from envkit.pack.builds import built_wheels
from envkit.secrets import strip_credentials, variables_in
from envkit.targets.miniforge import installer_for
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


def check_output(output: Path) -> None:
    if output.exists() and not (output.is_file() and (not output.stat().st_size or layout.is_pack(output))):
        raise InputError(f"{output} is there already, and is not a pack", hint="Give --output another name.")


def pack(project: Project, lock: Lock, output: Path, *, with_miniforge: bool, with_envkit: bool) -> Packed:
    for url in project.request(lock.target).urls():
        if all(name in os.environ for name in variables_in(url)):
            credentials.register(url)
    entries: dict[str, bytes | Path] = {layout.LOCK: render(lock).encode()}
    entries |= {layout.PROJECT + name: content for name, content in _project_files(project).items()}
    files = sorted((p for p in lock.packages if p.is_download), key=layout.entry_of)
    from_git = [p for p in lock.packages if p.is_git and not sources.is_at_hand(p, lock)]
    downloads.refuse_if_offline([*(package for package in files if not downloads.cached(package)), *from_git])
    entries |= zip(
        map(layout.entry_of, files), _fetch(files, f"Gathering {len(files)} packages"), strict=True
    )

    installer_entry = envkit_entry = None
    if with_miniforge:
        installer = lock.miniforge or installer_for(lock.target)
        installer_entry = layout.MINIFORGE + installer.filename
        entries[installer_entry] = miniforge.download(installer)
    if with_envkit:
        from envkit.pack.own_wheels import needed_wheels, own_wheel

        name, content = own_wheel()
        envkit_entry = layout.ENVKIT + name
        entries[envkit_entry] = content
        needed = _fetch(needed_wheels(lock.target), "Gathering envkit's own wheels")
        entries |= {layout.ENVKIT + wheel.name: wheel for wheel in needed}

    # Beside the cache, so that an environment to build in is made of hard links.
    settings.cache_dir().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".pack-", dir=settings.cache_dir()) as scratch:
        wheels = dict(sorted(built_wheels(lock, project.root, Path(scratch)).items()))
        built = {name: layout.BUILT + wheel.name for name, wheel in wheels.items()}
        entries |= {built[name]: wheel for name, wheel in wheels.items()}
        described = {
            "target": lock.target.name,
            "platform": lock.target.platform,
            "manifest": project.path.name,
            "built": built,
        }
        layout.write_pack(output, described, entries)
    unbuilt = sorted(p.name for p in lock.of("pip") if sources.is_source(p) and p.name not in built)
    return Packed(len(lock.packages), list(built), unbuilt, installer_entry, envkit_entry)


def _fetch(packages: list[Package], title: str) -> list[Path]:
    with progress.task(title, unit="bytes") as advance:
        return parallel.each(lambda package: downloads.fetch(package, advance), packages)


def _project_files(project: Project) -> dict[str, bytes]:
    """The manifest, and the project's files that it names. A pack travels, so no login goes along."""
    files: dict[str, bytes] = {}
    scripts = project.manifest.verify_scripts
    waiting = [project.path, *scripts]
    while waiting:
        path = waiting.pop(0)
        name = Path(os.path.relpath(path, project.root)).as_posix()
        if name in files or not path.is_file():
            continue
        if not layout.stays_inside(name):
            progress.warn(f"{name} lies outside the project, so it is not packed")
            continue
        files[name] = path.read_bytes()
        if path in scripts:
            continue
        text = read_text(path, name)
        if strip_credentials(text) != text:
            progress.say(f"The credentials in {name} are left out of the pack.")
            files[name] = strip_credentials(text).encode()
        waiting += [path.parent / included for included in _INCLUDE.findall(re.sub(r"(^|\s)#.*", "", text))]
    return files
