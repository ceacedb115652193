"""The entry point of every job. envkit copies it into a scratch folder, beside this package."""

import importlib
import json
import os
import sys

if sys.version_info[:2] < (3, 7):  # noqa: UP036 - envkit may be pointed at any Python
    sys.stderr.write("envkit's checks need Python 3.7 or later\n")
    sys.exit(37)  # OLD_PYTHON in envkit.proof.runner

# At the top level, so that a data loader's spawned workers find the package too.
sys.path.insert(0, os.path.dirname(__file__))  # noqa: PTH120 - Python 2 has no pathlib

if __name__ == "__main__":
    with open(sys.argv[1]) as file:  # noqa: PTH123
        request = json.load(file)
    channel = importlib.import_module("envkit_jobs.channel").connect(request)
    importlib.import_module("envkit_jobs." + request["job"] + ".main").main(request, channel)
