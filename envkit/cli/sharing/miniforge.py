"""envkit miniforge"""

import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from envkit.cli import options, output
from envkit.errors import UnfitMachineError
from envkit.legacy import mirrors
from envkit.miniforge import install as miniforge
from envkit.targets import host
from envkit.targets.miniforge import Installer, installer_for, installer_reason, suits, system_of
from envkit.targets.target import MACHINES, Target, built_in, name_for
from envkit.workspace.project import MANIFEST_NAMES, Project

FORMAT = 1


def choosing(function: Callable[..., Any]) -> Callable[..., Any]:
    target = click.option(
        "--target",
        "-t",
        metavar="NAME",
        shell_complete=options.complete_target,
        help="The target. Default: ENVKIT_TARGET, then this machine.",
    )
    version = click.option(
        "--version",
        metavar="TAG",
        envvar="ENVKIT_MINIFORGE_VERSION",
        help="A release, such as 26.3.2-3. Default: the lock's, else the newest known one that fits.",
    )
    return options.file(target(version(options.as_json(options.common(function)))))


@click.group()
@options.common
def command() -> None:
    """Choose, download or install Miniforge."""


@command.command()
@choosing
def url(file: Path | None, target: str | None, version: str | None, as_json: bool) -> None:
    """Print the installer's URL, with no network."""
    chosen, installer, reason = _choose(file, target, version)
    if as_json:
        output.out_json(_described(chosen, installer, reason))
    else:
        output.err(f"Miniforge {installer.version}: {reason}.")
        output.out(mirrors.served(installer.url))


@command.command()
@choosing
@click.option(
    "--output",
    "-o",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Copy the installer into this folder. Default: leave it in the cache.",
)
def download(
    file: Path | None, target: str | None, version: str | None, as_json: bool, folder: Path | None
) -> None:
    """Download the installer, check its sha256, and print its path."""
    from envkit.files import write_atomically

    chosen, installer, reason = _choose(file, target, version)
    path = stored = miniforge.download(installer)
    if folder:
        path = folder.absolute() / stored.name
        write_atomically(path, stored.read_bytes())
    if as_json:
        checked = replace(installer, sha256=stored.parent.name)
        output.out_json(_described(chosen, checked, reason) | {"path": str(path)})
    else:
        output.out(str(path))


@command.command()
@choosing
@click.option(
    "--prefix",
    type=click.Path(path_type=Path),
    default="~/miniforge3",
    show_default=True,
    help="A new or empty folder, or a Miniforge to reuse.",
)
def install(file: Path | None, target: str | None, version: str | None, as_json: bool, prefix: Path) -> None:
    """Install Miniforge unattended, leaving shell profiles alone."""
    chosen, installer, _ = _choose(file, target, version)
    _check_it_runs_here(chosen, installer)
    found = miniforge.install(installer, prefix, any_version=version is None)
    conda = miniforge.conda_in(found.prefix)
    if as_json:
        place = {"prefix": str(found.prefix), "conda": str(conda)}
        output.out_json(
            {"format": FORMAT, **place, "conda_version": found.conda_version, "reused": found.reused}
        )
        return
    done = "Reusing the Miniforge" if found.reused else f"Installed Miniforge {installer.version}"
    output.out(f"{done} in {found.prefix}, with conda {found.conda_version}.")
    activate = conda.with_name("activate")
    line = f"{activate}.bat" if sys.platform == "win32" else f". {shlex.quote(str(activate))}"
    output.out(f"No shell profile was changed. To use it in this shell: {line}")


def _choose(file: Path | None, name: str | None, version: str | None) -> tuple[Target, Installer, str]:
    recorded = None
    if name := name or os.environ.get("ENVKIT_TARGET"):
        project = Project.nearest(file) or Project(Path(MANIFEST_NAMES[0]))
        target = project.target(name)
        recorded = None if version else project.lock(target.name)
    else:
        target = _this_machine()
    if recorded and recorded.miniforge and recorded.target == target:
        return target, recorded.miniforge, f"the one that the lock of {target.name} records"
    installer = installer_for(target, version)
    if not suits(installer, target):
        output.Terminal().warn(f"Miniforge {installer.version} needs a newer system than {system_of(target)}")
    return target, installer, "the release that was asked for" if version else installer_reason(target)


def _this_machine() -> Target:
    machine = host.probe()
    target = built_in(name_for(machine.platform, "cpu")) if machine.platform in MACHINES.values() else None
    if target is None:
        raise UnfitMachineError(
            f"envkit has no target for {machine.platform}",
            f"It knows {', '.join(MACHINES.values())}.",
            "Name a target with --target to get the installer for another machine.",
        )
    return replace(target, macos=machine.macos or target.macos, glibc=machine.glibc or target.glibc)


def _check_it_runs_here(target: Target, installer: Installer) -> None:
    here = _this_machine()
    if here.platform != target.platform:
        raise UnfitMachineError(
            f"the installer for {target.name} cannot run on this machine",
            f"It is for {target.platform}, and this is {here.platform}.",
            f"Leave out --target, or fetch it with `envkit miniforge download --target {target.name}`.",
        )
    if not suits(installer, here):
        older = installer_for(here)
        raise UnfitMachineError(
            f"Miniforge {installer.version} does not run on {system_of(here)}",
            hint=f"Pass --version {older.version}." if suits(older, here) else "Use a newer system.",
        )


def _described(target: Target, installer: Installer, reason: str) -> dict[str, object]:
    return {
        "format": FORMAT,
        "platform": target.platform,
        "version": installer.version,
        "url": mirrors.served(installer.url),
        "sha256": installer.sha256,
        "reason": reason,
    }
