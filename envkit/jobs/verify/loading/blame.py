"""Find the installed packages that an exception points to."""

from __future__ import annotations

import re
import sys
import traceback
from typing import Any

from ..job import Failed
from . import records


def describe(error: BaseException) -> dict[str, Any]:
    """Return the fields of a `not-loaded` event for an exception."""
    chain = [error]
    while len(chain) < 10:
        last = chain[-1]
        earlier = last.__cause__ or (None if last.__suppress_context__ else last.__context__)
        if not earlier:
            break
        chain.append(earlier)
    # A lazy loader wraps the real error with `raise ... from`.
    root = next((each for each in chain if not each.__cause__), error)
    files = [frame.filename for frame in traceback.extract_tb(root.__traceback__)]
    raiser = next(filter(None, map(package_of, reversed(files))), None)
    return {
        "error": _worded(root),
        "messages": "\n".join(map(_worded, chain)),
        "traceback": "".join(traceback.format_exception(type(error), error, error.__traceback__)),
        "absent_module": (root.name or "") if isinstance(root, ModuleNotFoundError) else "",
        "raiser": raiser,
        "lacking": package_of(_file_that_lacks(root)),
    }


def package_of(path: str) -> dict[str, Any] | None:
    """Return the name, version and requirements of the package that installed a file, if one did."""
    owner = records.owner_of(path) if path else None
    if not owner:
        return None
    return {"name": owner.name, "version": owner.version, "requirements": owner.requirements()}


def _worded(error: BaseException) -> str:
    if isinstance(error, AssertionError) and not str(error):
        return f"AssertionError: {traceback.extract_tb(error.__traceback__)[-1].line}"
    return str(error) if isinstance(error, Failed) else f"{type(error).__name__}: {error}"


def _file_that_lacks(error: BaseException) -> str:
    """Return the file of the module that lacks a name or a submodule, or of the extension that failed."""
    if isinstance(error, ImportError) and error.path:
        return str(error.path)
    found = re.search(r"module '([\w.]+)' has no attribute|No module named '([\w.]+)\.\w+'", str(error))
    module = sys.modules.get(found.group(1) or found.group(2)) if found else None
    return str(getattr(module, "__file__", None) or "")
