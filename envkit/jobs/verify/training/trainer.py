"""Train a tiny BERT with transformers' Trainer, and compare it with a plain float64 loop on the CPU."""

from __future__ import annotations

import copy
import dataclasses
import os
import re
from typing import Any

import torch

from ...channel import SCRATCH
from .. import device
from ..compare import largest_error, relative_error
from ..inventory import is_installed
from ..job import Job, Skipped
from .models import BATCH, CLASSES, Transformer

STEPS = 12
RATE = 0.003
# Trainer would wait for peers that never come. envkit has already removed torchrun's variables.
_MPI_VARIABLE = re.compile(r"(PMI|MV2|OMPI_COMM_WORLD)_\w+")


def train_bert(job: Job) -> None:
    if not is_installed("transformers"):
        raise Skipped("transformers is not installed")
    if not is_installed("accelerate"):
        raise Skipped("Trainer needs accelerate, which is not installed")
    if job.device.partition(":")[2] not in ("", "0"):
        raise Skipped(f"Trainer takes the first visible device, not {job.device}")
    os.environ["HF_HUB_OFFLINE"] = "1"
    for name in list(filter(_MPI_VARIABLE.fullmatch, os.environ)):
        del os.environ[name]
    for seed in job.seeds:
        _train(job, seed)


def _train(job: Job, seed: int) -> None:
    import transformers

    torch.manual_seed(seed)
    tokens, labels = Transformer().batch()
    config = transformers.BertConfig(
        vocab_size=Transformer.WORDS,
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=Transformer.LENGTH,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        initializer_range=0.2,
        num_labels=CLASSES,
    )
    model = transformers.BertForSequenceClassification(config)
    wanted = _plain_loop(copy.deepcopy(model).double(), tokens, labels)

    samples = [{"input_ids": row, "labels": label} for row, label in zip(tokens, labels)]
    arguments = _arguments(job, transformers.TrainingArguments)
    trainer = transformers.Trainer(model=model, args=arguments, train_dataset=samples, eval_dataset=samples)
    got = {"train_loss": trainer.train().training_loss, "eval_loss": trainer.evaluate()["eval_loss"]}

    parameters = list(model.parameters())
    misplaced = sum(not device.is_on(parameter, job.device) for parameter in parameters)
    placed = f"parameters are on {job.device}; Trainer chose {arguments.device}"
    job.counted("trainer.device", misplaced, len(parameters), placed)
    if job.kind == "xpu":
        detail = f"n_gpu is {arguments.n_gpu}; above 1 Trainer uses DataParallel, which XPU lacks"
        job.measured("trainer.n_gpu", "count", abs(arguments.n_gpu - 1), detail)
    # The losses shrink, so both are measured against the larger.
    scale = max(wanted.values())
    errors = {
        name: relative_error(torch.tensor(got[name]), torch.tensor(wanted[name]), scale) for name in wanted
    }
    figure, name = largest_error(errors)
    job.measured(
        "trainer.metrics", "metric", figure, f"{name} {got[name]:.4f}; on the CPU {wanted[name]:.4f}"
    )


def _arguments(job: Job, kind: Any) -> Any:
    """Return Trainer's arguments for the check, in the spelling of the installed transformers."""
    known = {field.name for field in dataclasses.fields(kind)}
    if "optim" not in known:
        raise Skipped("this transformers is too old to train with torch's AdamW")
    arguments = kind(
        output_dir=str(SCRATCH / "trainer"),
        max_steps=STEPS,
        per_device_train_batch_size=BATCH,  # the whole set, so that shuffling changes nothing
        per_device_eval_batch_size=BATCH,
        learning_rate=RATE,
        lr_scheduler_type="constant",
        adam_epsilon=1e-4,  # or Adam blows the rounding of gradients that should be 0 up to full steps
        # The older default is an Adam of transformers' own, whose steps differ from torch's.
        optim="adamw_torch" if kind.optim == "adamw_hf" else kind.optim,
        max_grad_norm=0.0,
        logging_nan_inf_filter=False,
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
        **{"use_cpu" if "use_cpu" in known else "no_cuda": job.kind == "cpu"},
    )
    if job.kind == "cuda" and arguments.n_gpu > 1:
        arguments._n_gpu = 1  # the only switch that keeps Trainer from DataParallel once CUDA has started
    return arguments


def _plain_loop(model: Any, tokens: Any, labels: Any) -> dict[str, float]:
    """Train without Trainer, and return the losses that Trainer should report."""
    optimizer = torch.optim.Adam(model.parameters(), RATE, eps=1e-4)
    losses = []
    for _ in range(STEPS + 1):
        optimizer.zero_grad()
        loss = model(input_ids=tokens, labels=labels).loss
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return {"train_loss": sum(losses[:-1]) / STEPS, "eval_loss": losses[-1]}
