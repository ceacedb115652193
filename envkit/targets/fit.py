"""The one answer to "does this torch run on that machine?"."""

from dataclasses import dataclass, replace
from typing import Literal

from envkit.targets import facts
from envkit.targets.facts import numbers
from envkit.targets.host import Host
from envkit.targets.needs import Needs
from envkit.targets.target import Target

_NAMES = {"macos": "macOS", "glibc": "glibc", "driver": "NVIDIA driver"}


@dataclass(frozen=True)
class Shortfall:
    """Something that a build needs and a machine lacks. As text, it follows the build's name."""

    part: Literal["macos", "glibc", "driver", "kernels", "unknown", "jetson", "unreal"]
    needed: str = ""
    present: str = ""

    @property
    def is_of_gpu(self) -> bool:
        return self.part not in ("macos", "glibc")

    def __str__(self) -> str:
        if self.part == "unknown":
            return "is a variant whose GPUs and driver envkit does not know"
        if self.part == "jetson":
            return "does not run on a Jetson before JetPack 7, which needs NVIDIA's own builds of torch"
        if self.part == "unreal":
            return (
                f"cannot run on {self.present}, which is no real machine: that GPU needs driver {self.needed}"
            )
        if self.part == "kernels":
            return f"has no kernels for {self.present}"
        return f"needs {_NAMES[self.part]} {self.needed} or later, not {self.present}"


def shortfalls(needs: Needs, variant: str, machine: Target | Host) -> list[Shortfall]:
    """Return what the build needs and the machine lacks.

    Every GPU of a target must fit. On a real host one is enough, since another may only drive the display.
    """
    found = _too_old("macos", needs.macos, machine.macos) + _too_old("glibc", needs.glibc, machine.glibc)
    if isinstance(machine, Target):
        return found + (
            _impossible_pairs(machine) or _gpu_shortfalls(needs, variant, machine.driver, machine.gpu)
        )
    if machine.driver_cuda and (machine.driver_cuda,) >= facts.variant_order(variant)[:1]:
        # With NVIDIA's forward-compatibility package, an old driver runs a later CUDA.
        needs = replace(needs, driver=None)
    gpus = machine.gpus_for(facts.accelerator_of(variant))
    if any(facts.is_old_jetson(gpu.architecture, machine.driver) for gpu in gpus):
        return [*found, Shortfall("jetson")]
    per_gpu = [
        _gpu_shortfalls(needs, variant, machine.driver, (gpu.architecture,) if gpu.architecture else ())
        for gpu in gpus
    ]
    return found + min(per_gpu, key=len, default=[])


def _impossible_pairs(target: Target) -> list[Shortfall]:
    """Return a shortfall for each of the target's GPUs that is newer than its driver."""
    found = []
    for gpu in target.gpu:
        first = facts.first_driver(gpu)
        if first and _too_old("driver", first, target.driver):
            found.append(Shortfall("unreal", first, f"{gpu} with driver {target.driver}"))
    return found


def _gpu_shortfalls(needs: Needs, variant: str, driver: str | None, gpus: tuple[str, ...]) -> list[Shortfall]:
    floor = needs.driver
    if floor and driver and "." not in driver:  # "525" names a series, which is taken to be up to date
        floor = floor.partition(".")[0]
    found = _too_old("driver", floor, driver)
    if lacking := [gpu for gpu in gpus if needs.gpus and not facts.covers(needs.gpus, gpu, variant)]:
        found.append(Shortfall("kernels", ", ".join(needs.gpus), ", ".join(lacking)))
    return found


def _too_old(
    part: Literal["macos", "glibc", "driver"], needed: str | None, present: str | None
) -> list[Shortfall]:
    if needed and present and numbers(present) < numbers(needed):
        return [Shortfall(part, needed, present)]
    return []
