"""Hide the differences between devices: waiting for one, its memory, and its reduced precision."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch

from .refusal import Refusal


class Device:
    """The device under test. Creating one raises a Refusal if torch cannot compute on it."""

    def __init__(self, name: str) -> None:
        self.kind = name.partition(":")[0]
        try:
            # is_available() gives no reason; running a kernel does.
            self.torch = (torch.ones(1, device=name) + 1).device
        except Exception as error:
            raise Refusal("device", f"torch {torch.__version__} cannot use {name}", str(error)) from error
        self._backend: Any = getattr(torch, self.kind, None)
        self._mps_peak = 0
        if self.kind in ("cuda", "xpu"):
            getattr(torch, self.kind).set_device(self.torch)

    def name(self) -> str | None:
        """Return the GPU's name, or None where torch does not know it."""
        return str(self._backend.get_device_name(self.torch)) if self.kind in ("cuda", "xpu") else None

    def synchronise(self) -> None:
        """Wait until the device has finished all queued work."""
        if self.kind == "cpu":
            return
        if hasattr(self._backend, "synchronize"):
            self._backend.synchronize()
        else:  # MPS before torch 2.0: a copy back waits for the one queue
            torch.ones(1, device=self.torch).cpu()

    def sample_memory(self) -> None:
        """Note the memory in use on MPS, which keeps no peak but holds on to what it took during a step."""
        if self.kind == "mps" and hasattr(self._backend, "driver_allocated_memory"):
            self._mps_peak = max(self._mps_peak, torch.mps.driver_allocated_memory())

    def peak_memory(self) -> int | None:
        """Return the most bytes that were in use, or None if that is unknown."""
        if self.kind == "cpu":
            return _peak_resident_bytes()
        if self.kind == "mps":
            return self._mps_peak or None
        return int(self._backend.max_memory_allocated(self.torch))

    def autocast(self, precision: str) -> Any:
        """Return a reusable context that computes in that precision, or refuse one that the device lacks."""
        if precision == "fp32":
            return nullcontext()
        wanted = torch.float16 if precision == "fp16" else torch.bfloat16
        square = torch.ones(8, 8, device=self.torch)
        try:
            context = torch.autocast(self.kind, dtype=wanted)
            with context:
                # Where torch lacks the type it may only warn, and carry on in float32.
                if torch.mm(square, square).dtype != wanted:
                    raise RuntimeError("autocast left the operation in float32")
        except (RuntimeError, AssertionError) as error:
            raise Refusal(
                "input",
                f"torch {torch.__version__} cannot train in {precision} on {self.kind}",
                str(error),
                "Leave out --mixed-precision, or give it the other of fp16 and bf16.",
            ) from error
        return context

    def loss_scaler(self, precision: str) -> Any:
        """Return a GradScaler for fp16.

        MPS and XPU get none, because it computes in float64, which many torch releases lack there.
        """
        if precision != "fp16" or self.kind in ("mps", "xpu"):
            return None
        if hasattr(getattr(torch, "amp", None), "GradScaler"):
            return torch.amp.GradScaler(self.kind)
        return torch.cuda.amp.GradScaler(enabled=self.kind == "cuda")


def seconds_without_a_core() -> float:
    """Return how long this thread has waited for a core while others ran. Only Linux tells."""
    try:
        return int(Path("/proc/self/schedstat").read_text().split()[1]) / 1e9
    except OSError:
        return 0.0


if sys.platform == "win32":
    import ctypes

    def _peak_resident_bytes() -> int | None:
        # PROCESS_MEMORY_COUNTERS: two 32-bit fields, then eight sizes, of which the peak is the first.
        counters = (ctypes.c_uint64 * 9)()
        this_process = ctypes.c_void_p(-1)
        known = ctypes.windll.psapi.GetProcessMemoryInfo(this_process, counters, ctypes.sizeof(counters))
        return int(counters[1]) if known else None

else:
    import resource

    def _peak_resident_bytes() -> int | None:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
