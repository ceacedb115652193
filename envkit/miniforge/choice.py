"""Choose a Miniforge installer, and check that it runs on this machine."""

import os
from dataclasses import replace
from typing import NamedTuple

from envkit import progress
from envkit.errors import UnfitMachineError
from envkit.targets import host
from envkit.targets.miniforge import Installer, installer_for, installer_reason, suits, system_of
from envkit.targets.target import MACHINES, Target, built_in, name_for
from envkit.workspace.project import Project


class InstallerChoice(NamedTuple):
    target: Target
    installer: Installer
    reason: str


def choose(project: Project, name: str | None, version: str | None) -> InstallerChoice:
    """Choose the installer for the named target, or else for this machine.

    It is the release `version` if that is given, else the one in the target's lock, else the newest that
    fits.
    """
    name = name or os.environ.get("ENVKIT_TARGET")
    target = project.target(name) if name else _this_machine()
    lock = project.lock(target.name) if name and not version else None
    if lock and lock.miniforge and lock.target == target:
        return InstallerChoice(target, lock.miniforge, f"the one that the lock of {target.name} records")
    installer = installer_for(target, version)
    if not suits(installer, target):
        progress.warn(f"Miniforge {installer.version} needs a newer system than {system_of(target)}")
    reason = "the release that was asked for" if version else installer_reason(target)
    return InstallerChoice(target, installer, reason)


def check_it_runs_here(choice: InstallerChoice) -> None:
    """Raise if the installer is for another platform, or needs a newer system than this machine's."""
    here = _this_machine()
    target = choice.target
    if here.platform != target.platform:
        raise UnfitMachineError(
            f"the installer for {target.name} cannot run on this machine",
            f"It is for {target.platform}, and this is {here.platform}.",
            f"Leave out --target, or fetch it with `envkit miniforge download --target {target.name}`.",
        )
    if not suits(choice.installer, here):
        older = installer_for(here)
        raise UnfitMachineError(
            f"Miniforge {choice.installer.version} does not run on {system_of(here)}",
            hint=f"Pass --version {older.version}." if suits(older, here) else "Use a newer system.",
        )


def _this_machine() -> Target:
    """Return the CPU target for this machine, with its own macOS or glibc version."""
    machine = host.probe()
    target = built_in(name_for(machine.platform, "cpu")) if machine.platform in MACHINES.values() else None
    if target is None:
        raise UnfitMachineError(
            f"envkit has no target for {machine.platform}",
            f"It knows {', '.join(MACHINES.values())}.",
            "Name a target with --target to get the installer for another machine.",
        )
    return replace(target, macos=machine.macos or target.macos, glibc=machine.glibc or target.glibc)
