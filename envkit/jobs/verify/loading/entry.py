"""Start one of the project's own scripts or modules. Only `revive` does, in a copy of the project."""

from __future__ import annotations

import gc
import importlib
import os
import re
import runpy
import sys
import traceback
from typing import Any

from . import isolation

_NEEDS_A_GPU = re.compile(r"CUDA|NVIDIA|NCCL|\bGPUs?\b")
_OF_THE_ENVIRONMENT = (ImportError, AttributeError, TypeError, SyntaxError, NameError)


def start(entry: dict[str, Any]) -> str:
    """Run the script with --help, or import it. Raise if the environment is at fault.

    Return why it stopped if that was for lack of something else, such as its data, and otherwise nothing.
    """
    gc.enable()
    os.chdir(entry["folder"])
    sys.path[:0] = [folder for folder in entry["paths"] if folder not in sys.path]
    sys.argv[:] = [entry["file"] or entry["module"], *([] if entry["only_import"] else ["--help"])]
    try:
        if entry["file"]:
            runpy.run_path(entry["file"], run_name="envkit_entry" if entry["only_import"] else "__main__")
        elif entry["only_import"]:
            importlib.import_module(entry["module"])
        else:
            runpy.run_module(entry["module"], run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        return "" if ending.code in (0, None) else f"it exited with {ending.code}"
    except Exception as error:
        if _is_of_the_environment(error, entry["only_import"]):
            raise
        return f"{type(error).__name__}: {error}"
    return ""


def _is_of_the_environment(error: Exception, was_only_imported: bool) -> bool:
    """Return whether other packages could cure the error, unlike a lack of data, settings or a GPU."""
    if (
        isinstance(error, _OF_THE_ENVIRONMENT)
        or "shared object file" in str(error)
        or "library not found" in str(error)
    ):
        return True
    if (
        isinstance(error, (OSError, EOFError, KeyError))
        or isolation.refused_hosts
        or _NEEDS_A_GPU.search(str(error))
    ):
        return False
    if not was_only_imported or "__version__" in traceback.format_exc():
        return True  # it did not get as far as its --help, or it refuses a release
    # A script with no arguments goes on to its work, where only the error of an imported module counts.
    frames = traceback.extract_tb(error.__traceback__)
    imported = [frame for frame in frames if frame.name == "<module>" and frame.filename != "<string>"]
    return len(imported) > 1 or "mutable default" in str(error)
