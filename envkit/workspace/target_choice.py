"""Check that this machine can run a lock, and choose a target when none is named."""

import os
from contextlib import suppress
from dataclasses import replace

from envkit import advice, progress
from envkit.errors import EnvkitError, InputError, NoSolutionError, UnfitMachineError
from envkit.lock.model import Lock, Options
from envkit.manifest.starter import starter_text
from envkit.resolve.torch.preview import Preview, preview
from envkit.targets import fit, needs
from envkit.targets.host import Host, host_platform, probe
from envkit.targets.target import MACHINES, Target, built_in, name_for
from envkit.workspace.project import Project

_MACHINE_WORDS = {
    "osx-arm64": "an Apple silicon Mac",
    "osx-64": "an Intel Mac",
    "linux-64": "x86-64 Linux",
    "linux-aarch64": "Arm Linux",
    "win-64": "Windows",
}
_OBSTACLE_WORDS = {
    needs.Obstacle.NO_KERNELS: "no build of torch has kernels for it",
    needs.Obstacle.SMALL: "it is a small integrated one. To use it anyway, pass --target linux-rocm",
    needs.Obstacle.OLD_JETSON: "a Jetson before JetPack 7 needs NVIDIA's own builds of torch",
}


def check_platform(target: Target, next_step: str) -> None:
    """Fail unless the target is for this machine's operating system and processor."""
    if target.platform != host_platform():
        raise wrong_platform(target, next_step)


def wrong_platform(target: Target, next_step: str) -> UnfitMachineError:
    machine = _MACHINE_WORDS[target.platform]
    return UnfitMachineError(
        f"{target.name} cannot be installed on this machine",
        f"It is for {machine} ({target.platform}), and this is {host_platform()}.",
        f"On {machine}, {next_step}",
    )


def check_machine(lock: Lock, host: Host, with_gpu: bool) -> None:
    """Fail if this machine's system is too old for the lock, or `with_gpu`, its GPU or driver."""
    if not (found := shortfalls_here(lock, host, with_gpu)):
        return
    subject = f"Its lock, with torch {lock.torch.version}," if lock.torch else "Its lock"
    raise UnfitMachineError(
        f"this machine cannot run {lock.target.name}",
        f"{subject} {' and '.join(map(str, found))}.",
        _one_that_fits(lock.target, host, found),
    )


def _one_that_fits(target: Target, host: Host, found: list[fit.Shortfall]) -> str:
    """Return advice that declares a target which this machine can run."""
    parts = {shortfall.part for shortfall in found}
    settings = needs.settings_for(host, "cpu" if "jetson" in parts else target.accelerator)
    # Only releases go back far enough for an older macOS or driver.
    if target.channel != "stable" and parts.isdisjoint({"macos", "driver"}):
        settings["base"] += f"-{target.channel}"
    name = f"my-{settings['base']}"
    lines = needs.declaration(name, settings)
    return f"Declare a target that fits, and run {advice.command(f'create --target {name}')}:\n{lines}"


def shortfalls_here(lock: Lock, host: Host, with_gpu: bool = True) -> list[fit.Shortfall]:
    """Return what the lock needs and this machine lacks."""
    found = fit.shortfalls(lock.needs, lock.torch.variant if lock.torch else "cpu", host)
    return [shortfall for shortfall in found if with_gpu or not shortfall.is_of_gpu]


def has_device(target: Target, host: Host) -> bool:
    return target.accelerator == "cpu" or bool(host.gpus_for(target.accelerator))


def _preview(project: Project, target: Target) -> Preview:
    return preview(project.request(target), Options())


def remembered_target(project: Project, given: str | None) -> Target | None:
    """Return the named target, or the one last installed if the manifest still knows it."""
    name = project.named_target(given)
    is_usable = name and (is_named(given) or name in project.declared or built_in(name))
    return project.target(name) if name and is_usable else None


def named_or_only(project: Project, given: str | None) -> Target:
    """Return the target that is named or was installed last, or else the project's only one."""
    if name := project.named_target(given):
        return project.target(name)
    known = project.targets()
    if len(known) != 1:
        why = f"This project has {', '.join(target.name for target in known)}." if known else ""
        raise InputError("no target is named", why, "Pass --target; `envkit targets` lists them.")
    return known[0]


def is_named(given: str | None) -> bool:
    """Return whether the user named a target, by --target or ENVKIT_TARGET."""
    return bool(given or os.environ.get("ENVKIT_TARGET"))


def starter(project: Project, given: str | None) -> tuple[str, str]:
    """Return a target's name, and the text of a first manifest that declares it for this machine."""
    host = probe()
    if not (target := remembered_target(project, given)):
        target = plain_target(host)
        _warn_of_choice(target, host)
    settings = needs.settings_for(host, target.accelerator) if target.platform == host.platform else {}
    settings.pop("base", None)
    return target.name, starter_text(target.name, settings)


def best_target(project: Project, host: Host) -> tuple[Target, str]:
    """Return the best declared target that this machine can run, or else a derived one, and why."""
    best = needs.best_accelerator(host)
    usable = [
        declared.target
        for declared in project.declared.values()
        if declared.target.platform == host.platform and needs.trains_on(host, declared.target.accelerator)
    ]
    # `platforms:` says nothing about GPUs, so its CPU target does not outrank one.
    if not project.manifest.targets and best != "cpu":
        usable = []
    usable.sort(key=lambda t: (t.accelerator == "cpu", t.channel != "stable", t.accelerator != best))
    if target := next((target for target in usable if not _shortfalls(project, target, host)), None):
        reason = "the best declared target that this machine can run"
        if target.accelerator == "cpu" and usable[0].accelerator != "cpu":
            found = _shortfalls(project, usable[0], host)
            progress.warn(
                f"the GPU is not used: the torch of {usable[0].name} {' and '.join(map(str, found))}. "
                + _one_that_fits(usable[0], host, found)
            )
    else:
        target, reason = _derived(project, host)
    declared = [each.target for each in project.manifest.targets.values()]
    _warn_of_choice(target, host, wants_gpu=not declared or any(t.accelerator != "cpu" for t in declared))
    return target, reason


def _warn_of_choice(target: Target, host: Host, wants_gpu: bool = True) -> None:
    """Warn where the chosen target may surprise the user, as when it leaves a GPU unused."""
    for sentence in host.unknown:
        progress.warn(sentence)
    if target.accelerator != "cpu":
        return
    for gpu in host.gpus:
        # Nearly every PC has an old Intel GPU.
        if gpu.accelerator != "xpu" and (obstacle := needs.obstacle(gpu, host)):
            progress.warn(f"the GPU, {gpu.name}, is not used: {_OBSTACLE_WORDS[obstacle]}")
    if host.login_node and wants_gpu:
        progress.warn(
            f"this looks like a cluster's login node. It has no GPU, so the target is {target.name}. "
            f"For the GPU nodes, name theirs: `envkit create --target {name_for(host.platform, 'cuda')}`."
        )


def plain_target(host: Host) -> Target:
    """Return the built-in target for this machine's best device."""
    if host.platform not in MACHINES.values():
        why = f"envkit has targets for {', '.join(MACHINES.values())}."
        raise UnfitMachineError(
            f"there is no target for {host.platform}", why, "Lock here, and install elsewhere."
        )
    names = (name_for(host.platform, accelerator) for accelerator in (needs.best_accelerator(host), "cpu"))
    return next(filter(None, map(built_in, names)))


def _shortfalls(project: Project, target: Target, host: Host) -> list[fit.Shortfall]:
    """Return what this machine lacks for the target, by its lock or else by the bundled data."""
    try:
        known = project.lock(target.name) or _preview(project, target)
    except EnvkitError:
        return []  # creating it will say what is wrong
    return fit.shortfalls(known.needs, known.torch.variant if known.torch else "cpu", host)


def _derived(project: Project, host: Host) -> tuple[Target, str]:
    """Return the built-in target that suits this machine and the manifest, and the reason."""
    plain, cpu = project.target(plain_target(host).name), project.target(name_for(host.platform, "cpu"))
    with suppress(NoSolutionError):  # creating it will say what is wrong
        if plain != cpu and _preview(project, cpu).wants_cpu:
            return cpu, f"the manifest asks for a CPU build; --target {plain.name} overrules it"
    return _for_gpu(project, plain, host), "derived from this machine's hardware"


def _for_gpu(project: Project, plain: Target, host: Host) -> Target:
    """Return `plain`, or a variant such as linux-cu126 if the newest build does not suit the GPU."""
    if plain.accelerator not in ("cuda", "rocm") or not _shortfalls(project, plain, host):
        return plain
    settings = needs.settings_for(host, plain.accelerator)
    described = replace(plain, driver=settings.get("driver"), gpu=tuple(filter(None, [settings.get("gpu")])))
    try:
        torch = _preview(project, described).torch
    except NoSolutionError as error:
        raise UnfitMachineError(error.what, error.why, error.hint) from None
    return project.target(name_for(host.platform, torch.variant)) if torch else plain
