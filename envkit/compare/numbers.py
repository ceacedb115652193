"""The numbers in a job's output or metrics file, by their label and place."""

import csv
import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# What holds digits and is no result: dates, times of day, tqdm's bar and figures, URLs, paths, versions.
_NO_RESULT = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d(?:[T_](?=\d))?|\d+:\d\d(?::\d\d)?(?:[.,]\d+)?"
    r"|\d+%\|[^|]*\| *\d+/\d+|\d+it(?= \[)"
    r"|\w+://\S+|(?<![\w.])(?:[A-Za-z]:|\.{0,2})[/\\][\w.-]+[/\\]\S*"
    r"|\d+(?:\.\d+){2,}\S*|\b(?:np\.\w+|tensor)\("
)
_NUMBER = re.compile(
    r"(?<![\w.])(?<![A-Za-z]-)(?P<number>"
    r"[-+]?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?"
    r"|[-+]?(?i:nan|inf(?:inity)?)\b)"
    r"(?:(?P<unit> ?(?:[mµun]?s|secs?|seconds?|mins?|minutes?|h|hours?|[KMGT]i?B|fps"
    r"|\w*/(?:s|sec|it|step))\b)|(?!\w|\.\d))"
)
_CLOCK = re.compile(
    r"(?i)(?<![a-z])(time\w*|\w*time|elapsed|eta|dt|took|duration|secs?|seconds?|ms|speed|throughput"
    r"|latency|fps|mem|memory|rss|pid|port|mfu|t?flops|date|wall|it/s|\w+/s)(?![a-z])"
)
_COUNTER = re.compile(r"(?i)(^|[ ._/])(steps?|epochs?|iter|iteration|it|batch)$")
_WARNING = re.compile(r"\w*Warning: |^\s*warnings\.warn")
_MOST_WORDS = 3
TABLES = {".csv": ",", ".tsv": "\t"}
"""Each suffix with its delimiter."""


class Value(NamedTuple):
    number: float
    unit: float
    """What its last printed digit is worth; 0 for a whole number."""
    line: int


Key = tuple[object, ...]
"""The stream, the labels of the line's numbers, and which of them it is."""


@dataclass
class Series:
    label: str
    values: list[Value] = field(default_factory=list)
    last_shown: list[Value] = field(default_factory=list)
    """For a progress bar, what each bar ended with. What it showed before may depend on the clock."""

    @property
    def is_clock(self) -> bool:
        return bool(_CLOCK.search(self.label))

    @property
    def is_counter(self) -> bool:
        steps = {b.number - a.number for a, b in zip(self.values, self.values[1:], strict=False)}
        counts = len(self.values) > 2 and steps == {1} and not any(value.unit for value in self.values)
        return counts or bool(_COUNTER.search(self.label))


def series_in_text(text: str, stream: str) -> dict[Key, Series]:
    found: dict[Key, Series] = {}
    for number, line in enumerate(_ESCAPE.sub("", text).replace("\r\n", "\n").split("\n"), 1):
        is_bar, shown = "\r" in line, dict[Key, Value]()
        for update in line.split("\r"):
            pairs = [] if _WARNING.search(update) else list(_labelled(update))
            for place, (label, printed) in enumerate(pairs):
                # A bar's line gains its figures as it goes, so there the label alone is the key.
                key = (stream, label) if is_bar else (stream, *(label for label, _ in pairs), place)
                value = _value(printed, number)
                if repr(shown.get(key)) != repr(value):
                    found.setdefault(key, Series(label)).values.append(value)
                shown[key] = value
        for key, value in shown.items() if is_bar else ():
            found[key].last_shown.append(value)
    return found


def series_in_file(text: str, suffix: str) -> dict[Key, Series]:
    """A table with a header, one JSON document, or else lines as a job would print them."""
    pairs: list[tuple[int, str, str]] = []
    if suffix in TABLES:
        rows = csv.DictReader(text.splitlines(), delimiter=TABLES[suffix])
        cells = ((rows.line_num, label, str(cell).strip()) for row in rows for label, cell in row.items())
        pairs = [(line, label, cell) for line, label, cell in cells if label and _is_number(cell)]
    elif (document := _json(text)) is not None:
        pairs = [(1, label, printed) for label, printed in _leaves(document, "")]
    else:
        return series_in_text(text, "file")
    found: dict[Key, Series] = {}
    for line, label, printed in pairs:
        found.setdefault(("file", label), Series(label.strip())).values.append(_value(printed, line))
    return found


def _is_number(text: str) -> bool:
    return bool((match := _NUMBER.fullmatch(text)) and not match["unit"])


def _labelled(line: str) -> Iterator[tuple[str, str]]:
    if (document := _json(line)) is not None:
        yield from _leaves(document, "")
        return
    line, end, label = _NO_RESULT.sub(" ", line), 0, "number"
    for match in _NUMBER.finditer(line):
        words = re.findall(r"[^\W\d][\w/@.-]*", re.split(r"[,;|\t]", line[end : match.start()])[-1])
        # In `loss 0.5 0.6`, or `step 3/20`, the second number keeps the first one's label.
        label, end = " ".join(words[-_MOST_WORDS:]) or label, match.end()
        if not match["unit"]:
            yield label, match["number"]


class _Printed(str):
    """A JSON number as it was written."""


def _json(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith(("{", "[")):
            return json.loads(text, parse_float=_Printed, parse_int=_Printed, parse_constant=_Printed)
    return None


def _leaves(value: Any, label: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{label}.{key}" if label else key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, label)
    elif isinstance(value, _Printed) or (
        isinstance(value, str) and re.fullmatch(r"-?\d+\.\d+(e-?\d+)?", value)
    ):
        yield label or "number", value


def _value(printed: str, line: int) -> Value:
    text = printed.replace(",", "")
    number = float(text)
    if not math.isfinite(number) or text.lstrip("+-").isdecimal():
        return Value(number, 0, line)
    last_place = int(Decimal(text).as_tuple().exponent)
    return Value(number, float(Decimal(1).scaleb(last_place)), line)
