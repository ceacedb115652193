"""Tell a Python file from a program, and find its header. `run` imports this module on every call."""

import os
from pathlib import Path

from envkit.manifest.script_header import header_of

_LONGEST_FIRST_LINE = 256


def is_python_file(word: str) -> bool:
    """Return whether a command's first word is a file to give to the environment's Python.

    A program that is given by its path starts as its #! line says, unless that is `envkit run` itself, or the
    program is a .py file with a header.
    """
    has_suffix = word.endswith((".py", ".pyw"))
    is_path = Path(word).name != word
    # Path.is_file would raise on a word that is too long for a file name.
    if not (has_suffix or is_path) or not os.path.isfile(word) or not os.access(word, os.R_OK):  # noqa: PTH113
        return False
    with Path(word).open("rb") as file:
        first_line = file.readline(_LONGEST_FIRST_LINE)
    if not first_line.startswith(b"#!"):
        return has_suffix
    if b"envkit run" in first_line:
        return True
    is_program = is_path and os.name == "posix" and os.access(word, os.X_OK)
    return has_suffix and (not is_program or header_in(Path(word)) is not None)


def header_in(script: Path) -> str | None:
    return header_of(script.read_text("utf-8-sig", "replace"), script.name)
