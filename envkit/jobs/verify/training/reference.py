"""The layers and optimizers again, in float64 from plain arithmetic.

Sharing no layer or optimizer code with the run under test lets it catch a fault on the CPU too.
"""

from __future__ import annotations

import math
from typing import Any, Callable, Dict

import torch

Weights = Dict[str, Any]
NORM_EPSILON = 1e-5


def linear(x: Any, weights: Weights, name: str) -> Any:
    return x @ weights[f"{name}.weight"].t() + weights[f"{name}.bias"]


def convolve(x: Any, kernel: Any) -> Any:
    """Convolve with a 3 by 3 kernel and no padding."""
    patches = x.unfold(2, 3, 1).unfold(3, 3, 1).permute(0, 2, 3, 1, 4, 5).flatten(3)
    return (patches @ kernel.flatten(1).t()).permute(0, 3, 1, 2)


def windows(x: Any) -> Any:
    """Return the 2 by 2 windows of a pooling layer, along a new last dimension."""
    return x.unfold(2, 2, 2).unfold(3, 2, 2).flatten(4)


def gelu(x: Any) -> Any:
    return x * (1 + torch.erf(x / math.sqrt(2))) / 2


def standardize(x: Any, dimensions: tuple[int, ...]) -> Any:
    centred = x - x.mean(dimensions, keepdim=True)
    return centred / ((centred * centred).mean(dimensions, keepdim=True) + NORM_EPSILON).sqrt()


def layer_norm(x: Any, weights: Weights, name: str) -> Any:
    return standardize(x, (-1,)) * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def softmax(x: Any) -> Any:
    powers = (x - x.detach().max(-1, keepdim=True)[0]).exp()
    return powers / powers.sum(-1, keepdim=True)


def attend(query: Any, key: Any, value: Any) -> Any:
    return softmax(query @ key.transpose(-1, -2) / math.sqrt(query.shape[-1])) @ value


def cross_entropy(logits: Any, labels: Any) -> Any:
    return -softmax(logits)[torch.arange(len(labels)), labels].log().mean()


def slope_error(loss_at: Callable[[Weights], Any], weights: Weights, gradients: Weights) -> float:
    """Return how far autograd's slope is from a finite difference. Every parameter counts alike."""
    step = 1e-6
    direction = {name: gradient / gradient.norm().clamp(min=1e-12) for name, gradient in gradients.items()}
    with torch.no_grad():
        ahead, behind = (
            float(loss_at({name: weights[name] + distance * direction[name] for name in weights}))
            for distance in (step, -step)
        )
    claimed = sum(float((gradients[name] * direction[name]).sum()) for name in weights)
    measured = (ahead - behind) / (2 * step)
    return abs(claimed - measured) / abs(measured) if measured and math.isfinite(claimed) else math.inf


class Adam:
    """Adam for one parameter, or AdamW if `decay` is given."""

    def __init__(self, rate: float, decay: float = 0.0) -> None:
        self.rate, self.decay = rate, decay
        self.steps, self.mean, self.square = 0, 0.0, 0.0

    def change(self, weight: Any, gradient: Any) -> Any:
        """Return the amount by which this step should move the weight."""
        self.steps += 1
        self.mean = 0.9 * self.mean + 0.1 * gradient
        self.square = 0.999 * self.square + 0.001 * gradient * gradient
        mean, square = self.mean / (1 - 0.9**self.steps), self.square / (1 - 0.999**self.steps)
        return -self.rate * (mean / (square**0.5 + 1e-8) + self.decay * weight)


class Momentum:
    def __init__(self, rate: float, momentum: float) -> None:
        self.rate, self.momentum, self.velocity = rate, momentum, 0.0

    def change(self, weight: Any, gradient: Any) -> Any:
        self.velocity = self.momentum * self.velocity + gradient
        return -self.rate * self.velocity
