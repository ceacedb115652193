"""Work out what a build needs from a machine, and which target describes this machine."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from envkit import advice
from envkit.targets import facts
from envkit.targets.facts import numbers
from envkit.targets.host import Gpu, Host
from envkit.targets.target import DEFAULT_GLIBC, DEFAULT_MACOS, MACHINES, Target, built_in, name_for


@dataclass(frozen=True)
class Needs:
    """The oldest system and driver that a build runs on, and the GPUs that it supports."""

    macos: str | None = None
    glibc: str | None = None
    driver: str | None = None
    gpus: tuple[str, ...] = ()
    """The architectures with kernels. Empty when any will do, or the data does not say."""

    def describe(self) -> str:
        floors = {"macOS": self.macos, "glibc": self.glibc, "NVIDIA driver": self.driver}
        parts = [f"{name} {floor} or later" for name, floor in floors.items() if floor]
        return "; ".join([*parts, f"a GPU of {', '.join(self.gpus)}"] if self.gpus else parts)


def needs_of_build(target: Target, version: str, variant: str, os_floor: str | None) -> Needs:
    """Return what a build needs. `os_floor` is the oldest macOS or glibc that its files load on."""
    floors = [os_floor, facts.nearest_release(version).get("mps") if target.accelerator == "mps" else None]
    floor = max(filter(None, floors), key=numbers, default=None)
    return Needs(
        macos=floor if target.system == "osx" else None,
        glibc=floor if target.system == "linux" else None,
        driver=facts.minimum_driver(variant, target.platform),
        gpus=facts.architectures(variant, version, target.platform) or (),
    )


class Obstacle(Enum):
    """Why envkit does not pick a GPU by itself."""

    NO_KERNELS = auto()
    SMALL = auto()
    OLD_JETSON = auto()


def obstacle(gpu: Gpu, host: Host) -> Obstacle | None:
    """Return why envkit would not choose this GPU, or None if it would."""
    if gpu.accelerator == "xpu" and not gpu.architecture:
        return Obstacle.NO_KERNELS
    if gpu.accelerator == "rocm" and gpu.architecture:
        if not facts.has_rocm_kernels(gpu.architecture):
            return Obstacle.NO_KERNELS
        if gpu.architecture in facts.integrated("small"):
            return Obstacle.SMALL
    return Obstacle.OLD_JETSON if facts.is_old_jetson(gpu.architecture, host.driver) else None


def trains_on(host: Host, accelerator: str) -> bool:
    """Return whether the machine has a usable device of this kind."""
    return accelerator == "cpu" or any(not obstacle(gpu, host) for gpu in host.gpus_for(accelerator))


def best_accelerator(host: Host) -> str:
    return next(each for each in ("mps", "cuda", "rocm", "xpu", "cpu") if trains_on(host, each))


def settings_for(host: Host, accelerator: str | None = None) -> dict[str, str]:
    """Return the target settings that describe this machine, with `base` first."""
    accelerator = accelerator or best_accelerator(host)
    settings = {"base": name_for(host.platform, accelerator)}
    if host.macos and numbers(host.macos) < numbers(DEFAULT_MACOS):
        settings["macos"] = facts.series(host.macos + ".0")
    if host.glibc and numbers(host.glibc) < numbers(DEFAULT_GLIBC):
        settings["glibc"] = host.glibc
    if accelerator == "cuda" and host.driver:
        settings["driver"] = host.driver
    known = {gpu.architecture: gpu for gpu in host.gpus_for(accelerator) if gpu.architecture}

    def merit(name: str) -> tuple[object, ...]:
        return not obstacle(known[name], host), name not in facts.integrated("large"), numbers(name)

    if accelerator in ("cuda", "rocm") and known:
        settings["gpu"] = max(known, key=merit)
    return settings


def target_for(host: Host, accelerator: str | None = None) -> Target | None:
    """Return the target that describes this machine, or None if envkit supports no such machine."""
    settings = settings_for(host, accelerator) if host.platform in MACHINES.values() else {}
    if not (base := built_in(settings.get("base", ""))):
        return None
    macos, glibc = settings.get("macos", base.macos), settings.get("glibc", base.glibc)
    gpu = (settings["gpu"],) if "gpu" in settings else ()
    return replace(base, macos=macos, glibc=glibc, driver=settings.get("driver"), gpu=gpu)


def declaration(name: str, settings: dict[str, str]) -> str:
    """Return the lines that declare a target in the manifest."""
    return advice.block(["targets", name], settings)
