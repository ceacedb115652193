"""Interpret --dataset and --model-name. Local data is read here, so that mistakes show at once."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePath

from envkit import settings
from envkit.bench.labelled_text import read_labelled_text
from envkit.errors import InputError

_IMAGES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_TABLES = (".arrow", ".parquet")
_TEXT_TABLES = (".csv", ".json", ".jsonl", ".tsv", ".txt")
_SPLIT = re.compile(r"((?P<training>train(ing)?)|test(ing)?|val(id(ation)?)?)([_ -]?(set|data))?", re.I)


@dataclass(frozen=True)
class DataSource:
    """The data to train on, as the job needs it."""

    kind: str
    """synthetic, pets, rows (read already) or library (for `datasets` to load)."""
    name: str
    """What the saved run calls it: never a path of this machine."""
    location: str = ""
    rows: tuple[tuple[str, str], ...] = ()
    """An image's path or a text, and its label."""


def find_data(workload: str, given: str | None) -> DataSource:
    """Return the data that --dataset names, or raise InputError."""
    if given is None:
        return DataSource("synthetic", "synthetic")
    vision = workload == "vision"
    path = Path(given).expanduser()
    if given == "pets":
        if not vision:
            raise InputError("pets is a set of images", hint="Run `envkit bench vision --dataset pets`.")
        return DataSource("pets", "pets", str(settings.cache_dir() / "datasets"))
    if not given or not path.exists():
        _refuse_missing_path("--dataset", given, path.suffix.lower() in _TABLES + _TEXT_TABLES)
        return DataSource("library", given, given)
    name, path = Path(os.path.abspath(path)).name, path.resolve()  # noqa: PTH100 (a link keeps its own name)
    if not path.is_dir():
        if vision:
            raise InputError(
                f"{given} is a file",
                "`bench vision` takes a folder with one subfolder of images for each class.",
                "Pass that folder, or run `envkit bench bert` for a CSV of text.",
            )
        return _rows(given, name, read_labelled_text(path))
    if vision and (images := _labelled_images(_training_part(path))):
        return _rows(given, name, images)
    if any(file.suffix.lower() in _TABLES + (() if vision else _TEXT_TABLES) for file in path.rglob("*")):
        return DataSource("library", name, str(path))
    raise InputError(
        f"{given} holds no {'class folders with images' if vision else 'labelled text'}",
        "It has no files for the datasets library either.",
        "Lay it out as cats/1.jpg, dogs/1.jpg." if vision else "Pass a CSV with the columns text and label.",
    )


def find_model(given: str) -> tuple[str, str]:
    """Return a transformers model's name for the saved run, and where to load it from."""
    path = Path(given).expanduser()
    if not given or not path.exists():
        _refuse_missing_path("--model-name", given)
        return given, given
    if not (path / "config.json").is_file():
        raise InputError(
            f"{given} is not a model's folder",
            "It has no config.json.",
            "Pass a folder that `save_pretrained` wrote, or a model's name on the Hugging Face Hub.",
        )
    return path.resolve().name, str(path.resolve())


def _refuse_missing_path(option: str, given: str, names_a_file: bool = False) -> None:
    """Raise InputError if the value looks like a path, so that a mistyped one is not sent to a hub."""
    path = PurePath(given)
    if names_a_file or not given or given.startswith((".", "~")) or path.anchor or len(path.parts) > 2:
        raise InputError(
            f"{option}: there is no '{given}'", f"It was looked for from {Path.cwd()}.", "Check the path."
        )


def _training_part(root: Path) -> Path:
    """Return the training part of a split folder, whose parts would otherwise pass for classes."""
    parts = [(_SPLIT.fullmatch(part.name), part) for part in _folders(root)]
    training = next((part for split, part in parts if split and split["training"]), None)
    # Among other names and with no folders inside, it is a class: pictures of trains.
    return training if training and (_folders(training) or all(split for split, _ in parts)) else root


def _folders(root: Path) -> list[Path]:
    visible = (path for path in root.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(path for path in visible if path.is_dir())


def _labelled_images(root: Path) -> list[tuple[str, str]]:
    """Return each image with its folder's name as the label.

    Hidden files are left out: macOS puts a ._name.jpg that is no image beside each photo.
    """
    return [
        (str(file), folder.name)
        for folder in _folders(root)
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in _IMAGES
        and not any(part.startswith(".") for part in file.relative_to(root).parts)
    ]


def _rows(given: str, name: str, rows: list[tuple[str, str]]) -> DataSource:
    """Return the rows as a data source, or raise InputError if they have fewer than two classes."""
    labels = {label for _, label in rows}
    if len(labels) < 2:
        raise InputError(
            f"{given} has {f'only the class {labels.pop()!r}' if labels else 'no rows below its header'}",
            "A classifier needs examples of two classes or more.",
            "Add them, or leave out --dataset to train on generated data.",
        )
    return DataSource("rows", name, rows=tuple(rows))
