"""Read and write Slurm's node lists, such as gpu[01-04,07],login1. A container often has no scontrol."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby


def expand(text: str) -> list[str]:
    """Return every name in the list."""
    return [name for item in re.findall(r"(?:[^,\[]|\[[^]]*])+", text) for name in _names(item)]


def _names(item: str) -> list[str]:
    if not (match := re.fullmatch(r"([^\[]*)\[([\d,-]+)](.*)", item)):
        return [item]
    start, spans, rest = match.groups()
    bounds = [span.split("-") for span in spans.split(",")]
    numbers = [str(n).zfill(len(each[0])) for each in bounds for n in range(int(each[0]), int(each[-1]) + 1)]
    return [start + number + end for number in numbers for end in _names(rest)]


def compress(names: Iterable[str]) -> str:
    """Return the names as a short list for --exclude."""
    families: dict[tuple[str, int], list[int]] = defaultdict(list)
    for name in sorted(set(names)):
        stem = name.rstrip("0123456789")
        families[stem, len(name) - len(stem)].append(int(name[len(stem) :] or 0))
    return ",".join(_family(stem, width, numbers) for (stem, width), numbers in sorted(families.items()))


def _family(stem: str, width: int, numbers: list[int]) -> str:
    """Return the list for names that share a stem and a number of digits."""
    if not width:
        return stem
    runs = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    spans = [[str(number).zfill(width) for _, number in run] for _, run in runs]
    text = ",".join(span[0] if len(span) == 1 else f"{span[0]}-{span[-1]}" for span in spans)
    return stem + (text if len(numbers) == 1 else f"[{text}]")
