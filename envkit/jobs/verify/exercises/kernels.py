"""Exercise the packages of compiled kernels. Each follows a test of the package's own, named below.

None of these has been run on a GPU yet.
"""

from __future__ import annotations

import importlib
from typing import Any, Callable

from ..job import Skipped
from .tools import exercise, need, need_device, require, require_close


def _check_attention(attention: Callable[..., Any], device: str) -> None:
    """Compare a kernel with plain attention. Both take (batch, position, head, feature)."""
    need_device(device, "cuda")
    inputs = need("torch").randn(3, 1, 32, 2, 64).half()
    query, key, value = inputs.float().transpose(2, 3)
    plain = ((query @ key.transpose(2, 3) / 8).softmax(-1) @ value).transpose(1, 2)
    require_close(attention(*inputs.to(device)), plain, 0.02)


@exercise("xformers", "ran its attention kernel")
def xformers_attention(_: Any, device: str) -> None:
    """It follows `test_forward` in tests/test_mem_eff_attention.py."""
    operators = need("xformers.ops")
    problem = "xformers.ops has no attention kernels. It takes them from mslk, and PyPI's mslk 0.0.0 is empty"
    require(hasattr(operators, "memory_efficient_attention"), problem)
    _check_attention(operators.memory_efficient_attention, device)


@exercise("flash_attn", "ran its attention kernel")
def flash_attention(flash_attn: Any, device: str) -> None:
    """It follows `test_flash_attn_output` in tests/test_flash_attn.py."""
    _check_attention(flash_attn.flash_attn_func, device)


@exercise("bitsandbytes", "quantised a tensor and restored it")
def quantise_blocks(_: Any, device: str) -> None:
    """It follows `test_dynamic_blockwise_quantization` in tests/test_functional.py."""
    need_device(device, "cpu", "cuda", "xpu")
    functional, values = need("bitsandbytes.functional"), need("torch").rand(4096).to(device)
    quantised, state = functional.quantize_blockwise(values.clone())
    require_close(functional.dequantize_blockwise(quantised, state), values, 0.05)


@exercise("triton", "compiled and ran a kernel")
def triton_add(_: Any, device: str) -> None:
    """It follows python/tutorials/01-vector-add.py."""
    need_device(device, "cuda", "xpu")
    torch = need("torch")
    if device.startswith("cuda") and torch.cuda.get_device_capability(device)[0] < 7:
        raise Skipped("Triton needs a GPU of sm_70 or later")
    values = torch.ones(16, device=device)
    importlib.import_module(".triton_kernel", __package__).double[(1,)](values)
    require(values.tolist() == [2] * 16, "the kernel's result is wrong")


@exercise("torch_scatter", "ran a compiled reduction")
def scatter(torch_scatter: Any, device: str) -> None:
    """It follows `test_forward` in test/test_scatter.py."""
    need_device(device, "cpu", "cuda")
    torch = need("torch")
    values, groups = torch.tensor([1.0, 3.0, 2.0], device=device), torch.tensor([0, 0, 1], device=device)
    require(torch_scatter.scatter_max(values, groups)[0].tolist() == [3, 2], "the maxima are wrong")
