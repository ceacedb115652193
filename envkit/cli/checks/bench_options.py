"""The options that `bench vision` and `bench bert` share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from envkit.cli import options
from envkit.cli.options import F

POSITIVE = click.IntRange(1)


def option(flag: str, *names: str, **details: Any) -> Callable[[F], F]:
    """Declare an option under both spellings, --batch-size and --batch_size, as training scripts use both."""
    spellings = dict.fromkeys([flag, "--" + flag[2:].replace("-", "_")])
    if details.get("type") is POSITIVE:
        details["metavar"] = "N"
    return click.option(*spellings, *names, **{"show_default": True, **details})


def _check_rate(context: click.Context, parameter: click.Parameter, value: float) -> float:
    if not 0 < value < math.inf:
        raise click.BadParameter(f"{value} is not a finite number above 0.")
    return value


def training(*, model: str, dataset: str, batch_size: int, learning_rate: float) -> Callable[[F], F]:
    """Return a decorator that adds the shared options, with a workload's own defaults."""
    return options.together(
        options.file,
        options.target,
        options.python,
        option(
            "--device",
            metavar="NAME",
            help="cpu, cuda, cuda:N, mps or xpu. Default: the target's, or the best here.",
        ),
        option("--model-name", default=model, help="The model."),
        option("--dataset", help=f"{dataset}, or a name for the datasets library. Default: generated data."),
        option("--batch-size", type=POSITIVE, default=batch_size, help="Examples in a step."),
        option(
            "--epochs", type=POSITIVE, help="Passes over the data in a repeat. Default: ten seconds' work."
        ),
        option("--steps", type=POSITIVE, help="Steps in an epoch, in place of a whole pass."),
        option("--num-experiments", type=POSITIVE, default=3, help="Timed repeats."),
        option(
            "--learning-rate", type=float, default=learning_rate, callback=_check_rate, help="The step size."
        ),
        option(
            "--optimizer",
            type=click.Choice(["adamw", "adam", "sgd"], case_sensitive=False),
            default="adamw",
            help="sgd has momentum 0.9.",
        ),
        option(
            "--mixed-precision",
            type=click.Choice(["no", "auto", "fp16", "bf16"]),
            is_flag=False,
            flag_value="auto",
            default="no",
            help="Alone it means auto: fp16 on cuda and mps, else bf16.",
        ),
        option(
            "--num-workers", type=click.IntRange(0), metavar="N", default=0, help="Data loader processes."
        ),
        option("--gpu-name", help="What to call this machine's device. Default: its detected name."),
        option(
            "--output",
            "folder",
            type=click.Path(file_okay=False, path_type=Path),
            help="The folder for the saved run. Default: bench-runs in the project.",
        ),
        option("--wandb", is_flag=True, help="Also log the run to Weights & Biases."),
        option("--entity", help="The Weights & Biases user or team."),
        option("--project", help="The Weights & Biases project. Default: envkit-bench."),
        options.as_json,
    )
