"""Find the `# /// script` block in which a Python file lists what it needs, as PEP 723 defines it.

`run` imports this module, so it must stay quick to import.
"""

import re
from itertools import takewhile

from envkit.errors import InputError

_OPENING = "# /// script"
_CLOSING = "# ///"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def header_of(code: str, shown: str) -> str | None:
    """Return the block as TOML, or None if there is none. Blank lines before it keep its line numbers."""
    lines: list[str] = _LINE.findall(code) if _OPENING in code else []
    inside = _block_in(lines, shown)
    if inside is None:
        return None
    return "".join(["\n" * inside.start, *(f"{_content(line)}\n" for line in lines[inside])])


def with_header(code: str, toml: str) -> str:
    """Return the script with other TOML in its block. A line that did not change keeps its bytes."""
    lines = _LINE.findall(code)
    inside = _block_in(lines, "the script")
    assert inside is not None
    opening = lines[inside.start - 1]
    line_break = opening[len(opening.rstrip("\r\n")) :]
    written = {_content(line): line for line in lines[inside]}
    blank_start = list(takewhile(lambda line: not _content(line), lines[inside]))
    toml = toml.lstrip("\n")
    contents = toml.removesuffix("\n").split("\n") if toml else []
    new = [written.get(line, f"# {line}{line_break}" if line else f"#{line_break}") for line in contents]
    lines[inside] = blank_start + new
    return "".join(lines)


def _content(line: str) -> str:
    return line.rstrip("\r\n")[2:]


def _block_in(lines: list[str], shown: str) -> slice | None:
    """Return the lines between the block's first and last, or None if the script has no block."""
    lines = [line.rstrip() for line in lines]
    openings = [index for index, line in enumerate(lines) if line == _OPENING]
    if not openings:
        return None
    start = end = openings[0] + 1
    while end < len(lines) and (lines[end] == "#" or lines[end].startswith("# ")):
        end += 1
    closings = [index for index in range(start, end) if lines[index] == _CLOSING]
    if not closings:
        why = "Each of its lines must be `#` alone, or start with `#` and a space."
        raise InputError(
            f"{shown}:{start}: the script's header has no end", why, f"End it with `{_CLOSING}`."
        )
    if openings[1:]:
        raise InputError(f"{shown}:{openings[1] + 1}: a second header starts here", hint="Join the two.")
    return slice(start, closings[-1])
