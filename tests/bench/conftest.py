import json
import subprocess
from pathlib import Path

import pytest
from support.cli import CLOSED_PORT
from support.torch_forks import write_wrapper

SMALL = {
    "vision": ("--model-name", "squeezenet1_1", "--image-size", 32, "--batch-size", 4),
    "bert": ("--seq-length", 8, "--batch-size", 2),
}


@pytest.fixture
def bench(envkit, torch_python, tmp_path):
    """`envkit bench` on a small model, with no hub in reach. Options that are given replace the defaults."""
    isolated = {
        "HF_ENDPOINT": CLOSED_PORT,
        "HF_HOME": str(tmp_path / "hub"),
        "WANDB_BASE_URL": CLOSED_PORT,
        "WANDB_ERROR_REPORTING": "false",
        "OMP_NUM_THREADS": "1",
    }

    def run(workload, *words, python=None, device="cpu", env=None, **options):
        python = python or write_wrapper(tmp_path / "plain" / "bin" / "python", torch_python)
        small = SMALL[workload]
        defaults = {"--python": python, "--device": device, "--num-experiments": 1}
        defaults |= zip(small[::2], small[1::2], strict=True)
        given = {str(word).replace("_", "-") for word in words}
        chosen = [word for pair in defaults.items() if pair[1] and pair[0] not in given for word in pair]
        return envkit("bench", workload, *chosen, *words, env=isolated | (env or {}), **options)

    return run


@pytest.fixture
def python_after(torch_python, tmp_path):
    """The torch environment's Python, made to run some code as it starts."""

    def make(code, prefix=tmp_path / "wrapped", fresh=False):
        wrapper = write_wrapper(prefix / "bin" / "python", torch_python, fresh, PYTHONPATH=prefix)
        (prefix / "sitecustomize.py").write_text(code)
        return wrapper

    return make


@pytest.fixture
def in_environment(torch_python, envkit):
    """Run code in the torch environment, from the project's folder."""

    def run(code, *words):
        command = [torch_python, "-c", code, *words]
        return subprocess.run(
            command, cwd=envkit.folder, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    return run


@pytest.fixture
def saved_run(envkit):
    """Write the stored format 1 run again, with other speeds, name or settings."""

    def write(file, speeds=None, name=None, settings=None, **fields):
        record = json.loads((Path(__file__).parent / "data" / "format-1.json").read_bytes()) | fields
        record["settings"] |= settings or {}
        record["hardware"]["name"] = name or record["hardware"]["name"]
        if speeds:
            first = record["repeats"][0]
            record["repeats"] = [first | {"compute_seconds": first["samples"] / speed} for speed in speeds]
        return envkit.write(json.dumps(record), file)

    return write
