"""A manifest's task as a command line."""

import re
import shlex
import sys
from collections.abc import Sequence

from envkit.errors import InputError

_PLACES_ARGUMENTS = re.compile(r"\$\{?[@*1-9]")
_SINGLE_QUOTED = re.compile(r"""'[^']*'|("(?:\\.|[^"\\])*")""")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_COMMENT = re.compile(rf"({_QUOTED.pattern})|\s#.*\Z")
_NEEDS_SHELL = re.compile(r"[|&;<>`$\n]|^\w+=")


def command_line(name: str, task: str, arguments: Sequence[str]) -> list[str]:
    """The arguments never become part of the script, so no shell reads them."""
    if sys.platform == "win32":
        return [*plain_words(name, task), *arguments]
    is_placed = _PLACES_ARGUMENTS.search(_SINGLE_QUOTED.sub(r"\1", task))
    if arguments and not is_placed:
        task = _COMMENT.sub(r"\1", task).rstrip("; \n") + ' "$@"'
    return ["/bin/sh", "-c", task, name, *arguments]


def plain_words(name: str, task: str) -> list[str]:
    """For Windows, whose cmd.exe cannot pass arguments on unread."""
    if syntax := _NEEDS_SHELL.search(_QUOTED.sub("", task)):
        why = f"It has {syntax[0]!r}, and on Windows a task is one program with its arguments."
        raise InputError(f"the task {name} needs a shell", why, "Move it into a script that the task runs.")
    try:
        return shlex.split(task)
    except ValueError as error:
        raise InputError(f"the task {name} cannot be read", f"{error}.", "Fix its quotes.") from None
