"""Check DDP in one of the processes that torchrun starts. Each trains on its share of one batch."""

from __future__ import annotations

import datetime
import os

import torch
from torch import distributed
from torch.nn import functional

from .. import device
from ..compare import gradient_errors, largest_error, relative_error
from ..job import Job
from .links import join_group
from .models import Transformer, build

STEPS = 3


def train(job: Job) -> None:
    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    place = "cpu" if job.kind == "cpu" else f"{job.kind}:{rank}"
    device.use_full_precision(job.kind)
    device.select(place)
    join_group(job.request["backend"], place, timeout=datetime.timedelta(seconds=120))
    total = torch.full((8,), rank + 1.0, device=place)
    distributed.all_reduce(total)
    wrong = sum(value != ranks * (ranks + 1) / 2 for value in total.cpu().tolist())
    job.counted("ddp.all-reduce", wrong, len(total), "sums across the ranks are exact")
    # The ranks start from different weights: DDP must hand out the first one's.
    model = build(Transformer, rank, place)
    wrapped = torch.nn.parallel.DistributedDataParallel(model, device_ids=None if place == "cpu" else [rank])
    optimizer = model.optimizers()[0]
    torch.manual_seed(0)
    inputs, labels = model.batch()
    for step in range(1, STEPS + 1):
        optimizer.zero_grad()
        logits = wrapped(inputs[rank::ranks].to(place))
        functional.cross_entropy(logits, labels[rank::ranks].to(place)).backward()
        figure, where = largest_error(gradient_errors(model.gradients(), model.expected(inputs, labels)[2]))
        job.measured("ddp.gradients", "gradient", figure, f"{where}, step {step}, against the whole batch")
        optimizer.step()
    own = torch.cat([parameter.detach().reshape(-1) for parameter in model.parameters()])
    first = own.clone()
    distributed.broadcast(first, 0)
    job.measured(
        "ddp.weights", "output", relative_error(own, first), f"between the ranks after {STEPS} steps"
    )
    # If DDP held the last reference to the group, it would join gloo's thread with the GIL held, and hang.
    del wrapped
    distributed.barrier()
    distributed.destroy_process_group()
