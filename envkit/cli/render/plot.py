"""Draw two curves in a few lines of text."""

import math
from collections.abc import Sequence

_WIDTH, _HEIGHT = 60, 8
OLD, NEW, BOTH = "o", "x", "*"


def plot(old: Sequence[float], new: Sequence[float]) -> str:
    """Return both curves as rows of text, with a mark for each and another where they meet."""
    finite = [number for number in (*old, *new) if math.isfinite(number)]
    low, high, length = min(finite, default=0), max(finite, default=0), max(len(old), len(new))
    width = min(_WIDTH, 3 * length)
    marks: dict[tuple[int, int], str] = {}
    for mark, curve in ((OLD, old), (NEW, new)):
        columns = {
            round(index * (width - 1) / max(length - 1, 1)): value for index, value in enumerate(curve)
        }
        for column, value in columns.items():
            if math.isfinite(value):
                cell = round((high - value) / ((high - low) or 1) * (_HEIGHT - 1)), column
                marks[cell] = BOTH if cell in marks else mark
    scale = {0: f"{high:.4g}", _HEIGHT - 1: f"{low:.4g}"}
    rows = ("".join(marks.get((row, column), " ") for column in range(width)) for row in range(_HEIGHT))
    return "\n".join(f"{scale.get(row, ''):>10} |{text}".rstrip() for row, text in enumerate(rows))
