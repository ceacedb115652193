"""Find the device, and show that it runs a kernel."""

from __future__ import annotations

import ctypes
import platform
import re
import sys
from typing import Any

import torch

from .job import Failed, Job, Skipped


def _release() -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", torch.__version__)[:2])


def need_torch(release: tuple[int, ...], feature: str) -> None:
    """Skip the check if torch is older than the release that brought this feature."""
    if _release() < release:
        raise Skipped(f"{feature} needs torch {'.'.join(map(str, release))}")


def backend(kind: str) -> Any:
    """Return torch's module for this kind of device, or None if this torch has none."""
    return getattr(torch.backends if kind == "mps" else torch, kind, None)


def is_available(kind: str) -> bool:
    return kind == "cpu" or bool(backend(kind) and backend(kind).is_available())


def count(kind: str) -> int:
    return int(backend(kind).device_count()) if kind in ("cuda", "xpu") else 1


def select(device: str) -> None:
    """Make the device torch's current one."""
    kind, _, index = device.partition(":")
    if kind in ("cuda", "xpu"):
        backend(kind).set_device(int(index or 0))


def is_on(tensor: Any, device: str) -> bool:
    kind, _, index = device.partition(":")
    return bool(tensor.device.type == kind and (tensor.device.index or 0) == int(index or 0))


def assert_on_device(tensor: Any, device: str) -> None:
    """Fail the check if the tensor is not on the device."""
    if not is_on(tensor, device):
        raise Failed(f"a tensor made on {device} is on {tensor.device}", "misplaced")


def use_full_precision(kind: str) -> None:
    """Switch off TF32, which keeps only 10 bits and is cuDNN's default."""
    if hasattr(torch, "set_float32_matmul_precision"):
        torch.set_float32_matmul_precision("highest")  # it also rules bfloat16 products on the CPU
    # The older switches also set the fp32_precision ones of 2.9; the reverse makes torch.compile raise.
    if hasattr(torch.backends.cudnn, "allow_tf32"):
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        if kind == "xpu" and hasattr(torch.backends.mkldnn, "allow_tf32"):
            torch.backends.mkldnn.allow_tf32 = False
    elif hasattr(torch.backends.cudnn, "conv"):  # before 1.7 there is no TF32
        cudnn = torch.backends.cudnn
        for switch in (torch.backends, torch.backends.cuda.matmul, cudnn.conv, cudnn.rnn):
            switch.fp32_precision = "ieee"


def find(job: Job) -> None:
    """Select and describe the wanted device. If the machine has none, go on with the CPU."""
    use_full_precision(job.kind)
    # More threads only slow jobs this small, most of all on a busy machine.
    torch.set_num_threads(1)
    if not is_available(job.kind):
        if not job.request["absent"]:
            raise Failed(f"torch cannot use {job.device}: {_refusal(job.device)}", "unusable-device")
        job.device = "cpu"
        job.tell(device=_describe("cpu"))
        raise Skipped(job.request["absent"])
    if int(job.device.partition(":")[2] or 0) >= count(job.kind):
        raise Failed(f"there is no {job.device}: torch counts {count(job.kind)} from {job.kind}:0")
    select(job.device)
    described = _describe(job.device)
    job.tell(device=described)
    job.passed("device", f"{job.device}: {described['name']}")


def _refusal(device: str) -> str:
    """Return torch's reason for not using the device. is_available() gives none, but an allocation does."""
    try:
        torch.zeros(1, device=device)
    except Exception as error:
        return str(error)
    return "it reports the device as unavailable"


def _describe(device: str) -> dict[str, Any]:
    kind, _, index = device.partition(":")
    described: dict[str, Any] = {"id": device, "name": platform.machine(), "count": count(kind)}
    described["backends"] = [name for name in ("gloo", "nccl", "xccl") if has_backend(name)]
    described["has_torchrun"] = _release() >= (1, 9)
    if kind == "mps":
        described["name"] = "Apple GPU"
    elif kind == "xpu":
        described["name"] = torch.xpu.get_device_name(int(index or 0))
    elif kind == "cuda":
        card = torch.cuda.get_device_properties(int(index or 0))
        if getattr(torch.version, "hip", None):
            described["architecture"] = getattr(card, "gcnArchName", "").partition(":")[0]
        else:
            described.update(architecture=f"sm_{card.major}{card.minor}", driver_cuda=_driver_cuda())
        described.update(name=card.name, built_for=getattr(torch.cuda, "get_arch_list", lambda: None)())
    return described


def has_backend(name: str) -> bool:
    return bool(getattr(torch.distributed, f"is_{name}_available", lambda: False)())


def _driver_cuda() -> int | None:
    """Return the CUDA major version of the loaded driver, which a compatibility package can raise."""
    version = ctypes.c_int()
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        return None if driver.cuDriverGetVersion(ctypes.byref(version)) else version.value // 1000
    except (OSError, AttributeError):
        return None


def kernel(job: Job, name: str = "device.kernel") -> None:
    """Check a matrix product of small whole numbers, which is exact in float32, against plain Python."""
    rows = [[float((3 * row + 5 * column) % 7 - 3) for column in range(16)] for row in range(16)]
    expected = [sum(a * b for a, b in zip(row, column)) * 2 + 1 for row in rows for column in zip(*rows)]
    matrix = torch.tensor(rows, device=job.device)
    product = matrix @ matrix * 2 + 1
    assert_on_device(product, job.device)
    wrong = sum(got != wanted for got, wanted in zip(product.cpu().flatten().tolist(), expected))
    job.counted(name, wrong, len(expected), "values of a matrix product are exact")
