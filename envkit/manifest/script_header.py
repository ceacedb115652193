"""Find the `# /// script` block in which a Python file lists what it needs, as PEP 723 defines it.

`run` imports this module, so it must stay quick to import.
"""

import re

from envkit.errors import InputError

_OPENING = "# /// script"
_CLOSING = "# ///"


def header_of(code: str, shown: str) -> str | None:
    """Return the block as TOML, or None if there is none. Blank lines before it keep its line numbers."""
    if _OPENING not in code:
        return None
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", code)]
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
    return "\n" * start + "".join(f"{line[2:]}\n" for line in lines[start : closings[-1]])
