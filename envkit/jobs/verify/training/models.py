"""The two models of the proof. Each has its data, its optimizer, and a reference in plain arithmetic."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ..compare import as_float64
from . import reference
from .reference import Weights

BATCH = 16
CLASSES = 4
RATE = 0.01


class Model(nn.Module):  # type: ignore[misc]
    def batch(self) -> tuple[Any, Any]:
        """Return inputs and labels on the CPU, drawn from the global seed."""
        raise NotImplementedError

    def optimizers(self) -> tuple[Any, dict[str, reference.Adam]]:
        """Return torch's optimizer, and a reference optimizer for each parameter."""
        raise NotImplementedError

    def reference_forward(self, weights: Weights, inputs: Any) -> Any:
        """Return the logits that these weights should give, in float64 and plain arithmetic."""
        raise NotImplementedError

    def weights(self) -> Weights:
        return {name: as_float64(parameter) for name, parameter in self.named_parameters()}

    def gradients(self) -> Weights:
        return {name: parameter.grad for name, parameter in self.named_parameters()}

    def expected(self, inputs: Any, labels: Any) -> tuple[Any, Any, Weights]:
        """Return the reference's logits, loss and gradients at the present weights."""
        weights = {name: weight.requires_grad_() for name, weight in self.weights().items()}
        logits = self.reference_forward(weights, inputs)
        loss = reference.cross_entropy(logits, labels)
        return logits, loss, dict(zip(weights, torch.autograd.grad(loss, list(weights.values()))))


class Cnn(Model):
    """A small convolutional network.

    ReLU and max pooling come first, where rounding cannot flip their choices and fake a wrong gradient.
    """

    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(3, 1, 1))
        self.conv1 = nn.Conv2d(3, 8, 3)
        self.conv2 = nn.Conv2d(8, 8, 3, bias=False)
        self.norm = nn.BatchNorm2d(8)
        self.head = nn.Linear(32, CLASSES)

    def forward(self, images: Any) -> Any:
        x = functional.max_pool2d(functional.relu(images * self.gain), 2)
        x = functional.gelu(self.norm(self.conv2(functional.gelu(self.conv1(x)))))
        return self.head(functional.avg_pool2d(x, 2).flatten(1))

    def reference_forward(self, weights: Weights, inputs: Any) -> Any:
        def per_channel(name: str) -> Any:
            return weights[name][:, None, None]

        x = as_float64(inputs) * weights["gain"]
        x = reference.windows(x * (x > 0)).max(-1)[0]
        x = reference.gelu(reference.convolve(x, weights["conv1.weight"]) + per_channel("conv1.bias"))
        x = reference.standardize(reference.convolve(x, weights["conv2.weight"]), (0, 2, 3))
        x = reference.gelu(x * per_channel("norm.weight") + per_channel("norm.bias"))
        return reference.linear(reference.windows(x).mean(-1).flatten(1), weights, "head")

    def batch(self) -> tuple[Any, Any]:
        """Return noisy images, each brighter in the quarter that its label names."""
        labels = torch.arange(BATCH) % CLASSES
        images = torch.randint(0, 160, (BATCH, 3, 16, 16), dtype=torch.uint8)
        for image, label in zip(images, labels.tolist()):
            top, left = 8 * (label // 2), 8 * (label % 2)
            image[:, top : top + 8, left : left + 8] += 90
        return self.prepare(images), labels

    @staticmethod
    def prepare(images: Any) -> Any:
        """Flip and normalise the images. torchvision's pipeline replaces this where it is installed."""
        return (images.flip(-1).float() / 255 - 0.5) / 0.25

    def optimizers(self) -> tuple[Any, dict[str, reference.Adam]]:
        references = {name: reference.Adam(RATE) for name, _ in self.named_parameters()}
        return torch.optim.Adam(self.parameters(), RATE), references


class Transformer(Model):
    WIDTH, HEADS, LENGTH, WORDS, DECAY = 16, 2, 8, 24, 0.1

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(self.WORDS, self.WIDTH)
        self.positions = nn.Parameter(torch.randn(self.LENGTH, self.WIDTH))
        self.layer = nn.TransformerEncoderLayer(self.WIDTH, self.HEADS, 32, dropout=0.0, activation="gelu")
        self.head = nn.Linear(self.WIDTH, CLASSES)

    def forward(self, tokens: Any) -> Any:
        # The sequence comes first, since batch_first needs torch 1.9.
        return self.head(self.layer((self.words(tokens) + self.positions).transpose(0, 1)).mean(0))

    def reference_forward(self, weights: Weights, inputs: Any) -> Any:
        x = weights["words.weight"][inputs] + weights["positions"]
        mixed = x @ weights["layer.self_attn.in_proj_weight"].t() + weights["layer.self_attn.in_proj_bias"]
        query, key, value = mixed.reshape(len(x), self.LENGTH, 3, self.HEADS, -1).permute(2, 0, 3, 1, 4)
        attended = reference.attend(query, key, value).transpose(1, 2).flatten(2)
        x = x + reference.linear(attended, weights, "layer.self_attn.out_proj")
        x = reference.layer_norm(x, weights, "layer.norm1")
        hidden = reference.gelu(reference.linear(x, weights, "layer.linear1"))
        x = x + reference.linear(hidden, weights, "layer.linear2")
        return reference.linear(reference.layer_norm(x, weights, "layer.norm2").mean(1), weights, "head")

    def batch(self) -> tuple[Any, Any]:
        """Return random words, with the label's own word at every other position."""
        labels = torch.arange(BATCH) % CLASSES
        tokens = torch.randint(CLASSES, self.WORDS, (BATCH, self.LENGTH))
        tokens[:, ::2] = labels[:, None]
        return tokens, labels

    def optimizers(self) -> tuple[Any, dict[str, reference.Adam]]:
        references = {name: reference.Adam(RATE, self.DECAY) for name, _ in self.named_parameters()}
        return torch.optim.AdamW(self.parameters(), RATE, weight_decay=self.DECAY), references


def transposed_in_memory(matrix: Any) -> Any:
    """Return the same values in a layout that is not contiguous."""
    return matrix.t().contiguous().t()


def build(kind: type[Model], seed: int, device: str) -> Model:
    """Make a model on the device, with no default-valued parameter and one non-contiguous weight."""
    torch.manual_seed(seed)
    model = kind()
    with torch.no_grad():
        # Norms and attention start with biases of 0 and scales of 1, which would hide their being dropped.
        for parameter in model.parameters():
            if parameter.dim() == 1:
                parameter.add_(0.1 * torch.randn_like(parameter))
    model.to(device)
    model.head.weight = nn.Parameter(transposed_in_memory(model.head.weight.detach()))
    return model
