"""GPUs that are really the CPU, to run the checks' GPU paths. They prove nothing about real hardware.

Like a real device, they refuse to mix their tensors with another's, and MPS refuses float64.
"""

import os
import sys
import warnings
from types import SimpleNamespace

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CPU = torch.device("cpu")
_ACROSS_DEVICES = ("copy_", "__getitem__", "__setitem__", "__set__", "_has_compatible_shallow_copy_type")


def _place_of(tensor):
    return getattr(tensor.untyped_storage(), "place", CPU)


def _indexed(device):
    device = torch.device(device)
    return CPU if device.type == "cpu" else torch.device(device.type, device.index or 0)


def _put(result, place):
    for tensor in tree_leaves(result):
        if isinstance(tensor, torch.Tensor) and place != CPU:
            if place.type == "mps" and tensor.dtype == torch.float64:
                raise TypeError("Cannot convert a MPS Tensor to float64 dtype")
            tensor.untyped_storage().place = place
    return result


class _Devices(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if name == "__get__" and function.__self__.__name__ == "device":
            return _place_of(args[0])
        if name in ("to", "cpu"):
            return self._moved(args[0], args[1:] or ("cpu",) * (name == "cpu"), kwargs)
        if name in ("device", "_parse_to"):
            return function(*args, **kwargs)
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        places = {_place_of(x) for x in tensors if x.dim() or _place_of(x) != CPU}
        if name in _ACROSS_DEVICES:
            places = {_place_of(args[0])}
        if len(places) > 1 or (name == "numpy" and places - {CPU}):
            raise RuntimeError(f"{name} expected all tensors to be on one device, but found {places}")
        if kwargs.get("device") is not None:
            places, kwargs["device"] = {_indexed(kwargs["device"])}, CPU
        return _put(function(*args, **kwargs), places.pop() if places else CPU)

    def _moved(self, tensor, args, kwargs):
        copy = kwargs.pop("copy", False)
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        place = _indexed(device) if device else _place_of(tensor)
        return _put(tensor.to(dtype or tensor.dtype, copy=copy or place != _place_of(tensor)), place)


def _pretend():
    _Devices().__enter__()
    # What follows would leave Python for a backend that is not there.
    autocast = torch.autocast.__init__
    torch.autocast.__init__ = lambda self, kind, *args, **kwargs: autocast(self, "cpu", *args, **kwargs)
    torch.compile = lambda function, **options: function
    sys.modules["transformers"] = None


def mps():
    _pretend()
    torch.backends.mps.is_available = lambda: True
    torch.backends.mps.is_macos_or_newer = lambda *version: True


def mps_lacks_gelu():
    gelu, falls_back = functional.gelu, os.environ.get("PYTORCH_ENABLE_MPS_FALLBACK") == "1"

    def elsewhere(x, **options):
        if not falls_back:
            raise NotImplementedError(
                "The operator 'aten::gelu.out' is not currently implemented for the MPS device."
            )
        warnings.warn(
            "The operator 'aten::gelu.out' is not currently supported on the MPS backend "
            "and will fall back to run on the CPU.",
            stacklevel=1,
        )
        return gelu(x, **options)

    functional.gelu = elsewhere


def two_cuda_cards():
    import torchvision  # noqa: F401 - its import would ask the real backend about these cards

    _pretend()
    card = SimpleNamespace(name="Pretend A10", major=8, minor=6)
    answers = {
        "is_available": True,
        "device_count": 2,
        "set_device": None,
        "get_device_properties": card,
        "get_device_capability": (8, 6),
        "get_arch_list": ["sm_80", "sm_90a"],
        "is_bf16_supported": True,
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *args, answer=answer, **kwargs: answer)
