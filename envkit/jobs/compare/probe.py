"""Record which Python this is, seed it, and measure its training once it imports torch.

Importing this module starts all of that. It imports neither torch nor NumPy itself.
"""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec
from typing import Any, Callable

from . import inputs, records, seeding

Callback = Callable[[Any], None]


class _AfterImport:
    """An import hook that calls a function with each of some modules, just after the module has run."""

    def __init__(self, callbacks: dict[str, Callback]) -> None:
        self._callbacks = callbacks
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name not in self._callbacks or name in self._searching:
            return None
        self._searching.add(name)
        try:
            spec: Any = find_spec(name)
        finally:
            self._searching.discard(name)
        if spec is None or spec.origin is None:
            return None
        run_module = spec.loader.exec_module

        def run_and_call(module: Any) -> None:
            run_module(module)
            with records.reporting_failure():
                self._callbacks[name](module)

        spec.loader.exec_module = run_and_call
        return spec


def _on_torch(torch: Any) -> None:
    from . import training

    records.write("torch", os.path.realpath(sys.prefix))
    seeding.seed_torch(torch)
    training.watch(torch)


if records.FOLDER:
    records.write("python", os.path.realpath(sys.prefix))
    for _folder in sys.path:
        if _folder.endswith("site-packages"):
            records.write("packages", os.path.realpath(_folder))
    seeding.seed_python()
    inputs.watch()
    _callbacks: dict[str, Callback] = {
        "torch": _on_torch,
        "numpy.random": seeding.seed_numpy,
        "multiprocessing.process": seeding.number_workers,
        "subprocess": seeding.number_subprocesses,
    }
    for _name in _callbacks.keys() & sys.modules.keys():  # a .pth file may have imported one already
        _callbacks.pop(_name)(sys.modules[_name])
    sys.meta_path.insert(0, _AfterImport(_callbacks))
