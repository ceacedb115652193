"""Gather the numbers in a job's output into series, one for each label.

The time is linear in the size of the output, and each stored number uses eight bytes.
"""

import zlib
from collections.abc import Callable, Iterator
from typing import IO

from envkit.compare import naming
from envkit.compare.bars import separate_bars
from envkit.compare.numbers import split_at_numbers
from envkit.compare.series import Key, RunSeries, Series, Witness

_BLOCK_CHARACTERS = 1 << 20
_BLOCK_ENDINGS = ("\n", "\r", " ", ",")
"""Where a block may end, the best first."""
_MOST_SERIES = 5000
_OVERFLOW_LABEL = "other numbers"
_MOST_REMEMBERED = 100_000
_LONGEST_REMEMBERED = 800

Destination = tuple[Callable[[float], None], int]
"""The function that appends a number to its series, and the id of that number's place."""


class PrintedNumbers:
    """Collects the series in one stream of text."""

    def __init__(self, witness: Witness) -> None:
        """`witness` says which stream this is, and becomes part of each series' key."""
        self.series: RunSeries = {}
        self.text_hash = 0
        """A hash of the words around the numbers, without spaces and line ends."""
        self._witness = witness
        # Places are numbered, because a number is quicker to look up than a tuple.
        self._places = [naming.START_OF_LINE]
        self._place_ids = {naming.START_OF_LINE: 0}
        self._last_place_id = 0
        self._last_text = "\n"
        self._destinations: dict[tuple[int, str, str], Destination] = {}
        """Logs repeat themselves, so this remembers by the previous place and the texts before and after."""

    def read(self, stream: IO[str]) -> RunSeries:
        """Read the whole stream, which must be opened with `newline=""`, and return its series."""
        finished_bars = PrintedNumbers(Witness.PROGRESS_BAR)
        erased_bars = PrintedNumbers(Witness.ERASED_BAR)
        for block in _blocks(stream):
            text = block.replace("\r\n", "\n")
            if "\r" in text:
                text, finished, erased = separate_bars(text)
                finished_bars.add(finished)
                erased_bars.add(erased)
            self.add(text)
        return self.series | finished_bars.series | erased_bars.series

    def add(self, text: str) -> None:
        """Add the numbers in a piece of text to their series."""
        texts, numbers = split_at_numbers(text)
        words = "".join(texts).encode(errors="replace").translate(None, b" \n")
        self.text_hash = zlib.crc32(words, self.text_hash)
        texts[0] = self._last_text + texts[0]
        self._last_text = texts[-1][-naming.LONGEST_LABEL :]
        destinations, place_id = self._destinations, self._last_place_id
        for before, number, after in zip(texts, numbers, texts[1:], strict=False):
            known = destinations.get((place_id, before, after))
            append, place_id = known or self._find_destination(place_id, before, after)
            append(float(number.replace(",", "") if "," in number else number))
        self._last_place_id = place_id
        if len(destinations) > _MOST_REMEMBERED:
            destinations.clear()

    def _find_destination(self, previous_id: int, before: str, after: str) -> Destination:
        """Work out which series a number between these two texts belongs to, and remember it."""
        place = naming.next_place(self._places[previous_id], before)
        key = Key(self._witness, *naming.label_and_unit(place, after))
        if key not in self.series and len(self.series) >= _MOST_SERIES:
            key, place = Key(self._witness, _OVERFLOW_LABEL), naming.START_OF_LINE
        if place not in self._place_ids:
            self._place_ids[place] = len(self._places)
            self._places.append(place)
        series = self.series.setdefault(key, Series())
        destination = (series.values.append, self._place_ids[place])
        if len(before) + len(after) < _LONGEST_REMEMBERED:
            self._destinations[previous_id, before, after] = destination
        return destination


def _blocks(stream: IO[str]) -> Iterator[str]:
    """Yield the text in pieces that end with a line, or in a very long line, at a space or a comma."""
    rest = ""
    while new := stream.read(_BLOCK_CHARACTERS):
        text = rest + new
        ending = next((mark for mark in _BLOCK_ENDINGS if mark in text[1:]), None)
        end = text.rfind(ending) + 1 if ending else len(text)
        if ending == "\r":
            end -= 1  # it starts a bar's next redraw
        yield text[:end]
        rest = text[end:]
    yield rest
