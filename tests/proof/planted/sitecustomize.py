"""Once a real torch has been imported, change it with the functions that PLANTED names."""

import importlib
import os
import sys
from importlib.machinery import PathFinder


def plant():
    for planted in os.environ["PLANTED"].split():
        source, _, function = planted.rpartition(".")
        getattr(importlib.import_module(source or "faults"), function)()


class AfterTorch:
    def find_spec(self, name, path=None, target=None):
        if name == "pip":
            # As setuptools' own finder does: it takes this for pip itself running, and stands down.
            os.environ["PIP_WAS_LOOKED_UP"] = "1"
        if name != "torch" or not (spec := PathFinder.find_spec(name, path)):
            return None
        load = spec.loader.exec_module

        def load_and_plant(module):
            load(module)
            plant()

        spec.loader.exec_module = load_and_plant
        return spec


if "torch" in sys.modules:  # in a fork
    plant()
else:
    sys.meta_path.insert(0, AfterTorch())
