"""The operators of the sweep. Cases that name an upstream report have the shape of that silent MPS bug."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

import torch
from torch import nn
from torch.nn import functional as F

from .training import reference


@dataclass(frozen=True)
class Case:
    run: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    """One random input for each. The result's gradient is checked for all of them."""
    reference_forward: Callable[..., Any] | None = None
    """What the reference runs, when that is not `run`."""
    strided: tuple[int, ...] = ()
    """The inputs that are not contiguous on the device. The reference's always are."""
    optional: bool = False
    """MPS may refuse it outright; that is loud, and skips it."""
    since: tuple[int, int] = (1, 11)


def _linear(x: Any, weight: Any, bias: Any) -> Any:
    return x @ weight.t() + bias


def _indices(like: Any, count: int, below: int) -> Any:
    """Return scattered indices. They are distinct if `count` <= `below` and 7 does not divide `below`."""
    return (torch.arange(count) * 7 % below).to(like.device)


def _assigned(x: Any, rows: Any) -> Any:
    x = x.clone()
    x[_indices(x, len(rows), len(x))] = rows
    x[2:4, 1] = 0.5
    return x


def _masked(x: Any) -> Any:
    x = x.clone()
    x[x > 0.5] = 2.0
    return x


def _recurrent(kind: Any) -> Callable[[Any], Any]:
    def run(x: Any) -> Any:
        torch.manual_seed(0)
        layers = kind(8, 12, num_layers=2, batch_first=True).to(x.device, x.dtype)
        output = layers(x)[0]
        # Training needs the gradients of the weights, so they join the result.
        weights = torch.autograd.grad((layers(x.detach())[0] ** 2).sum() / 8, list(layers.parameters()))
        return torch.cat([output.reshape(-1), *(weight.reshape(-1) for weight in weights)])

    return run


def _causal_by_hand(query: Any, key: Any, value: Any) -> Any:
    scores = query @ key.transpose(-1, -2) / query.shape[-1] ** 0.5
    return reference.softmax(scores - 1e4 * torch.ones_like(scores).triu(1)) @ value


def _normalized_by_running_statistics(x: Any) -> Any:
    """Apply batch norm as a trained model does in eval mode."""
    mean, variance = x.new_zeros(x.shape[1]), x.new_ones(x.shape[1])
    F.batch_norm(x.detach(), mean, variance, training=True, momentum=0.5)
    return F.batch_norm(x, mean, variance)


def _running_by_hand(x: Any) -> Any:
    seen = x.detach()
    variance = ((seen - seen.mean(0)) ** 2).sum(0) / (len(x) - 1)
    return (x - seen.mean(0) / 2) / ((1 + variance) / 2 + reference.NORM_EPSILON).sqrt()


def _spectrum(x: Any) -> Any:
    return torch.fft.irfft(torch.fft.rfft(x) * 0.5) + torch.view_as_real(torch.fft.rfft(x)).sum(-1)[:, :1]


def _classes(logits: Any) -> Any:
    return _indices(logits, len(logits), logits.shape[1])


CASES = {
    "linear": Case(F.linear, [(32, 48), (24, 48), (24,)], _linear),  # pytorch#188438
    "linear-3d": Case(F.linear, [(4, 10, 48), (24, 48), (24,)], _linear),  # pytorch#192934
    "linear-large-batch": Case(F.linear, [(66000, 2, 4), (4, 4), (4,)], _linear),  # pytorch#189495
    "linear-strided-weight": Case(F.linear, [(32, 48), (24, 48), (24,)], _linear, (1,)),  # pytorch#162730
    "matmul": Case(torch.matmul, [(40, 64), (64, 24)], lambda a, b: (a[:, :, None] * b).sum(1)),
    "bmm": Case(torch.bmm, [(4, 16, 24), (4, 24, 8)], lambda a, b: (a[..., None] * b[:, None]).sum(2), (1,)),
    "einsum": Case(lambda a, b: torch.einsum("bij,bkj->bik", a, b), [(4, 8, 16), (4, 6, 16)]),
    "conv1d": Case(lambda x, w, b: F.conv1d(x, w, b, stride=2), [(4, 6, 33), (8, 6, 5), (8,)]),
    "conv2d": Case(F.conv2d, [(4, 8, 14, 14), (16, 8, 3, 3)], reference.convolve),
    "conv2d-strided-weight": Case(  # pytorch#192212
        F.conv2d, [(4, 8, 14, 14), (16, 8, 3, 3)], reference.convolve, (1,)
    ),
    "conv2d-channels-last": Case(
        lambda x, w: F.conv2d(x.contiguous(memory_format=torch.channels_last), w),
        [(4, 8, 14, 14), (16, 8, 3, 3)],
        reference.convolve,
    ),
    "conv2d-depthwise": Case(
        lambda x, w: F.conv2d(x, w, padding=1, stride=2, groups=8), [(4, 8, 14, 14), (8, 1, 3, 3)]
    ),
    "conv-transpose2d": Case(lambda x, w: F.conv_transpose2d(x, w, stride=2), [(2, 6, 7, 7), (6, 4, 3, 3)]),
    "conv3d": Case(F.conv3d, [(2, 3, 6, 8, 8), (4, 3, 3, 3, 3), (4,)], optional=True),  # pytorch#141471
    "max-pool2d": Case(lambda x: F.max_pool2d(x, 3, 2, 1), [(2, 4, 13, 13)]),
    "adaptive-avg-pool2d": Case(lambda x: F.adaptive_avg_pool2d(x, 2), [(2, 4, 12, 12)]),
    "interpolate": Case(
        lambda x: F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=False), [(2, 3, 9, 9)]
    ),
    "pad": Case(lambda x: F.pad(x, (2, 1, 1, 2), mode="reflect"), [(2, 3, 6, 6)]),
    "batch-norm": Case(
        lambda x, w, b: F.batch_norm(x, None, None, w, b, training=True),
        [(16, 12), (12,), (12,)],
        lambda x, w, b: reference.standardize(x, (0,)) * w + b,
    ),
    "batch-norm-running": Case(_normalized_by_running_statistics, [(16, 12)], _running_by_hand),
    "layer-norm": Case(
        lambda x, w, b: F.layer_norm(x, (32,), w, b),
        [(4, 6, 32), (32,), (32,)],
        lambda x, w, b: reference.standardize(x, (-1,)) * w + b,
    ),
    "group-norm": Case(lambda x, w, b: F.group_norm(x, 2, w, b), [(4, 8, 5, 5), (8,), (8,)]),
    "relu": Case(F.relu, [(33, 65)], lambda x: x * (x > 0)),
    "gelu": Case(F.gelu, [(33, 65)], reference.gelu),
    "silu": Case(lambda x: F.silu(x), [(33, 65)], lambda x: x / (1 + (-x).exp())),
    "sigmoid": Case(torch.sigmoid, [(33, 65)], lambda x: 1 / (1 + (-x).exp())),
    "tanh": Case(torch.tanh, [(33, 65)], lambda x: 1 - 2 / (1 + (2 * x).exp())),
    "softplus-strided": Case(F.softplus, [(4, 9, 17)], lambda x: (1 + x.exp()).log(), (0,)),  # fixed in 2.15
    "softmax": Case(lambda x: F.softmax(x, -1), [(16, 1000)], reference.softmax),
    "log-softmax": Case(lambda x: F.log_softmax(x, -1), [(16, 100)], lambda x: reference.softmax(x).log()),
    "arithmetic": Case(lambda a, b: (a * a + 1).log() * b.cos() / (b * b + 1).sqrt(), [(17, 33), (33,)]),
    "addcmul-strided": Case(  # pytorch#118115
        lambda x, a, b: x.clone().addcmul_(a, b, value=0.5),
        [(12, 20)] * 3,
        lambda x, a, b: x + 0.5 * a * b,
        (0,),
    ),
    "addcdiv-strided": Case(  # pytorch#118115
        lambda x, a, b: x.clone().addcdiv_(a, b * b + 1, value=0.5),
        [(12, 20)] * 3,
        lambda x, a, b: x + 0.5 * a / (b * b + 1),
        (0,),
    ),
    "clamp-where": Case(lambda a, b: torch.where(a > b, a.clamp(-0.5, 0.5), b), [(17, 33)] * 2),
    "sum-mean": Case(lambda x: x.sum(0) + x.mean((0, 2))[:, None], [(64, 9, 33)]),
    "cumsum": Case(lambda x: x.cumsum(1), [(8, 200)]),
    "norm": Case(lambda x: x.norm(dim=1), [(8, 200)], lambda x: (x * x).sum(1).sqrt()),
    "topk": Case(lambda x: x.topk(5, dim=1)[0], [(4, 24)]),
    "sort": Case(lambda x: x.sort(dim=1)[0], [(4, 24)]),
    "var-large": Case(  # fixed in 2.15, as are the next two
        lambda x: x.var(1), [(2, 200000)], lambda x: ((x - x.mean(1, keepdim=True)) ** 2).sum(1) / 199999
    ),
    "cat-large": Case(lambda a, b: torch.cat([a, b], 1), [(70000, 2), (70000, 3)]),
    "nll-loss-large": Case(
        lambda x: F.nll_loss(x, _classes(x), reduction="none"),
        [(70000, 4)],
        lambda x: -x[torch.arange(len(x)), _classes(x)],
    ),
    "cross-entropy": Case(
        lambda x: F.cross_entropy(x, _classes(x)),
        [(32, 100)],
        lambda x: reference.cross_entropy(x, _classes(x)),
    ),
    "binary-cross-entropy": Case(
        lambda x: F.binary_cross_entropy_with_logits(x, (x.detach() > 0.3).to(x.dtype)), [(32, 10)]
    ),
    "mse-loss": Case(F.mse_loss, [(32, 10)] * 2, lambda a, b: ((a - b) ** 2).mean()),
    "embedding": Case(
        lambda w: F.embedding(_indices(w, 64, 20), w), [(20, 16)], lambda w: w[_indices(w, 64, 20)]
    ),
    "gather": Case(lambda x: x.gather(1, _indices(x, 48, 10).reshape(8, 6)), [(8, 10)]),
    "index-add": Case(lambda x, rows: x.index_add(0, _indices(x, 24, 10), rows), [(10, 6), (24, 6)]),
    "indexed-assignment": Case(_assigned, [(10, 6), (4, 6)]),  # pytorch#123234
    "masked-assignment": Case(_masked, [(10, 33)]),
    "slice-view": Case(  # pytorch#96153
        lambda x: x[1:, ::2, 3:].transpose(0, 2).reshape(-1) * 2, [(5, 8, 9)]
    ),
    "attention": Case(
        lambda *qkv: F.scaled_dot_product_attention(*qkv),
        [(2, 4, 24, 16)] * 3,
        reference.attend,
        since=(2, 0),
    ),
    "attention-causal": Case(
        lambda *qkv: F.scaled_dot_product_attention(*qkv, is_causal=True),
        [(2, 4, 24, 16)] * 3,
        _causal_by_hand,
        since=(2, 0),
    ),
    "lstm": Case(_recurrent(nn.LSTM), [(4, 7, 8)]),  # pytorch#92615
    "gru": Case(_recurrent(nn.GRU), [(4, 7, 8)]),
    "fft": Case(_spectrum, [(4, 64)], optional=True),  # pytorch#151740
    "complex-abs": Case(  # pytorch#125135
        lambda a, b: torch.complex(a, b).abs(),
        [(8, 16)] * 2,
        lambda a, b: (a * a + b * b).sqrt(),
        optional=True,
    ),
}
