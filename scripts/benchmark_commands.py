"""Time the everyday commands in a usual project and in one ten times its size, and print a table. Linux only.

    python scripts/benchmark_commands.py [--rounds N]

Run it with a Python that has envkit installed. It needs 15 GB of disk.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmark import SMALL_WHEELS, TEAM, envkit_in

MORE_PACKAGES = (
    "accelerate albumentations altair anthropic beautifulsoup4 black boto3 cloudpickle diffusers duckdb "
    "evaluate fastapi fire flask ftfy gymnasium h5py hydra-core imageio ipython jsonlines kornia lightning "
    "lmdb loguru lxml matplotlib nltk numba openai openpyxl optuna orjson peft plotly polars pycocotools "
    "pytest rich sacrebleu scikit-image scikit-learn seaborn sentence-transformers sentencepiece "
    "sqlalchemy statsmodels tensorboard tiktoken timm torchmetrics uvicorn webdataset zarr"
)
PROJECTS = {"usual": (TEAM, 50), "large": ([*TEAM, *MORE_PACKAGES.split()], 500)}
"""The packages that each project lists, and how many modules of its own it has."""
COMMANDS = [
    "lock --check",
    "lock --update",
    "outdated",
    "list",
    "tree",
    "targets",
    "diff linux-cpu linux-cpu",
    "export --format pylock",
    "export --format cyclonedx",
    "add WHEEL",
    "remove WHEEL",
    "create",
    "status",
    "status --deep",
    "run -- true",
    "run --with WHEEL -- true",
    "verify",
    "doctor",
    "clean --dry-run",
    "pack --output pack.tar",
]


def write_modules(folder, count):
    (folder / "lab").mkdir()
    (folder / "lab" / "__init__.py").touch()
    for number in range(count):
        functions = "".join(f"\n\ndef step_{n}(x):\n    return torch.relu(x) + {n}\n" for n in range(50))
        (folder / "lab" / f"part_{number}.py").write_text(f"import torch\nimport tqdm\n{functions}")


def timings(scratch, packages, modules, rounds):
    """Return the median seconds of each command in a new project."""
    envkit = envkit_in(scratch, ["python=3.12"], packages, {"linux-cpu": {"source": "conda-forge"}})
    write_modules(envkit.folder, modules)
    envkit("create")
    locked = (envkit.folder / "lockfiles" / "linux-cpu.conda-lock.yml").read_text().count("- name:")
    print(f"{len(packages)} packages are listed, and {locked} locked", flush=True)
    times = defaultdict(list)
    for wheel in SMALL_WHEELS[-rounds:]:
        for command in COMMANDS:
            times[command].append(envkit(*command.replace("WHEEL", wheel).split()))
    return {command: statistics.median(seconds) for command, seconds in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    found = []
    for packages, modules in PROJECTS.values():
        with tempfile.TemporaryDirectory(prefix="envkit-benchmark-") as scratch:
            found.append(timings(Path(scratch), packages, modules, rounds))
    print(f"{'':30}", *(f"{name:>8}" for name in PROJECTS))
    for command in COMMANDS:
        print(f"{command:30}", *(f"{each[command]:6.2f} s" for each in found))


if __name__ == "__main__":
    main()
