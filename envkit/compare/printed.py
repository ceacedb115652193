"""Read every number in a job's output, with the words before it as its label.

The cost is linear in the size of the output, and a number takes eight bytes of memory.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from envkit.compare.series import Key, RunSeries, Series, Witness

_DIGITS = r"(?:\d{0,2}(?:,\d{3})++(?![\d.]*,\d)(?!\d)|\d{0,400}+)(?:\.\d{1,400}+)?+"
"""What may follow a number's first digit, with or without commas between the thousands."""
NUMBER = re.compile(
    # Taking the first character before looking behind it makes the search twice as fast. The look-behinds
    # skip the digits in names, paths and tracebacks.
    r"([-+.\dnNiI](?<![\w.].)(?<![A-Za-z]-.)(?<![A-Za-z_]/.)(?<!\.py:.)(?:"
    rf"(?:(?<=\d){_DIGITS}|(?<=[-+])\d{_DIGITS}|(?:(?<=\.)|(?<=[-+])\.)\d{{1,400}}+)"
    r"(?:[eE][-+]?\d{1,3}+)?+(?!\.\d|[A-Za-z_]*+\d)"
    r"|(?i:(?<=n)an|(?<=i)nf(?:inity)?|(?<=[-+])(?:nan|inf(?:inity)?))\b))"
)
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")
_DATE_OR_TIME = re.compile(
    r"\d(?<![\w.]\d)(?:\d{3}[-/]\d\d[-/]\d\d(?:[T_][\d:.-]{5,18})?"
    r"|\d{0,2}:[0-5]\d(?::[0-5]\d(?:[.,]\d{1,9})?|(?!\.\d)))(?!\d)"
)
_WARNING = re.compile(r"(?m)^[^\s:]*(?::\\[^\s:]*)?:\d+: \w*Warning: .*(?:\n  \S.*)?")
# tqdm's bar and figures. `values` are those that the job added to it.
_BAR = re.compile(
    r"(?:\d{1,3}%\|[^|]{0,500}\|[^\[]{0,40}|\d{1,20}\w{1,10} )"
    r"\[[\d:]{5,9}[^,\]]{0,20},[^,\]]{1,30}(?P<values>[^\]]*)]"
)
_UNIT = re.compile(
    r" ?([mµun]?s|secs?|seconds?|min(?! [-+.]?\d)|mins|minutes?|h|hours?|fps"
    r"|[kKMGT]i?B|[A-Za-z]{0,12}/(?:s|sec|it|step))"
    r"(?![\w/]|['\"]? ?[=:])"
)
_WRAPPER = re.compile(r"\b(?:tensor|array|np\.\w+|Tensor)\(")
_SEPARATOR = re.compile(r"[,;|\t]|\)|\]| - |(?<=\w)\. ")
_LABEL_WORD = re.compile(r"(?<![\w/\\.@-])[^\W\d][\w/.@-]*")
_BLOCK = 1 << 20
_LONGEST_LABEL = 80
_MOST_WORDS = 3
_MOST_POSITIONS = 12
_MOST_SERIES = 5000
_OTHERS = "other numbers"

Append = Callable[[float], None]


class _Context(NamedTuple):
    """The label that numbers are under, and how many have come since it was printed."""

    label: str
    position: int


class PrintedNumbers:
    """Collects the series in one stream of text."""

    def __init__(self, witness: Witness) -> None:
        self.series: RunSeries = {}
        self.text_hash = 0
        """A hash of the text around the numbers."""
        self._witness = witness
        self._bars: PrintedNumbers | None = None
        self._contexts = [_Context("", 0)]
        self._context_ids = {self._contexts[0]: 0}
        self._context = 0
        self._last_text = "\n"
        # Logs repeat the same few pieces of text, so each is interpreted once.
        self._routes: dict[tuple[int, str, str], tuple[Append, int]] = {}

    def read(self, stream: IO[str]) -> RunSeries:
        """Read the whole stream, which must be opened with `newline=""`, and return its series."""
        for block in _blocks(stream):
            self.add(self._without_bars(block))
        return self.series | (self._bars.series if self._bars else {})

    def add(self, text: str) -> None:
        """Add the numbers in a piece of text to their series."""
        if "Warning: " in text:
            text = _WARNING.sub("", text)
        pieces = NUMBER.split(without_dates(_COLOUR.sub("", text)))
        texts, numbers = pieces[::2], pieces[1::2]
        self.text_hash = zlib.crc32(
            "".join(texts).encode(errors="replace").translate(None, b" \n"), self.text_hash
        )
        texts[0] = self._last_text + texts[0]
        self._last_text = texts[-1][-_LONGEST_LABEL:]
        routes, context = self._routes, self._context
        for before, number, after in zip(texts, numbers, texts[1:], strict=False):
            route = routes.get((context, before, after))
            append, context = route or self._new_route(context, before, after)
            append(float(number.replace(",", "") if "," in number else number))
        self._context = context
        if len(routes) > 20 * _MOST_SERIES:
            routes.clear()

    def _new_route(self, context_id: int, before: str, after: str) -> tuple[Append, int]:
        """Return where a number between these two texts belongs, and the context that it leaves."""
        context = _context_after(self._contexts[context_id], before)
        unit = _UNIT.match(after)
        label = context.label or next(
            iter(_LABEL_WORD.findall(after[:_LONGEST_LABEL].partition("\n")[0])), ""
        )
        if context.position > 1 or not label:
            label = f"{label or 'number'} #{context.position}"
        key = Key(self._witness, label, unit[1] if unit else "")
        if key not in self.series and len(self.series) >= _MOST_SERIES:
            key, context = Key(self._witness, _OTHERS), self._contexts[0]
        if context not in self._context_ids:
            self._context_ids[context] = len(self._contexts)
            self._contexts.append(context)
        route = self.series.setdefault(key, Series()).values.append, self._context_ids[context]
        if len(before) + len(after) < 10 * _LONGEST_LABEL:
            self._routes[context_id, before, after] = route
        return route

    def _without_bars(self, block: str) -> str:
        """Take the progress bars out of the text, and keep the values that each one ended with.

        What a bar showed before that depends on how often the clock let it redraw.
        """
        block = block.replace("\r\n", "\n")
        if "\r" not in block:
            return block
        self._bars = self._bars or PrintedNumbers(Witness.PROGRESS_BAR)
        kept = []
        for line in block.split("\n"):
            states = line.split("\r")
            for number, state in enumerate(states, 1):
                bar = _BAR.search(state, 0, 2000)
                rest = state[bar.end() :] if bar else state
                if bar and number == len(states) and not rest.strip():
                    self._bars.add(f"{state[: bar.start()]}, {bar['values']}\n")
                elif rest.strip():
                    kept.append(rest)
        return "\n".join(kept) + "\n"


def without_dates(text: str) -> str:
    """Return the text with a separator in place of each date and each time such as 0:01:30."""
    return _DATE_OR_TIME.sub(" | ", text)


def _context_after(context: _Context, text: str) -> _Context:
    """Return the context of a number after this text: the text's last words, or else the same label."""
    above, newline, line = text.rpartition("\n")
    if newline and not line.strip() and line and above.endswith(("[", ",")):
        # An indented list, as in JSON, is one series.
        return _context_after(context, above)._replace(position=1)
    if newline:
        context = _Context("", 0)
    elif unit := _UNIT.match(line):
        # The previous number's unit is no label, unless nothing else stands before this number.
        line = line if not line[unit.end() :].strip() and unit[0].startswith(" ") else line[unit.end() :]
    phrases = _SEPARATOR.split(_WRAPPER.sub("", line[-_LONGEST_LABEL:]))
    for phrase in reversed(phrases):
        if words := _LABEL_WORD.findall(phrase):
            return _Context(" ".join(words[-_MOST_WORDS:]).rstrip(".-"), 1)
    return _Context(context.label, min(context.position + 1, _MOST_POSITIONS))


def _blocks(stream: IO[str]) -> Iterator[str]:
    """Yield the text in pieces that end with a line, or in a very long line, between two numbers."""
    rest = ""
    while new := stream.read(_BLOCK):
        text = rest + new
        end = next((place for mark in "\n\r ," if (place := text.rfind(mark) + 1)), len(text))
        if text[end - 1] == "\r" and end > 1:
            end -= 1  # it starts a bar's next state
        yield text[:end]
        rest = text[end:]
    yield rest
