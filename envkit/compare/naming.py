"""Name a printed number after the words around it."""

import re
from typing import NamedTuple

LONGEST_LABEL = 80
_MOST_WORDS = 3
_MOST_NUMBERS_PER_LABEL = 12

_UNIT = re.compile(
    r"""
    (?: [ ]? | [kKM][ ] )                                       # as in 1.2K tok/s
    ( [mµun]?s | secs? | seconds? | mins | minutes? | h | hours? | 毫?秒
    | min(?![ ][-+.]?\d)                                        # but in "30.1 min -1", min is a label
    | [kKMGT]i?B | (?<![ ])G | fps | [A-Za-z]{0,12}/(?:s|sec|it|step)
    ) (?! [\w/] | ['"]?[ ]?[=:] )                               # and so is tok/s in "2.3 tok/s=950"
    """,
    re.VERBOSE,
)
_MAGNITUDE = re.compile(r"[kKMBT](?![\w/])")
_ARRAY_PREFIX = re.compile(r"\b(?:tensor|array|np\.\w+|Tensor)\(")
_SEPARATOR = re.compile(r"[,;|\t]|\)|\]| - |(?<=\w)\. ")
_WORD = re.compile(r"(?<![\w/\\.@-])[^\W\d][\w/.@-]*")


class Place(NamedTuple):
    """The last label that was printed, and which number after it this is. 1 is the first."""

    label: str
    position: int


START_OF_LINE = Place("", 0)


def next_place(previous: Place, between: str) -> Place:
    """Return a number's place, given the previous number's place and the text between the two.

    In `val acc: 0.9, 0.8`, the places are ("val acc", 1) and ("val acc", 2).
    """
    above, newline, line = between.rpartition("\n")
    is_indented_item = newline and line.isspace() and above.endswith(("[", ","))
    if is_indented_item:  # a list with one number on each line, as in JSON, is one series
        return next_place(previous, above)._replace(position=1)
    if newline:
        previous = START_OF_LINE
    else:
        line = _without_leading_unit(line)
    phrases = _SEPARATOR.split(_ARRAY_PREFIX.sub("", line[-LONGEST_LABEL:]))
    for phrase in reversed(phrases):
        if words := _WORD.findall(phrase):
            return Place(" ".join(words[-_MOST_WORDS:]).rstrip("._-"), 1)
    return Place(previous.label, min(previous.position + 1, _MOST_NUMBERS_PER_LABEL))


def _without_leading_unit(text: str) -> str:
    """Drop the previous number's unit, as in `35 ms loss 0.5`. In `3 h 0.5`, the h is the label."""
    unit = _UNIT.match(text) or _MAGNITUDE.match(text)
    if not unit:
        return text
    rest = text[unit.end() :]
    is_the_only_word = unit[0].startswith(" ") and not rest.strip()
    return text if is_the_only_word else rest


def label_and_unit(place: Place, after: str) -> tuple[str, str]:
    """Return the label and the unit of a number at this place, given the text that follows it.

    With no words before it, as in `91 correct`, the next word is the label. Later numbers are `label #2`.
    """
    label = place.label
    if not label and (word := _WORD.search(after[:LONGEST_LABEL].partition("\n")[0])):
        label = word[0]
    if place.position > 1 or not label:
        label = f"{label or 'number'} #{place.position}"
    if unit := _UNIT.match(after):
        return label, unit[1]
    if magnitude := _MAGNITUDE.match(after):  # 124M must not be paired with 124K
        return f"{label} [{magnitude[0]}]", ""
    return label, ""
