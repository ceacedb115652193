"""Register exercises, and give them what they share.

An exercise is a function that takes its package's module and the device's name, and raises if the package
does not work:

    @exercise("einops", "rearranged a tensor")
    def rearrange(einops, device):
        batch = need("torch").ones(2, 3, device=device)
        require(einops.rearrange(batch, "a b -> b a").shape == (3, 2), "the shape is wrong")

It reaches everything as an attribute of a module. If this release lacks that attribute, or a keyword that
the exercise passes, the package is "not checked". `scripts/prove_exercises.py` tries it on old releases.
"""

from __future__ import annotations

import importlib
import inspect
import re
import tempfile
import traceback
from pathlib import Path
from typing import Any, Callable, NamedTuple

from ...channel import SCRATCH
from ..inventory import is_installed
from ..job import Failed, Skipped

Function = Callable[[Any, str], None]


class Exercise(NamedTuple):
    did: str
    """What a pass shows, as words that follow "It"."""
    function: Function

    def run(self, module: Any, device: str) -> None:
        """Run the exercise. Raise Skipped if this release does not have the API that it uses."""
        try:
            self.function(module, device)
        except (AttributeError, TypeError) as error:
            if _is_absent_api(error, self.function):
                raise Skipped(f"this release has another API ({error})") from None
            raise


EXERCISES: dict[str, Exercise] = {}
"""By the name of the package's main module."""


def exercise(module: str, did: str) -> Callable[[Function], Function]:
    """Register the decorated function as the exercise of the package whose main module this is."""

    def register(function: Function) -> Function:
        EXERCISES[module] = Exercise(did, function)
        return function

    return register


def _is_absent_api(error: Exception, function: Function) -> bool:
    """Return whether the exercise itself asked for an attribute, or passed arguments, that are not there."""
    keyword = re.search(r"unexpected keyword argument '(\w+)'", str(error))
    if keyword:  # it may have gone through the package's decorators
        return bool(re.search(rf"\b{keyword.group(1)}=", inspect.getsource(function)))
    frames = traceback.extract_tb(error.__traceback__)
    raiser = [frame for frame in frames if frame.name != "__getattr__"][-1]
    is_own = Path(raiser.filename).parent == Path(__file__).parent and not error.__cause__
    return is_own and (isinstance(error, AttributeError) or "required positional argument" in str(error))


def need(name: str) -> Any:
    """Import a module. Skip the exercise if it is not installed, or if its package has no such module."""
    if not is_installed(name.partition(".")[0]):
        raise Skipped(f"{name} is not installed")
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name == name:
            raise Skipped(f"this release has no {name}") from None
        raise


def need_device(device: str, *kinds: str) -> None:
    """Skip the exercise unless the device is of one of these kinds."""
    if device.partition(":")[0] not in kinds:
        raise Skipped(f"it runs on {' or '.join(kinds)}, and the proof ran on {device}")


def require(condition: Any, problem: str) -> None:
    """Fail the exercise unless the condition holds. Unlike `assert`, this survives PYTHONOPTIMIZE."""
    if not condition:
        raise Failed(problem)


def require_close(got: Any, wanted: Any, tolerance: float) -> None:
    """Fail the exercise if two tensors differ anywhere by more than the tolerance."""
    error = float((got.float().cpu() - wanted.float().cpu()).abs().max())
    require(error <= tolerance, f"the result is off by {error:.3g}, where {tolerance} is allowed")


def train_step(model: Any, loss: Any) -> None:
    """Run the backward pass and an optimizer's step, and require finite gradients that are not all zero."""
    loss.backward()
    trained = [parameter for parameter in model.parameters() if parameter.grad is not None]
    size = sum(float(parameter.grad.abs().sum()) for parameter in trained)
    require(0 < size < float("inf"), f"the gradients' sizes add up to {size}")
    need("torch").optim.SGD(trained, lr=0.1).step()


def new_folder() -> Path:
    """Return an empty folder, which is removed when the proof ends."""
    return Path(tempfile.mkdtemp(dir=SCRATCH))
