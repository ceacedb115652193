"""Check what most training scripts use beyond a plain loop: autocast, data loaders and checkpoints."""

from __future__ import annotations

from typing import Any

import torch
from torch.nn import functional

from ..channel import SCRATCH
from . import device
from .compare import largest_error, relative_error
from .job import Failed, Job, Skipped
from .training.models import Cnn, Model, Transformer, build

LOSS_SCALE = 128


def autocast(job: Job) -> None:
    """Check one step of each model in each reduced precision that the device has."""
    for precision in ("float16", "bfloat16"):
        with job.check(f"autocast.{precision}"):
            _need_precision(job, precision)
            for seed in job.seeds:
                for kind in (Cnn, Transformer):
                    _autocast_step(job, precision, build(kind, seed, job.device))


def _need_precision(job: Job, precision: str) -> None:
    """Skip the check unless the device and this torch can train in the precision."""
    if job.kind == "cuda":
        device.need_torch((1, 10), "torch.autocast")
        # torch emulates bfloat16 before Ampere, and cuDNN then has no kernels for it.
        native = torch.version.hip or torch.cuda.get_device_capability()[0] >= 8
        if precision == "bfloat16" and not (native and torch.cuda.is_bf16_supported()):
            raise Skipped("this GPU has no bfloat16")
    elif job.kind == "mps":
        device.need_torch((2, 5) if precision == "float16" else (2, 6), f"autocast to {precision} on MPS")
        if precision == "bfloat16" and not torch.backends.mps.is_macos_or_newer(14, 0):
            raise Skipped("bfloat16 on MPS needs macOS 14")
    elif job.kind == "cpu":
        if precision == "float16":
            raise Skipped("the CPU trains in bfloat16")
        device.need_torch((2, 1), "bfloat16 on the CPU")


def _autocast_step(job: Job, precision: str, model: Model) -> None:
    inputs, labels = model.batch()
    with torch.autocast(job.kind, dtype=getattr(torch, precision)):
        logits = model(inputs.to(job.device))
    if logits.dtype != getattr(torch, precision):
        raise Failed(f"autocast to {precision} gave {logits.dtype}")
    # As GradScaler does, so that small gradients do not vanish in float16.
    (functional.cross_entropy(logits.float(), labels.to(job.device)) * LOSS_SCALE).backward()
    wanted_logits, _, wanted = model.expected(inputs, labels)
    # All gradients as one vector: at 8 bits, single small ones are mostly rounding.
    got = torch.cat([gradient.reshape(-1) for gradient in model.gradients().values()]) / LOSS_SCALE
    errors = {
        "logits": relative_error(logits, wanted_logits),
        "gradients": relative_error(got, torch.cat([gradient.reshape(-1) for gradient in wanted.values()])),
    }
    figure, where = largest_error(errors)
    job.measured(f"autocast.{precision}", precision, figure, f"{type(model).__name__.lower()} {where}")


class _Numbered:
    """A dataset whose samples hold their own index, and whether a worker process made them."""

    def __len__(self) -> int:
        return 32

    def __getitem__(self, index: int) -> tuple[Any, bool]:
        return torch.full((3, 16, 16), float(index)), torch.utils.data.get_worker_info() is not None


def dataloader(job: Job) -> None:
    """Check that two worker processes deliver every sample exactly once."""
    pinned = job.kind in ("cuda", "xpu")
    loader = torch.utils.data.DataLoader(_Numbered(), 4, shuffle=True, num_workers=2, pin_memory=pinned)
    seen: list[float] = []
    for samples, by_worker in loader:
        if not by_worker.all():
            raise Failed("samples were made outside the workers")
        seen += samples.to(job.device, non_blocking=pinned).flatten(1).max(1)[0].cpu().tolist()
    wanted = len(_Numbered())
    wrong = sum(seen.count(index) != 1 for index in range(wanted))
    job.counted("dataloader", wrong, wanted, "samples came exactly once from 2 workers")


def checkpoint(job: Job) -> None:
    """Check that a model and optimizer loaded from a file take the same next step as the originals."""
    saved, loaded = build(Cnn, 0, job.device), build(Cnn, 1, job.device)
    inputs, labels = (tensor.to(job.device) for tensor in saved.batch())
    optimizer, resumed = saved.optimizers()[0], loaded.optimizers()[0]
    for _ in range(2):
        optimizer.zero_grad()
        functional.cross_entropy(saved(inputs), labels).backward()
        optimizer.step()
    path = str(SCRATCH / "checkpoint.pt")
    torch.save({"model": saved.state_dict(), "optimizer": optimizer.state_dict()}, path)
    state = torch.load(path, map_location="cpu")
    loaded.load_state_dict(state["model"])
    resumed.load_state_dict(state["optimizer"])
    errors = {
        name: relative_error(value, saved.state_dict()[name]) for name, value in loaded.state_dict().items()
    }
    # The same gradients for both: a GPU's backward pass need not repeat exactly.
    for original, copy in zip(saved.parameters(), loaded.parameters()):
        copy.grad = torch.empty_like(copy).copy_(original.grad)
    optimizer.step()
    resumed.step()
    for name, weight in saved.weights().items():
        errors[f"{name}, after the next step"] = relative_error(loaded.weights()[name], weight)
    figure, where = largest_error(errors)
    detail = where if figure else "weights and optimizer state restored"
    job.measured("checkpoint", "output", figure, detail)
