"""Check torch's names for devices, and find the device that an environment is meant for."""

import re

from envkit.errors import InputError, did_you_mean
from envkit.install.runtime import Runtime
from envkit.targets import host
from envkit.targets.needs import best_accelerator
from envkit.targets.target import device_of

DEVICES = ("cpu", "cuda", "mps", "xpu")
VISIBLE_GPUS = {
    "cuda": ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"),
    "xpu": ("ZE_AFFINITY_MASK",),
}
"""The variables that limit which GPUs a process sees."""


def check_device(device: str | None) -> None:
    """Refuse a name that is not a torch device."""
    if device is not None and not re.fullmatch(r"cpu|mps|(cuda|xpu)(:(0|[1-9][0-9]{0,2}))?", device):
        hint = did_you_mean(device, DEVICES) + "Pass one of those."
        raise InputError(
            f"unknown device '{device}'",
            "A device is cpu, mps, cuda or xpu; the last two take an index, as in cuda:1.",
            "ROCm's device is cuda." if device == "rocm" else hint,
        )


def own_device(runtime: Runtime, machine: host.Host | None = None) -> str:
    """Return the target's device, or for an environment with no lock, this machine's best."""
    if runtime.lock:
        return runtime.lock.target.device
    return device_of(best_accelerator(machine or host.probe()))
