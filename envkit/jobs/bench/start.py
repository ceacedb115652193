"""The entry point. envkit copies it into a scratch folder, beside the jobs under the name below."""

import importlib
import sys
from pathlib import Path

# At the top level, so that a loader's spawned workers find the data classes too.
sys.path.insert(0, str(Path(__file__).parent))

if __name__ == "__main__":
    importlib.import_module("envkit_jobs.bench.main").main(Path(sys.argv[1]))
