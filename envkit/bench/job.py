"""Run one of the bench jobs in an environment, with a progress bar for each of its phases."""

import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from envkit import progress
from envkit.install.runtime import Runtime
from envkit.proof.runner import Event, Transcript, run_job

# Unless asked not to, these libraries report usage, and transformers asks the Hub to convert old weights.
_PRIVATE = {"HF_HUB_DISABLE_TELEMETRY": "1", "DISABLE_SAFETENSORS_CONVERSION": "1"}
_OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "TRANSFORMERS_OFFLINE": "1",
    "WANDB_MODE": "offline",
}


def run_bench_job(runtime: Runtime, offline: bool, title: str, request: dict[str, Any]) -> Transcript:
    """Run the job with telemetry off and no time limit, and return all that it said."""
    environ = runtime.environ | _PRIVATE | (_OFFLINE if offline else {})
    request = request | {"job": "bench", "cwd": str(Path.cwd())}
    with ExitStack() as bar:
        advance = bar.enter_context(progress.task(title))

        def on_step(step: Event) -> float:
            nonlocal advance
            if "phase" in step:
                bar.close()
                advance = bar.enter_context(progress.task(step["phase"], step["steps"]))
            elif step:
                advance(1)
            return math.inf  # a download or a large model's step may be silent for any time

        return run_job(runtime.python, environ, request, on_step)
