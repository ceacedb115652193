"""Send a saved run to Weights & Biases, with the environment's own client."""

from pathlib import Path

from envkit.bench import store
from envkit.bench.failures import cause
from envkit.bench.job import run_bench_job
from envkit.bench.model import Run
from envkit.errors import EnvkitError
from envkit.install.runtime import Runtime

DEFAULT_PROJECT = "envkit-bench"


def publish(
    runtime: Runtime, offline: bool, run: Run, saved: Path, entity: str | None, project: str | None
) -> str:
    """Log the run, and return a sentence that says where it went."""
    record = store.to_json(run)
    init = {
        "entity": entity,
        "project": project or runtime.environ.get("WANDB_PROJECT") or DEFAULT_PROJECT,
        "group": run.hardware.name,
        "job_type": run.workload,
        "name": saved.stem,
        "dir": str(Path(runtime.environ.get("WANDB_DIR") or saved.parent).absolute()),
        "config": run.settings | {key: record[key] for key in ("hardware", "software", "lock")},
    }
    request = {
        "task": "publish",
        "needs": ["wandb"],
        "init": init,
        "history": [
            vars(repeat) | ({"samples_per_second": repeat.speed} if run.score else {})
            for repeat in run.repeats
        ],
        "summary": {key: record[key] for key in ("score", "unit", "peak_memory_bytes", "failure")},
        "exit_code": 0 if run.score else 1,
    }
    transcript = run_bench_job(runtime, offline, "Logging to Weights & Biases", request)
    if not transcript.last("end"):
        raise EnvkitError(
            "the run is saved, but was not logged to Weights & Biases",
            cause(transcript),
            "Check --entity and --project, and log in with `wandb login`, or set WANDB_MODE=offline.",
        )
    logged = transcript.last("logged")
    if logged["offline"]:
        return f"Logged offline. `wandb sync` uploads {Path(logged['place']).parent}"
    return f"Logged to {logged['place']}" if logged["place"] else "Not logged: wandb is disabled."
