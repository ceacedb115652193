"""Choose a sample of the public names that a package loads only when they are first used."""

from __future__ import annotations

import importlib
import pkgutil
import re
from typing import Any, NamedTuple

from .wanted import is_stray

SAMPLE_SIZE = 6
# These are cheap to load, so they would hide a fault in the code that does the work.
_LIGHT = re.compile(r"[A-Z\d]+_[A-Z\d_]+|\w*(Config|Arguments|Error|Exception|Warning)|is_\w+")


class LazyName(NamedTuple):
    module: Any
    name: str
    is_subpackage: bool = False

    @property
    def text(self) -> str:
        return f"{self.module.__name__}.{self.name}"

    def load(self) -> None:
        """Load it. A name that the module lists and does not have is the authors' slip, and passes."""
        if self.is_subpackage:
            importlib.import_module(self.text)
            return
        try:
            getattr(self.module, self.name)
        except AttributeError as error:
            if self.name not in str(error) or error.__cause__:
                raise


def sample(module: Any, needs_torch: bool) -> list[LazyName]:
    """Return some of the module's lazy names, spread evenly over the alphabet.

    Where a package for torch leaves its top level empty, its subpackages are its lazy names.
    """
    loaded = vars(module)
    listed = {*dir(module), *(loaded.get("__all__") or ())} - {*loaded, *dir(type(module))}
    names = [LazyName(module, each) for each in sorted(listed) if _is_public(each)]
    names = [each for each in names if not _LIGHT.fullmatch(each.name)]
    if not names and needs_torch and not _offers_classes(module):
        found = pkgutil.iter_modules(loaded.get("__path__", []))
        names = [LazyName(module, each.name, True) for each in found if each.ispkg and _is_public(each.name)]
    count = min(len(names), SAMPLE_SIZE)
    return [names[(2 * step + 1) * len(names) // (2 * count)] for step in range(count)]


def _offers_classes(module: Any) -> bool:
    """Return whether the module's top level already holds some of its package's classes."""
    classes = [value for value in vars(module).values() if issubclass(type(value), type)]
    return any(str(each.__module__).startswith(module.__name__) for each in classes)


def _is_public(name: str) -> bool:
    return not name.startswith("_") and not is_stray(name)
