"""Turn a manifest's task and the user's arguments into a command line."""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence

from envkit.errors import InputError
from envkit.workspace.entering.task_syntax import ALL_ARGUMENTS, arguments_used, statements_in

# These only prepare the shell, so arguments are clearly meant for the command that follows them.
_SETUP_COMMANDS = ("cd", "export", "set", "unset", "source", ".", "ulimit", "umask")
# `sh -e` goes on after `a && b` has failed at `a`. This ends the script, unless the task has said `set +e`.
_EXIT_IF_STRICT = " || case $- in *e*) exit;; esac"
# 141 is the code of a command whose reader has had enough, as in `nvidia-smi | head`.
_EXIT_UNLESS_CUT_OFF = " || case $?$- in 141*) ;; *e*) exit;; esac"
_END_UNLESS_CUT_OFF = " || case $? in 141) ;; *) exit;; esac"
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
    for statement in reversed(statements):
        ending = ""
        if statement.operators - {"\n", ";"} == {"|"} and not statement.is_compound:
            ending = _EXIT_UNLESS_CUT_OFF if statement is not statements[-1] else _END_UNLESS_CUT_OFF
        elif (
            "&&" in statement.operators and "&" not in statement.operators and statement is not statements[-1]
        ):
            ending = _EXIT_IF_STRICT
        script = script[: statement.end] + ending + script[statement.end :]
    return [*_shell_for(script), "-e", "-c", script, name, *arguments]


def _shell_for(script: str) -> list[str]:
    """Return a shell in which a pipeline fails when any of its commands does."""
    if "|" not in script.replace("||", ""):
        return ["/bin/sh"]
    # The /bin/sh of Debian and Ubuntu has no pipefail. Systems without bash have a /bin/sh that does.
    bash = shutil.which("bash")
    shell = [bash, "--posix"] if bash else ["/bin/sh"]
    return [*shell, "-o", "pipefail"]


def _with_place_for(arguments: Sequence[str], name: str, task: str) -> str:
    """Return the task with `"$@"` added if it has no place for arguments. Refuse where that is a guess."""
    used = arguments_used(task)
    if ALL_ARGUMENTS in used:
        return task
    if used:
        if ignored := [argument for place, argument in enumerate(arguments, 1) if place not in used]:
            raise InputError(
                f"the task {name} uses {len(arguments) - len(ignored)} of the {len(arguments)} arguments",
                f"{shlex.join(ignored)} would be ignored.",
                'Pass fewer, or write "$@" in the task to take them all.',
            )
        return task
    statements = statements_in(task)
    commands = [command for statement in statements for command in statement.commands]
    main = next((command for command in commands if command.program not in _SETUP_COMMANDS), None)
    is_simple = not any(statement.is_compound for statement in statements) and "set -- " not in task
    if main and main is commands[-1] and is_simple:
        return f'{task[: main.end]} "$@"{task[main.end :]}'
    hint = 'Write "$@" in the task where they belong'
    if main and len(statements) == 1 and statements[0].operators - {"\n", ";"} == {"|"}:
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
