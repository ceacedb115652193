"""Time one repeat of training."""

from __future__ import annotations

import importlib
import math
import platform
import re
import sys
from time import perf_counter
from typing import Any

import torch

from ..channel import Channel
from . import data
from .device import Device, seconds_without_a_core

SECONDS_PER_REPEAT = 10
_TOOLKITS = (("HIP", "hip"), ("CUDA", "cuda"), ("oneAPI", "xpu"))
_REPORTED_PACKAGES = ("torchvision", "transformers", "datasets")


class _Diverged(Exception):
    """The loss is no longer finite."""


class _Trainer:
    def __init__(
        self, workload: data.Workload, device: Device, settings: dict[str, Any], channel: Channel
    ) -> None:
        self.device, self.channel, self.logits = device, channel, workload.logits
        self.batch_size = settings["batch_size"]
        self.layout = {"memory_format": torch.channels_last} if settings.get("channels_last") else {}
        self.autocast = device.autocast(settings["precision"])
        self.scaler = device.loss_scaler(settings["precision"])
        model = workload.model.to(device.torch, **self.layout).train()
        self.optimizer = _optimizer(settings["optimizer"], model.parameters(), settings["learning_rate"])
        self.batches = data.batches(workload, self.batch_size, settings["num_workers"], device.kind == "cuda")
        self.steps_done = 0

    def time(self, steps: int) -> dict[str, Any]:
        """Train for that many steps, and return the fields of a Repeat.

        The device is idle at every reading of the clock, so loading and computing are never mixed up.
        """
        data_seconds = compute_seconds = 0.0
        for _ in range(steps):
            started = perf_counter()
            inputs, labels = self._load()
            self.device.synchronise()
            loaded = perf_counter()
            loss = self._step(inputs, labels)
            self.device.synchronise()
            compute_seconds += perf_counter() - loaded
            data_seconds += loaded - started
            last_loss = loss.item()
            self.steps_done += 1
            self.device.sample_memory()
            if not math.isfinite(last_loss):
                raise _Diverged(f"the loss was {last_loss} at step {self.steps_done}")
            self.channel.emit("step")
        return {
            "steps": steps,
            "samples": steps * self.batch_size,
            "data_seconds": data_seconds,
            "compute_seconds": compute_seconds,
            "loss": last_loss,
        }

    def _load(self) -> tuple[Any, Any]:
        inputs, labels = next(self.batches)
        there = self.device.torch
        if isinstance(inputs, dict):
            return {key: tensor.to(there) for key, tensor in inputs.items()}, labels.to(there)
        return inputs.to(there, **self.layout), labels.to(there)

    def _step(self, inputs: Any, labels: Any) -> Any:
        self.optimizer.zero_grad(set_to_none=True)
        with self.autocast:
            logits = self.logits(inputs)
        loss = torch.nn.functional.cross_entropy(logits.float(), labels)
        if self.scaler is None:
            loss.backward()
            self.optimizer.step()
        else:
            self.scaler.scale(loss).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()
        return loss.detach()


def run(request: dict[str, Any], channel: Channel) -> None:
    """Build the model, warm it up, and time one repeat."""
    settings = request["settings"]
    device = Device(request["device"])
    torch.manual_seed(data.SEED)
    workload = importlib.import_module("." + request["workload"], __package__).build(request)
    trainer = _Trainer(workload, device, settings, channel)
    channel.emit(
        "facts",
        device_name=device.name(),
        threads=torch.get_num_threads(),
        examples=len(workload.examples),
        classes=workload.examples.classes,
        software=_software(),
    )
    try:
        # The first steps choose kernels and fill caches. The later ones show how long a step takes.
        half = 1 if device.kind == "cpu" else 5
        channel.emit("step", phase="Warming up", steps=2 * half)
        cold, warm = trainer.time(half), trainer.time(half)
        channel.emit("warmup", figures=_joined(cold, warm))
        epochs = settings["epochs"] or 1
        steps = request["steps"] or epochs * _steps_per_epoch(settings, len(workload.examples), warm)
        channel.emit("step", phase=request["phase"], steps=steps)
        started, waited = perf_counter(), seconds_without_a_core()
        channel.emit("repeat", figures=trainer.time(steps))
        channel.emit("waiting", share=(seconds_without_a_core() - waited) / (perf_counter() - started))
    except _Diverged as diverged:
        channel.emit("diverged", text=str(diverged))
    channel.emit("memory", bytes=device.peak_memory())


def _joined(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Add up two timings, keeping the later loss."""
    return {key: value if key == "loss" else first[key] + value for key, value in second.items()}


def _steps_per_epoch(settings: dict[str, Any], examples: int, warm: dict[str, Any]) -> int:
    """Return --steps, or else a whole pass if --epochs is given, or else ten seconds' worth."""
    if settings["steps"]:
        return int(settings["steps"])
    if settings["epochs"]:
        return math.ceil(examples / int(settings["batch_size"]))
    step_seconds: float = (warm["data_seconds"] + warm["compute_seconds"]) / warm["steps"]
    return max(1, round(SECONDS_PER_REPEAT / step_seconds))


def _optimizer(name: str, parameters: Any, learning_rate: float) -> Any:
    if name == "sgd":
        return torch.optim.SGD(parameters, lr=learning_rate, momentum=0.9)
    return {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[name](parameters, lr=learning_rate)


def _software() -> dict[str, Any]:
    """Return the versions of Python, torch and the libraries in use."""
    libraries = [(label, getattr(torch.version, key, None)) for label, key in _TOOLKITS]
    libraries += re.findall(r"(CuDNN|BLAS)(?: |_INFO=)([\w.]+)", torch.__config__.show())
    return {
        "python": platform.python_version(),
        "torch": str(torch.__version__),
        "torch_commit": getattr(torch.version, "git_version", None),
        "built_with": ", ".join(f"{label} {version}" for label, version in libraries if version),
        "packages": {
            name: str(sys.modules[name].__version__) for name in _REPORTED_PACKAGES if name in sys.modules
        },
    }
