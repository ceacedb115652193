"""Train on the device, holding the first steps to the float64 reference.

The reference starts each step from the device's own weights, and its optimizer is fed the device's own
gradients. So rounding never builds up, and a fault shows under the name of the part that has it.
"""

from __future__ import annotations

import math
from typing import Any

import torch
from torch.nn import functional

from .. import device
from ..compare import as_float64, gradient_errors, largest_error, relative_error
from ..job import Job, Skipped
from . import reference
from .models import Cnn, Model, Transformer, build, transposed_in_memory

STEPS = 25
COMPARED_STEPS = 3


def cnn(job: Job, name: str = "cnn") -> None:
    for seed in job.seeds:
        _train(job, name, build(Cnn, seed, job.device))


def transformer(job: Job, name: str = "transformer") -> None:
    for seed in job.seeds:
        _train(job, name, build(Transformer, seed, job.device))


def _train(job: Job, name: str, model: Model) -> None:
    """Train the model, and report its placement, outputs, gradients, updates and falling loss."""
    cpu_inputs, cpu_labels = model.batch()
    inputs, labels = cpu_inputs.to(job.device), cpu_labels.to(job.device)
    optimizer, references = model.optimizers()
    forward, backward, updates, losses = {}, {}, {}, []
    for step in range(1, STEPS + 1):
        optimizer.zero_grad()
        logits = model(inputs)
        loss = functional.cross_entropy(logits, labels)
        loss.backward()
        losses.append(loss.item())
        if step == STEPS:
            forward[f"logits, step {step}"] = relative_error(
                logits, model.reference_forward(model.weights(), cpu_inputs)
            )
        if step > COMPARED_STEPS:
            optimizer.step()
            continue
        wanted_logits, wanted_loss, wanted_gradients = model.expected(cpu_inputs, cpu_labels)
        forward[f"logits, step {step}"] = relative_error(logits, wanted_logits)
        forward[f"loss, step {step}"] = relative_error(loss, wanted_loss)
        for where, figure in gradient_errors(model.gradients(), wanted_gradients).items():
            backward[f"{where}, step {step}"] = figure
        if step == 1:
            slope = reference.slope_error(
                lambda weights: reference.cross_entropy(
                    model.reference_forward(weights, cpu_inputs), cpu_labels
                ),
                model.weights(),
                wanted_gradients,
            )
        for where, figure in _step_errors(optimizer, dict(model.named_parameters()), references).items():
            updates[f"{where}, step {step}"] = figure

    gradients = [gradient for gradient in model.gradients().values() if gradient is not None]
    tensors = [inputs, logits, loss, *model.parameters(), *gradients]
    misplaced = sum(not device.is_on(tensor, job.device) for tensor in tensors)
    job.counted(f"{name}.placement", misplaced, len(tensors), f"tensors are on {job.device}")
    job.measured(f"{name}.forward", "output", *largest_error(forward))
    job.measured(f"{name}.gradients", "gradient", *largest_error(backward))
    job.measured(f"{name}.autograd", "slope", slope, "the reference against a finite difference")
    figure, where = largest_error(updates)
    job.measured(f"{name}.optimizer", "update", figure, f"{type(optimizer).__name__}: {where}")
    finite = all(map(math.isfinite, losses)) and all(
        torch.isfinite(w).all() for w in model.weights().values()
    )
    left = losses[-1] / losses[0] if finite and losses[0] > 0 else math.inf
    job.measured(f"{name}.loss", "loss-left", left, f"{losses[0]:.3g} to {losses[-1]:.3g} in {STEPS} steps")


def _step_errors(optimizer: Any, parameters: dict[str, Any], references: dict[str, Any]) -> dict[str, float]:
    """Take an optimizer step, and return how far each parameter's move is from the reference's."""
    before = {name: as_float64(parameter) for name, parameter in parameters.items()}
    wanted = {
        name: references[name].change(
            before[name], before[name] * 0 if p.grad is None else as_float64(p.grad)
        )
        for name, p in parameters.items()
    }
    optimizer.step()
    return {
        name + ("" if p.is_contiguous() else " (non-contiguous)"): relative_error(
            as_float64(p) - before[name], wanted[name]
        )
        for name, p in parameters.items()
    }


def sgd(job: Job) -> None:
    """Check SGD with momentum. The two models already cover Adam and AdamW."""
    for seed in job.seeds:
        torch.manual_seed(seed)
        start = torch.randn(8, 8).to(job.device)
        parameters = {"weight": start.clone(), "transposed": transposed_in_memory(start)}
        optimizer = torch.optim.SGD([p.requires_grad_() for p in parameters.values()], 0.1, momentum=0.9)
        references = {name: reference.Momentum(0.1, 0.9) for name in parameters}
        for _ in range(COMPARED_STEPS):
            optimizer.zero_grad()
            (parameters["weight"] * parameters["transposed"]).sum().backward()
            figure, where = largest_error(_step_errors(optimizer, parameters, references))
            job.measured("sgd", "update", figure, f"with momentum: {where}")


def other_devices(job: Job) -> None:
    """Repeat the kernel and both training checks on every GPU after the first."""
    if ":" in job.device:
        raise Skipped(f"--device names {job.device} alone")
    if device.count(job.kind) == 1:
        raise Skipped(f"there is one {job.kind} device")
    first = job.device
    try:
        for index in range(1, device.count(job.kind)):
            job.device = f"{job.kind}:{index}"
            with job.check(job.device):
                device.select(job.device)
                device.kernel(job, f"{job.device}.kernel")
                cnn(job, f"{job.device}.cnn")
                transformer(job, f"{job.device}.transformer")
    finally:
        job.device = first
        device.select(first)
