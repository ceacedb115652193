"""Build an image classifier from torchvision, with random weights."""

from __future__ import annotations

import difflib
import inspect
from typing import Any

import torch
import torchvision
from PIL import Image
from torchvision import transforms

from . import data
from .refusal import Refusal

# The size of the training split of Oxford-IIIT Pets.
CLASSES, IMAGES = 37, 3680
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class UnreadableImage(Exception):
    """An image file cannot be decoded. It takes one string, so that torch can re-raise it from a worker."""


class _Prepare:
    """Turns an image, or its path, into a normalised tensor."""

    def __init__(self, size: int) -> None:
        steps = [
            transforms.Resize((size, size)),
            transforms.ToTensor(),
            transforms.Normalize(_MEAN, _DEVIATION),
        ]
        self.transform = transforms.Compose(steps)

    def __call__(self, image: Any) -> Any:
        if isinstance(image, str):
            try:
                with Image.open(image) as opened:
                    image = opened.convert("RGB")
            except OSError as error:
                raise UnreadableImage(f"{image}: {error}") from None
        return self.transform(image if image.mode == "RGB" else image.convert("RGB"))


def build(request: dict[str, Any]) -> data.Workload:
    """Return the model and the data that the request names."""
    name, size = request["model"], request["settings"]["image_size"]
    constructor = _constructor(name)
    examples = _examples(request["data"], size)
    extra: dict[str, Any] = {}
    if name.startswith("vit_"):
        extra = {"image_size": size}
    elif name.startswith("maxvit"):
        extra = {"input_size": (size, size)}
    elif name in ("googlenet", "inception_v3"):
        extra = {"aux_logits": False, "init_weights": True}
    model = constructor(num_classes=examples.classes, **extra)
    return data.Workload(model, model, examples)


def _constructor(name: str) -> Any:
    """Return torchvision's function for that model, or refuse with the nearest names."""
    # list_models() came only with torchvision 0.14.
    known = {
        key: value
        for key, value in vars(torchvision.models).items()
        if inspect.isfunction(value) and not value.__module__.endswith("._api")
    }
    if name not in known:
        nearest = difflib.get_close_matches(name, list(known)) or ["resnet50", "convnext_tiny", "vit_b_16"]
        raise Refusal(
            "input",
            f"torchvision {torchvision.__version__} has no classifier called '{name}'",
            hint=f"Pass --model-name with one of its names, such as {', '.join(nearest)}.",
        )
    return known[name]


def _examples(source: dict[str, Any], size: int) -> Any:
    if source["kind"] == "synthetic":
        return data.Generated(torch.randn(32, 3, size, size), CLASSES, IMAGES)
    if source["kind"] == "rows":
        return data.from_rows(source["rows"], _Prepare(size))
    if source["kind"] == "library":
        return data.from_library(source["location"], ("image", "img"), _Prepare(size))
    try:
        pets = torchvision.datasets.OxfordIIITPet(source["location"], download=not source["offline"])
    except (OSError, RuntimeError) as error:
        raise Refusal(
            "fetch",
            "cannot get Oxford-IIIT Pets",
            "It is not cached, and --offline is set." if source["offline"] else str(error),
            f"Run again with a network, or unpack its images and annotations in {source['location']}"
            " under oxford-iiit-pet.",
        ) from error
    return data.Labelled(pets, (0, 1), range(len(pets.classes)), _Prepare(size))
