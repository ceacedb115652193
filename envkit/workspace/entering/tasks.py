"""Turn a manifest's task and the user's arguments into a command line."""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence

from envkit.errors import InputError
from envkit.workspace.entering.task_syntax import ShellStatement, highest_argument_used, statements_in

# These only prepare the shell, so arguments are clearly meant for the command that follows them.
_SETUP_COMMANDS = ("cd", "export", "set", "unset", "source", ".", "ulimit", "umask")
_EXIT_IF_STRICT = "case $- in *e*) exit;; esac"
"""Ends the script with the failed command's code, unless the task has said `set +e`."""
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_NEEDS_SHELL = re.compile(r"[|&;<>`$\n]|^\w+=")


def command_line(name: str, task: str, arguments: Sequence[str]) -> list[str]:
    """Return the command that runs the task, and stops at the first line or pipeline that fails.

    The arguments never become part of the script, so no shell interprets them.
    """
    if sys.platform == "win32":
        return [*plain_words(name, task), *arguments]
    script = _with_place_for(arguments, name, task) if arguments else task
    statements = statements_in(script)
    # `sh -e` goes on after `a && b` has failed at `a`. The last statement gives the exit code anyway.
    for statement in reversed(statements[:-1]):
        if "&&" in statement.operators and "&" not in statement.operators:
            script = f"{script[: statement.end]} || {_EXIT_IF_STRICT}{script[statement.end :]}"
    return [*_shell_for(statements), "-e", "-c", script, name, *arguments]


def _shell_for(statements: Sequence[ShellStatement]) -> list[str]:
    """Return a shell in which a pipeline fails when any of its commands does."""
    if not any(statement.has_pipe for statement in statements):
        return ["/bin/sh"]
    # The /bin/sh of Debian and Ubuntu has no pipefail. Systems without bash have a /bin/sh that does.
    bash = shutil.which("bash")
    shell = [bash, "--posix"] if bash else ["/bin/sh"]
    return [*shell, "-o", "pipefail"]


def _with_place_for(arguments: Sequence[str], name: str, task: str) -> str:
    """Return the task with `"$@"` added if it has no place for arguments. Refuse where that is a guess."""
    used = highest_argument_used(task)
    if used >= len(arguments):
        return task
    if used:
        raise InputError(
            f"the task {name} uses {used} of the {len(arguments)} arguments",
            f"It names none after ${used}, so {shlex.join(arguments[used:])} would be ignored.",
            'Pass fewer, or write "$@" in the task to take them all.',
        )
    statements = statements_in(task)
    commands = [command for statement in statements for command in statement.commands]
    main = next((command for command in commands if command.program not in _SETUP_COMMANDS), None)
    if main and main is commands[-1] and not any(statement.is_compound for statement in statements):
        return f'{task[: main.end]} "$@"{task[main.end :]}'
    hint = 'Write "$@" in the task where they belong'
    if main and not any(statement.is_compound for statement in statements):
        hint += f', as in:\n{task[: main.end]} "$@"{task[main.end :]}'.rstrip()
    else:
        hint += "."
    why = "It has several commands, and the wrong one could take an argument for a file to overwrite."
    raise InputError(f"the task {name} has no clear place for arguments", why, hint)


def plain_words(name: str, task: str) -> list[str]:
    """Split a task into a program and its arguments. Windows' cmd.exe cannot pass arguments on safely."""
    if syntax := _NEEDS_SHELL.search(_QUOTED.sub("", task)):
        why = f"It has {syntax[0]!r}, and on Windows a task is one program with its arguments."
        raise InputError(f"the task {name} needs a shell", why, "Move it into a script that the task runs.")
    try:
        return shlex.split(task)
    except ValueError as error:
        raise InputError(f"the task {name} cannot be read", f"{error}.", "Fix its quotes.") from None
