"""`envkit targets`: list every target, the torch that it would get, and whether this machine can run it."""

from dataclasses import dataclass, replace

from envkit.errors import EnvkitError
from envkit.lock.model import Options, Torch
from envkit.manifest.model import PipRequirement
from envkit.manifest.request import request_for
from envkit.resolve.torch.preview import preview
from envkit.targets.fit import shortfalls
from envkit.targets.host import Host
from envkit.targets.needs import Needs
from envkit.targets.target import BUILT_IN, Target
from envkit.workspace import target_choice
from envkit.workspace.project import Project

_DEVICES = {"cuda": "NVIDIA GPU", "rocm": "AMD GPU", "xpu": "Intel GPU", "mps": "Apple GPU"}


@dataclass(frozen=True)
class Listed:
    target: Target
    declared: bool
    locked: bool
    torch: Torch | None
    """The locked torch, or without a lock, the one that the bundled data predicts."""
    obstacle: str | None
    """Why this machine cannot run it."""


def listing(project: Project, host: Host) -> list[Listed]:
    """Return the declared and locked targets, and then the other built-in ones."""
    targets = dict.fromkeys([*project.targets(), *map(project.target, BUILT_IN)])
    return [_listed(project, target, host) for target in targets]


def _listed(project: Project, target: Target, host: Host) -> Listed:
    try:
        torch, needed = _expected(project, target)
        found = [str(each) for each in shortfalls(needed, torch.variant if torch else "cpu", host)]
    except EnvkitError as error:
        torch, found = None, [error.what]
    if target.platform != host.platform:
        found = ["another platform"]
    elif not target_choice.has_device(target, host):
        found = [f"no {_DEVICES[target.accelerator]}"]
    is_locked = project.lock_path(target.name).exists()
    return Listed(target, target.name in project.declared, is_locked, torch, " and ".join(found) or None)


def _expected(project: Project, target: Target) -> tuple[Torch | None, Needs]:
    """Return the target's torch and what it needs, from its lock or else from the bundled data."""
    if lock := project.lock(target.name):
        return lock.torch, lock.needs
    request = request_for(project.manifest, target)
    if not project.has_manifest:
        request = replace(request, pip=(PipRequirement("torch"),))
    expected = preview(request, Options())
    return expected.torch, expected.needs
