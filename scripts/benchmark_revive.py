"""Measure `envkit revive` on checkouts that you supply. Prints a Markdown row for each.

    python scripts/benchmark_revive.py CHECKOUT...

Beside each CHECKOUT lies CHECKOUT.py, which builds its model and runs one forward pass. Its first line is a
comment with Python's arguments for the main script, as `# train.py --help`. `revive` is shown neither. Each
checkout is copied first, and what the commands print goes to CHECKOUT.log. This installs and runs whatever
the checkouts name.
"""

import argparse
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

_LONGEST_SECONDS = 1800


def run(command, folder, log):
    try:
        return subprocess.call(command, cwd=folder, stdout=log, stderr=log, timeout=_LONGEST_SECONDS)
    except subprocess.TimeoutExpired:
        return 124


def measure(checkout):
    """Revive a copy of the checkout, then run its model and its main script, and return the row."""
    forward_pass = Path(f"{checkout}.py")
    main_script = shlex.split(forward_pass.read_text().splitlines()[0].removeprefix("#"))
    with tempfile.TemporaryDirectory() as scratch, Path(f"{checkout}.log").open("wb", 0) as log:
        folder = Path(shutil.copytree(checkout, Path(scratch, checkout.name), symlinks=True))
        start = time.monotonic()
        exit_code = run(["envkit", "revive"], folder, log)
        seconds = time.monotonic() - start
        shutil.copyfile(forward_pass, folder / "forward_pass.py")
        model, script = (
            run(["envkit", "run", "--", "python", *words], folder, log) == 0
            for words in (["forward_pass.py"], main_script)
        )
    is_right = (exit_code == 0) == (model and script)
    cells = [checkout.name, f"exit {exit_code}", f"{seconds:.0f} s", f"model {'runs' if model else 'fails'}"]
    cells += [f"script {'runs' if script else 'fails'}", "right" if is_right else "WRONG"]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path)
    for each in parser.parse_args().checkouts:
        print(measure(each.resolve()), flush=True)
