"""Does `envkit verify` cost at most 1.5 times a bare `import torch, torchvision`?

    python scripts/benchmark_verify.py PYTHON [--rounds 9]

PYTHON has torch and torchvision. Each side is a whole command, from start to exit, with bytecode in place.
They take turns, each first in every other round, so that a machine's changing load falls on both.
Exits with 1 if the median ratio is over 1.5.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time

ALLOWED_RATIO = 1.5


def seconds(command: list[str]) -> float:
    environ = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    done = subprocess.run(command, env=environ, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("--rounds", type=int, default=9)
    given = parser.parse_args()
    commands = {
        "import": [given.python, "-c", "import torch, torchvision"],
        "verify": [sys.executable, "-m", "envkit", "verify", "--python", given.python, "--device", "cpu"],
    }
    for command in commands.values():
        seconds(command)  # writes the bytecode and fills the disk cache
    times: dict[str, list[float]] = {side: [] for side in commands}
    for number in range(given.rounds):
        for side in sorted(commands, reverse=bool(number % 2)):
            times[side].append(seconds(commands[side]))
        print(", ".join(f"{side} {taken[-1]:.2f} s" for side, taken in times.items()), flush=True)
    ratios = [verify / bare for verify, bare in zip(times["verify"], times["import"], strict=True)]
    medians = ", ".join(f"{side} {statistics.median(taken):.2f} s" for side, taken in times.items())
    ratio = statistics.median(ratios)
    print(f"medians: {medians}; ratio {ratio:.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")
    return int(ratio > ALLOWED_RATIO)


if __name__ == "__main__":
    sys.exit(main())
