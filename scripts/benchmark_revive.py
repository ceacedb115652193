"""Measure `envkit revive`, or `uv pip install`, on checkouts that you supply. Prints a Markdown row for each.

    python scripts/benchmark_revive.py {revive,uv} CHECKOUT...

Beside each CHECKOUT lies CHECKOUT.py, which builds its model and runs one forward pass. `revive` is
not shown it. Each checkout is copied first, and what the commands print goes to CHECKOUT.TOOL.log.
This installs and runs whatever the checkouts name.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from uv import find_uv_bin

_LONGEST_SECONDS = 1800


def run(command, folder, log):
    try:
        return subprocess.run(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=log, timeout=_LONGEST_SECONDS
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, b"{}")


def with_revive(folder, log):
    """What the command says of itself, and the words that start Python if it made an environment."""
    answer = json.loads(run(["envkit", "revive", "--json"], folder, log).stdout)
    log.write(json.dumps(answer, indent=1).encode())
    summary = f"{answer['outcome']}, {answer['trials']} trials" if "outcome" in answer else "error"
    return summary, ["envkit", "run", "python"] if answer.get("prefix") else None


def with_uv(folder, log):
    if (folder / "requirements.txt").exists():
        wanted = ["-r", "requirements.txt"]
    elif (folder / "setup.py").exists():
        wanted = ["-e", "."]
    else:
        return "no file for it", None
    run([find_uv_bin(), "venv", "--python", sys.executable, ".venv"], folder, log)
    if run([find_uv_bin(), "pip", "install", "--python", ".venv", *wanted], folder, log).returncode:
        return "does not install", None
    return "installs", [str(folder / ".venv" / "bin" / "python")]


def measure(tool, checkout):
    with tempfile.TemporaryDirectory() as scratch, Path(f"{checkout}.{tool}.log").open("wb", 0) as log:
        folder = Path(shutil.copytree(checkout, Path(scratch, checkout.name), symlinks=True))
        start = time.monotonic()
        summary, python = {"revive": with_revive, "uv": with_uv}[tool](folder, log)
        seconds = time.monotonic() - start
        shutil.copyfile(f"{checkout}.py", folder / "forward_pass.py")
        runs = python and run([*python, "forward_pass.py"], folder, log).returncode == 0
    return f"| {checkout.name} | {summary} | {seconds:.0f} s | {'runs' if runs else 'fails'} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["revive", "uv"])
    parser.add_argument("checkouts", nargs="+", type=Path)
    given = parser.parse_args()
    for each in given.checkouts:
        print(measure(given.tool, each.resolve()), flush=True)
