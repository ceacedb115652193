"""A series: the values that one label took during one run of the job."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class Witness(Enum):
    """Where a series was found."""

    MEASURED = auto()
    STDOUT = auto()
    STDERR = auto()
    PROGRESS_BAR = auto()
    ERASED_BAR = auto()
    """A progress bar that was erased at its end, so that its last values may depend on timing."""
    METRICS_FILE = auto()


class Key(NamedTuple):
    """What pairs a series with its counterpart in another run."""

    witness: Witness
    label: str
    unit: str = ""
    """A unit of time, speed or memory that follows the number. Any other unit is dropped."""


@dataclass
class Series:
    values: "array[float]" = field(default_factory=lambda: array("d"))
    steps: "array[int] | None" = None
    """The step of each value, for a measured series. A run may leave steps out to save time."""
    is_by_parameter: bool = False
    """Whether the values are those of a model's parameters at one step, and no curve."""

    def only(self, places: Sequence[int]) -> "Series":
        """Return a series of the values at these places."""
        steps = array("q", [self.steps[place] for place in places]) if self.steps else None
        return Series(array("d", [self.values[place] for place in places]), steps)

    def in_order_of_size(self) -> "Series":
        """Return a series of the same values, sorted, with any NaN last."""
        return Series(array("d", sorted(self.values, key=lambda value: (math.isnan(value), value))))


RunSeries = dict[Key, Series]
