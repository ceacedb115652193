"""Test the links between a group of tasks. Each rank runs this."""

from __future__ import annotations

import datetime
import hashlib
import inspect
import os
import time
from typing import Any, Callable

import torch
from torch import distributed
from torch.nn import functional

from ..device import backend, count, has_backend
from ..job import Failed, Job
from .models import Transformer, build

STEPS = 3
# A power of two, so that the step is the same with and without fused multiply-add.
_RATE = 2**-5


def try_links(job: Job) -> None:
    """Join the group, check all_reduce and DDP, and measure the speed and the bandwidth."""
    group = job.request["group"]
    rank, ranks = group["rank"], group["ranks"]
    if not has_backend(group["backend"]):
        raise Failed(f"this build of torch has no {group['backend']}")
    if job.kind != "cpu":
        gpus = _visible_gpus(job.kind)
        job.tell(gpus=gpus, gpu=gpus[torch.device(job.device).index or 0])
    job.tell(gflops=_speed(job.device))
    timeout = datetime.timedelta(seconds=group["seconds"])
    shared = distributed.TCPStore(group["host"], group["port"], 1, False, timeout)
    store = distributed.PrefixStore(group["prefix"], shared)
    join_group(group["backend"], job.device, store=store, rank=rank, world_size=ranks, timeout=timeout)
    job.pulse()
    _check_sums(job, rank, ranks)
    _check_training(job, rank, ranks)
    if ranks > 1:
        job.tell(bandwidth=_bandwidth(job, ranks))
    distributed.destroy_process_group()


def join_group(name: str, device: str, **options: Any) -> None:
    """Start the default process group with the backend of that name, on this rank's own device.

    From torch 2.15, NCCL ignores `set_device`, and unless it is told the device it guesses one from the rank.
    """
    # `device_id` came with torch 2.3.
    if name != "gloo" and "device_id" in inspect.signature(distributed.init_process_group).parameters:
        place = torch.device(device)
        options["device_id"] = torch.device(place.type, place.index or 0)
    distributed.init_process_group(name, **options)


def _visible_gpus(kind: str) -> list[str]:
    """Return a name for each GPU that this process sees: its UUID, or in an old torch its number."""
    numbers = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    if len(numbers) != count(kind):
        numbers = [str(index) for index in range(count(kind))]
    cards = [backend(kind).get_device_properties(index) for index in range(count(kind))]
    return [str(getattr(card, "uuid", number or "0")) for card, number in zip(cards, numbers)]


def _check_sums(job: Job, rank: int, ranks: int) -> None:
    """Check all_reduce on whole numbers so small that float32 adds them exactly in any order."""
    places = torch.arange(1 << 16)

    def share(of: int) -> Any:
        return ((places + of) % 251).float()

    total = share(rank).to(job.device)
    distributed.all_reduce(total)
    wrong = int((total.cpu() != sum(map(share, range(ranks)))).sum())
    job.counted("all-reduce", wrong, len(places), "sums across the ranks are exact")


def _check_training(job: Job, rank: int, ranks: int) -> None:
    """Check that a few DDP steps leave every rank with the same weights."""
    # Each rank has its own first weights and its own batch, so only DDP can make them equal.
    model = build(Transformer, rank, job.device)
    inputs, labels = (tensor.to(job.device) for tensor in model.batch())
    wrapped = torch.nn.parallel.DistributedDataParallel(model, None if job.kind == "cpu" else [job.device])
    optimizer = torch.optim.SGD(model.parameters(), _RATE)
    first = _weights(model)
    for _ in range(STEPS):
        optimizer.zero_grad()
        functional.cross_entropy(wrapped(inputs), labels).backward()
        optimizer.step()
        job.pulse()
    last = _weights(model)
    if torch.equal(first, last) or not torch.isfinite(last).all():
        raise Failed(f"{STEPS} DDP steps left the weights unchanged or not finite")
    own = torch.tensor(list(hashlib.sha256(repr(last.tolist()).encode()).digest()), device=job.device)
    everyone = [torch.empty_like(own) for _ in range(ranks)]
    distributed.all_gather(everyone, own)
    unequal = sum(not torch.equal(own, other) for other in everyone)
    job.counted("ddp.weights", unequal, ranks, f"ranks have these weights after {STEPS} steps")


def _weights(model: Any) -> Any:
    return torch.cat([parameter.detach().reshape(-1) for parameter in model.parameters()]).cpu()


def _speed(device: str) -> float:
    """Return the device's speed in a float32 matrix product, in GFLOP/s."""
    side = 512 if device == "cpu" else 4096
    matrix = torch.ones(side, side, device=device)
    return 2 * side**3 / _quickest(lambda: (matrix @ matrix)[0, 0].item()) / 1e9


def _bandwidth(job: Job, ranks: int) -> float:
    """Return all_reduce's bus bandwidth in bytes a second, calculated as nccl-tests does."""
    size = 8 << 20 if job.kind == "cpu" else 128 << 20
    block = torch.zeros(size // 4, device=job.device)

    def reduce() -> None:
        distributed.all_reduce(block)
        block[0].item()  # waits for the GPU
        job.pulse()

    return size * 2 * (ranks - 1) / ranks / _quickest(reduce)


def _quickest(work: Callable[[], object]) -> float:
    """Return the shortest of five timings of the work, in seconds."""
    times = []
    for _ in range(5):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)
