"""Start one of the project's own scripts or modules. Only `revive` does, in a copy of the project."""

from __future__ import annotations

import gc
import importlib
import os
import re
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from . import isolation

_NEEDS_A_GPU = re.compile(r"CUDA|NVIDIA|NCCL|\bGPUs?\b")
_TORCH_HAS_NO_GPU = re.compile(r"not compiled with CUDA|torch\.cuda\.\w+ not available|attribute '_cuda_")
_LACKS_A_LIBRARY = re.compile(r"shared object file|library not found")
_OF_THE_ENVIRONMENT = (ImportError, AttributeError, TypeError, SyntaxError, NameError)


def start(entry: dict[str, Any]) -> str:
    """Run the script with --help, or import it. Raise if the environment is at fault.

    Return why it stopped if that was for lack of something else, such as its data, and otherwise nothing.
    """
    gc.enable()
    os.chdir(entry["folder"])
    sys.path[:0] = [folder for folder in entry["paths"] if folder not in sys.path]
    sys.argv[:] = [entry["file"] or entry["module"], *([] if entry["only_import"] else ["--help"])]
    # --help may end the script before it gets to these.
    for path in entry["unread"]:
        compile(Path(path).read_bytes(), path, "exec")
    for statement in entry["of_python"]:
        exec(statement, {})
    try:
        if entry["file"]:
            runpy.run_path(entry["file"], run_name="envkit_entry" if entry["only_import"] else "__main__")
        elif entry["only_import"]:
            importlib.import_module(entry["module"])
        else:
            runpy.run_module(entry["module"], run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        if isinstance(ending.__context__, ImportError):
            raise ending.__context__ from None
        return "" if ending.code in (0, None) else f"it exited with: {ending.code}"
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        if any(frame.name == "format_help" for frame in frames):
            return ""  # it got to its help, whose text has a slip such as a bare %
        if not _lacks_something_else(error, frames, entry["only_import"]):
            raise
        return f"{type(error).__name__}: {error}"
    return ""


def _lacks_something_else(error: Exception, frames: traceback.StackSummary, has_no_parser: bool) -> bool:
    """Return whether the error is for lack of data, arguments, a variable, a GPU or a network."""
    if isinstance(error, _OF_THE_ENVIRONMENT) or _LACKS_A_LIBRARY.search(str(error)):
        return bool(_TORCH_HAS_NO_GPU.search(str(error)))
    if isinstance(error, (OSError, EOFError)) or isolation.refused_hosts or _NEEDS_A_GPU.search(str(error)):
        return True
    last_lines = " ".join(frame.line or "" for frame in frames[-2:])
    if re.search(r"environ|getenv|argv|exists\(|is_?(dir|file)\(|cuda", last_lines):
        return True
    # With no arguments to stop it, a script goes on to its work, where a library refuses what is not there.
    is_importing = sum(frame.name == "<module>" and frame.filename != "<string>" for frame in frames) > 1
    is_from_a_library = "site-packages" in frames[-1].filename
    return has_no_parser and is_from_a_library and not is_importing
