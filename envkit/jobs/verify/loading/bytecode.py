"""Make the checks run the user's code as it is on disk now."""

from __future__ import annotations

import os
import re
from importlib.machinery import SourceFileLoader
from types import CodeType

_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep  # noqa: PTH120
_usual_get_code = SourceFileLoader.get_code


def bypass_for_own_code() -> None:
    """Compile every module that no installer put in place from its source, and write no bytecode for it.

    Python trusts bytecode whose source has the same size and the same time in whole seconds. So it misses
    an edit that a script, a checkout or a file sync makes within that second.
    """
    SourceFileLoader.get_code = _get_code  # type: ignore[method-assign, assignment]


def _get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    path = loader.get_filename(name)
    if _INSTALLED.search(path) or path.startswith(_STANDARD_LIBRARY):
        return _usual_get_code(loader, name)
    return loader.source_to_code(loader.get_data(path), path)
