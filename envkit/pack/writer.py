"""Gather everything that a lock installs, and write it as one pack."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from envkit import progress
from envkit.errors import EnvkitError
from envkit.install import downloads
from envkit.install.linking.wheel import check_archive
from envkit.install.scratch import scratch_folder
from envkit.install.source import packages as sources
from envkit.lock.model import Lock, Package
from envkit.lock.writer import render
from envkit.miniforge import install as miniforge
from envkit.net import leases
from envkit.net.session import Session
from envkit.pack import format as pack_format
from envkit.pack.builds import build_wheels
from envkit.pack.own_wheels import needed_wheels, own_wheel
from envkit.pack.project_files import project_files
from envkit.targets.miniforge import installer_for
from envkit.targets.target import Target
from envkit.workspace import locks, registry, selection
from envkit.workspace.project import Project

_DOWNLOADS_WHEN_INSTALLED = "cudatoolkit-dev"
"""conda-forge's package holds only a post-link script, which fetches the toolkit from NVIDIA."""

Entries = dict[str, bytes | Path]
"""The content, or the file that holds it, for each name in a pack."""


@dataclass(frozen=True)
class PackOptions:
    must_be_fresh: bool = False
    """Whether to refuse a stale or missing lock, instead of locking."""
    left_out: tuple[str, ...] = ()
    """The groups to leave out."""
    with_miniforge: bool = False
    with_envkit: bool = False
    allow_unbuilt: bool = False
    """Whether to write the pack even if the other machine will have to build some source packages."""


@dataclass(frozen=True)
class Packed:
    size: int
    sha256: str
    packages: int
    built: list[str]
    """The source packages whose wheels are in the pack."""
    unbuilt: list[str]
    """The source packages that the other machine has to build."""
    miniforge: str | None
    """The name in the pack of the Miniforge installer, if it was added."""
    envkit: str | None
    """The name in the pack of envkit's own wheel, if it was added."""


def pack(project: Project, session: Session, target: Target, output: Path, options: PackOptions) -> Packed:
    """Write the target's pack to `output`. Nothing is written if the pack could not be installed offline."""
    pack_format.pack_file(output).check()
    left_out = selection.check_groups(project, options.left_out)
    with leases.using(session.cache):
        if options.must_be_fresh:
            lock = locks.require_fresh(project, target)
        else:
            lock = locks.updated(project, session, target)
        registry.remember(project.root)
        with scratch_folder(session) as scratch:
            return _write(project, session, lock.without(left_out), output, options, scratch)


def _write(
    project: Project, session: Session, lock: Lock, output: Path, options: PackOptions, scratch: Path
) -> Packed:
    """Build and fetch all that the pack holds, and write it."""
    _refuse_what_needs_the_network(session, lock)
    own_files = project_files(project)
    # The builds come first, because one that fails should not cost the download of everything else.
    builds = build_wheels(session, lock, project.path, scratch)
    _report_failed_builds(builds.failures, options.allow_unbuilt)
    wheels = dict(sorted(builds.wheels.items()))

    entries: Entries = {pack_format.LOCK: render(lock).encode()}
    entries |= {pack_format.PROJECT + name: content for name, content in own_files.items()}
    will_compile = any(name in lock.compilers for name in builds.failures)
    locked = _locked_files(session, lock, with_build_tools=will_compile)
    entries |= {pack_format.entry_of(package): file for package, file in locked.items()}
    installer_entry = _add_miniforge(entries, session, lock) if options.with_miniforge else None
    envkit_entry = _add_envkit(entries, session, lock.target) if options.with_envkit else None
    built = {name: pack_format.BUILT + wheel.name for name, wheel in wheels.items()}
    entries |= {built[name]: wheel for name, wheel in wheels.items()}

    description = {
        "target": lock.target.name,
        "platform": lock.target.platform,
        "manifest": project.path.name,
        "built": built,
    }
    # The store has checked these files.
    known_hashes = {pack_format.entry_of(package): package.sha256 for package in locked}
    sha256 = pack_format.write_pack(output, description, entries, known_hashes)
    return Packed(
        size=output.stat().st_size,
        sha256=sha256,
        packages=len(lock.packages),
        built=list(built),
        unbuilt=sorted(builds.failures),
        miniforge=installer_entry,
        envkit=envkit_entry,
    )


def _refuse_what_needs_the_network(session: Session, lock: Lock) -> None:
    """Refuse a package that downloads as it installs and, if envkit is offline, files that are not cached."""
    if lock.find(_DOWNLOADS_WHEN_INSTALLED, "conda"):
        raise EnvkitError(
            f"a pack cannot hold {_DOWNLOADS_WHEN_INSTALLED}",
            "It downloads the CUDA toolkit while it is installed, and a pack must install with no network.",
            "Remove it, and write the pack on a machine that has nvcc. The pack then holds what is compiled.",
        )
    uncached = [p for p in lock.packages if p.is_download and not downloads.cached(session, p)]
    commits = sources.missing(session, [package for package in lock.packages if package.is_git], lock)
    downloads.refuse_if_offline(session, uncached + commits)


def _report_failed_builds(failures: Mapping[str, EnvkitError], allow_unbuilt: bool) -> None:
    """Raise one error for all the failures, or warn of each if the user allows them."""
    if allow_unbuilt:
        for error in failures.values():
            progress.warn("\n".join(filter(None, (error.what, error.why, error.hint))))
    elif failures:
        reasons = [line for error in failures.values() for line in (f"{error.what}.", error.why) if line]
        hints = dict.fromkeys(error.hint for error in failures.values() if error.hint)
        last_resort = "If the other machine has the sources and the tools to build, pass --allow-unbuilt."
        raise EnvkitError(
            f"no pack was written, because it would have no wheel of {', '.join(failures)}",
            "\n".join(reasons),
            "\n".join([*hints, last_resort]),
        )


def _locked_files(session: Session, lock: Lock, with_build_tools: bool) -> dict[Package, Path]:
    """Fetch the lock's conda packages, wheels and sdists, and return their files in the pack's order."""
    wanted = {*lock.packages, *(lock.build_tools if with_build_tools else ())}
    packages = sorted((package for package in wanted if package.is_download), key=pack_format.entry_of)
    files = downloads.fetch_all(session, packages, f"Gathering {len(packages)} packages")
    for package, file in files.items():
        if package.manager == "pip" and not package.needs_building:
            check_archive(package.name, file)
    return files


def _add_miniforge(entries: Entries, session: Session, lock: Lock) -> str:
    """Add the lock's Miniforge installer, and return its name in the pack."""
    installer = lock.miniforge or installer_for(lock.target)
    entries[pack_format.MINIFORGE + installer.filename] = miniforge.download(session, installer)
    return pack_format.MINIFORGE + installer.filename


def _add_envkit(entries: Entries, session: Session, target: Target) -> str:
    """Add envkit's own wheel and its dependencies, and return that wheel's name in the pack."""
    name, content = own_wheel()
    entries[pack_format.ENVKIT + name] = content
    needed = downloads.fetch_all(session, needed_wheels(session, target), "Gathering envkit's own wheels")
    entries.update({pack_format.ENVKIT + wheel.name: wheel for wheel in needed.values()})
    return pack_format.ENVKIT + name
