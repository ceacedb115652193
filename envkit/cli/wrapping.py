"""Break long lines between words, since a terminal would break them anywhere."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# A command in backticks is one word, so that it can be pasted.
_WORD = re.compile(r"( *)((?:`[^`]*`|\S)+)")
_COMMAND = re.compile(r"\s*(envkit|export|python3?|pip|conda|sudo|bash|sh|tar|git|srun|ulimit|\S*/\S+) ")
_NARROWEST = 40


def visible_width(text: str) -> int:
    """Return the number of columns that the text takes, without its colour codes."""
    return len(_COLOUR.sub("", text))


def wrapped(text: str, columns: int) -> str:
    """Wrap each line that is wider than `columns`. A line that is a command to paste stays whole."""
    if columns < _NARROWEST:
        return text
    return "\n".join(
        line if visible_width(line) <= columns or _is_command(line) else _wrapped_line(line, columns)
        for line in text.split("\n")
    )


def _is_command(line: str) -> bool:
    return bool(_COMMAND.match(line)) and "  " not in line.strip() and not line.endswith(".")


def _wrapped_line(line: str, columns: int) -> str:
    """Continue a table's row under its last cell if there is room, and otherwise just inside the line."""
    plain = _COLOUR.sub("", line)
    margin = len(plain) - len(plain.lstrip())
    last_cell = plain.rfind("  ") + 2
    indent = last_cell if margin < last_cell <= columns - _NARROWEST and "  " in plain else margin + 2
    continuation = " " * margin + "# " if plain.lstrip().startswith("# ") else " " * indent
    lines = [""]
    for space, word in _WORD.findall(line):
        if lines[-1] and visible_width(lines[-1] + space + word) > columns:
            lines.append(continuation + word)
        else:
            lines[-1] += space + word
    return "\n".join(lines)
