"""Supply labelled examples in endless batches. The classes must pickle, for spawned workers."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator

import torch

from .refusal import Refusal

SEED = 0
_LABEL_COLUMNS = ("label", "labels", "class", "category", "sentiment")


@dataclass
class Workload:
    """A model with the examples to train it on."""

    model: Any
    logits: Callable[[Any], Any]
    """Runs the model on a batch's inputs."""
    examples: Any
    collate: Any = None


class Generated:
    """A data set of a few inputs under many random labels, which takes little memory and cannot be learnt."""

    def __init__(self, inputs: Any, classes: int, length: int) -> None:
        self.inputs, self.classes = inputs, classes
        self.labels = torch.randint(classes, (length,)).tolist()

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self.inputs[index % len(self.inputs)], self.labels[index]


class Labelled:
    """A data set that gives rows of any kind as (input, class number).

    `prepare` turns a stored input into what the model takes.
    """

    def __init__(
        self, rows: Any, columns: tuple[Any, Any], labels: Any, prepare: Callable[[Any], Any]
    ) -> None:
        self.rows, self.columns, self.prepare = rows, columns, prepare
        self.numbers = {label: number for number, label in enumerate(sorted(set(labels)))}
        self.classes = len(self.numbers)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        row = self.rows[index]
        return self.prepare(row[self.columns[0]]), self.numbers[row[self.columns[1]]]


def from_rows(rows: list[Any], prepare: Callable[[Any], Any]) -> Labelled:
    """Return a data set of (input, label) rows that envkit has read already."""
    return Labelled(rows, (0, 1), (label for _, label in rows), prepare)


def from_library(location: str, input_columns: tuple[str, ...], prepare: Callable[[Any], Any]) -> Labelled:
    """Return the training split that the `datasets` library loads, or refuse one without usable columns."""
    table = _training_split(location)
    inputs, labels = _column(table, input_columns), _column(table, _LABEL_COLUMNS)
    # CIFAR-100 has fine_label and TREC coarse_label: the type says what the name does not.
    typed = (name for name, kind in table.features.items() if type(kind).__name__ == "ClassLabel")
    labels = labels or next(typed, None)
    if not inputs or not labels:
        raise Refusal(
            "input",
            f"the data set has no {'label' if inputs else input_columns[0]} column",
            f"Its columns are {', '.join(table.column_names)}.",
            f"Pass a data set with the columns {input_columns[0]} and label.",
        )
    if len(table) and isinstance(table[0][labels], (list, dict)):
        raise Refusal(
            "input",
            f"the column {labels} holds several labels for an example",
            hint="Pass a data set in which every example has one label.",
        )
    values = table.unique(labels)
    if None in values or len(values) < 2:
        raise Refusal(
            "input",
            f"the column {labels} {'has empty rows' if None in values else 'holds fewer than two classes'}",
            hint="Pass a data set in which every example has one of two or more labels.",
        )
    return Labelled(table, (inputs, labels), values, prepare)


def _column(table: Any, names: tuple[str, ...]) -> str | None:
    """Return the first of the names that the table has as a column, in any letter case."""
    found = {name.lower(): name for name in table.column_names}
    return next((found[name] for name in names if name in found), None)


def _training_split(location: str) -> Any:
    import datasets

    folder = Path(location)
    try:
        if (folder / "state.json").is_file() or (folder / "dataset_dict.json").is_file():
            loaded = datasets.load_from_disk(location)
        else:
            name_and_subset = [location] if folder.is_absolute() else location.split(":", 1)
            loaded = datasets.load_dataset(*name_and_subset)
    except Exception as error:
        raise Refusal(
            "fetch",
            f"the datasets library cannot load {location}",
            f"{type(error).__name__}: {error}",
            "Check the files in it."
            if folder.is_absolute()
            else "Check the name (no folder here has it) and the network. A subset is NAME:SUBSET.",
        ) from error
    return loaded.get("train", next(iter(loaded.values()))) if isinstance(loaded, dict) else loaded


class _FullBatches:
    """A batch sampler that joins shuffled passes, so that every batch is full and workers start only once."""

    def __init__(self, length: int, batch_size: int) -> None:
        self.length, self.batch_size = length, batch_size

    def __iter__(self) -> Iterator[list[int]]:
        generator = torch.Generator().manual_seed(SEED)
        passes = (torch.randperm(self.length, generator=generator).tolist() for _ in itertools.count())
        indexes = itertools.chain.from_iterable(passes)
        while True:
            yield list(itertools.islice(indexes, self.batch_size))


def batches(workload: Workload, batch_size: int, workers: int, pinned: bool) -> Any:
    """Return an endless iterator of batches."""
    loader = torch.utils.data.DataLoader(
        workload.examples,
        batch_sampler=_FullBatches(len(workload.examples), batch_size),
        collate_fn=workload.collate,
        num_workers=workers,
        pin_memory=pinned,
    )
    return iter(loader)
