"""Time `envkit lock --relax` on each environment file in a folder, for each target. Prints a Markdown table.

    python scripts/benchmark_relax.py FOLDER [--target NAME]... [--without PACKAGE]... [--logs FOLDER]

Each case runs twice, and the second run, on the cache that the first has warmed, is timed. Lines that need
a checkout or name a host are left out, as they would have the file refused before any pin had moved.
Name with --without the packages that only such a host serves.
It exits with 1 if a case takes more than 20 seconds.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GOAL_SECONDS = 20
LONGEST_SECONDS = 300
# With these settings, none of them needs PyTorch's own index.
TARGETS = {"linux-cpu": "{source: conda-forge}", "linux-cuda": "{source: pypi}", "m1": "{}", "win-cpu": "{}"}
NEEDS_MORE = re.compile(r"^ *- [^#\n]*(://|-e |-r ).*\n?", re.MULTILINE)


def manifest_for(file, target, without):
    text = NEEDS_MORE.sub("", file.read_text("utf-8"))
    for package in without:
        text = re.sub(rf"(?m)^ *- {re.escape(package)}(?![\w.-]).*\n?", "", text)
    return f"{text}\nenvkit:\n  targets:\n    {target}: {TARGETS.get(target, '{}')}\n"


def lock(manifest, log):
    """Lock the manifest, and return the outcome, the seconds that it took, and its processor time."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "environment.yml").write_text(manifest, "utf-8")
        start, before = time.monotonic(), os.times()
        try:
            command = ["envkit", "lock", "--relax"]
            done = subprocess.run(command, cwd=folder, stdout=log, stderr=log, timeout=LONGEST_SECONDS)
            outcome = "refused" if done.returncode else "locks"
        except subprocess.TimeoutExpired:
            outcome = "stopped"
        seconds, after = time.monotonic() - start, os.times()
    busy = after.children_user + after.children_system - before.children_user - before.children_system
    return outcome, seconds, busy


def measure(file, target, without, logs):
    """Lock the file twice for the target, and return the second run's result."""
    manifest = manifest_for(file, target, without)
    lock(manifest, subprocess.DEVNULL)
    with (logs / f"{file.stem}.{target}.log" if logs else Path(os.devnull)).open("wb") as log:
        return lock(manifest, log)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", action="append", help=f"Default: {', '.join(TARGETS)}.")
    parser.add_argument("--without", action="append", default=[], metavar="PACKAGE")
    parser.add_argument("--logs", type=Path, help="Keep here what each timed run printed.")
    given = parser.parse_args()
    targets, files = given.target or list(TARGETS), sorted(given.folder.glob("*.y*ml"))
    if not files:
        parser.error(f"{given.folder} holds no .yml or .yaml file")
    if given.logs:
        given.logs.mkdir(parents=True, exist_ok=True)
    print(f"| File | {' | '.join(targets)} |\n|{'---|' * (len(targets) + 1)}")
    times = []
    for file in files:
        results = [measure(file, target, given.without, given.logs) for target in targets]
        times += [seconds for _, seconds, _ in results]
        cells = [f"{outcome}, {seconds:.1f} s (CPU {busy:.1f})" for outcome, seconds, busy in results]
        print(f"| {file.stem} | {' | '.join(cells)} |", flush=True)
    within = sum(seconds <= GOAL_SECONDS for seconds in times)
    print(f"\n{within} of {len(times)} took at most {GOAL_SECONDS} s. The slowest took {max(times):.1f} s.")
    return int(within < len(times))


if __name__ == "__main__":
    sys.exit(main())
