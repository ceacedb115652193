"""Start one of the bench jobs in an environment."""

import json
import math
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from envkit import progress
from envkit.files import remove_tree
from envkit.install.runtime import Runtime
from envkit.legacy import settings
from envkit.proof.child import Transcript, supervise

_JOBS = Path(__file__).parents[1] / "jobs"
# Unless asked not to, these libraries report usage, and transformers asks the Hub to convert old weights.
_PRIVATE = {"HF_HUB_DISABLE_TELEMETRY": "1", "DISABLE_SAFETENSORS_CONVERSION": "1"}
_OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "TRANSFORMERS_OFFLINE": "1",
    "WANDB_MODE": "offline",
}


def run_job(runtime: Runtime, title: str, request: dict[str, Any]) -> Transcript:
    environ = runtime.environ | _PRIVATE | (_OFFLINE if settings.offline else {})
    # Running a copy keeps bytecode out of envkit, and the user's folder out of sys.path.
    folder = Path(tempfile.mkdtemp(prefix="envkit-bench-"))
    try:
        shutil.copytree(_JOBS, folder / "envkit_jobs", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copyfile(_JOBS / "bench" / "start.py", folder / "start.py")
        (folder / "request.json").write_text(json.dumps(request | {"folder": str(Path.cwd())}))
        (folder / "events.jsonl").touch()
        with ExitStack() as bar:
            advance = bar.enter_context(progress.task(title))

            def on_step(name: str | None) -> float:
                nonlocal advance
                if name == "trained":
                    advance(1)
                elif name:  # a new phase, as "Timing:30"
                    phase, _, steps = name.partition(":")
                    bar.close()
                    advance = bar.enter_context(progress.task(phase, int(steps)))
                return math.inf  # a download or a large model's step may be silent for any time

            return supervise(runtime.python, environ, folder, on_step)
    finally:
        remove_tree(folder)


def last_event(transcript: Transcript, name: str) -> dict[str, Any]:
    """Empty when the job never said it."""
    return next((event for event in reversed(transcript.events) if event["event"] == name), {})
