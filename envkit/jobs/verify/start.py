"""The entry point. envkit copies it into a scratch folder, beside this package under the name below."""

import importlib
import sys

if sys.version_info[:2] < (3, 7):  # noqa: UP036 - envkit may be pointed at any Python
    sys.exit("envkit's checks need Python 3.7 or later")

from pathlib import Path

PACKAGE = "envkit_checks"

sys.path.insert(0, str(Path(__file__).parent))

if __name__ == "__main__":
    importlib.import_module(PACKAGE + ".main").main(Path(sys.argv[1]))
