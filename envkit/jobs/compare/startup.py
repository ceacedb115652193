"""Start the probe as Python starts. envkit installs this as `sitecustomize`, and any other still runs."""

import importlib
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

importlib.import_module("_envkit_compare.probe")

_here = os.path.dirname(__file__)  # noqa: PTH120 (pathlib would slow every start)
_spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != _here])
if _spec and _spec.loader:
    sys.modules["sitecustomize"] = module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["sitecustomize"])
