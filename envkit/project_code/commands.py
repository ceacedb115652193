"""Find the Python files, modules and programs that a shell command starts."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from os.path import isdir, isfile, normpath
from pathlib import Path, PurePath
from typing import NamedTuple

from envkit.project_code.files import has_own_environment

_LAUNCHER = re.compile(r"i?python[\d.]*|torchrun|accelerate|deepspeed|streamlit|fabric|envkit")
# These modules go on to run the script that follows them.
_LAUNCHING_MODULE = re.compile(r"torch\.distributed\.\w+|accelerate\.[\w.]+|streamlit|pdb|cProfile|debugpy")
_SERVERS = ("uvicorn", "gunicorn", "hypercorn")
_SHELLS = ("sh", "bash", "zsh", "source", ".", "sbatch")
# These run the command that follows their own options.
_WRAPPER = re.compile(r"env|exec|time|nice|nohup|timeout|srun|mpirun|mpiexec|do")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_MODULE = re.compile(r"[^\W\d]\w*(\.\w+)*")
_APPLICATION = re.compile(rf"(?P<module>{_MODULE.pattern}):[^\W\d]\w*")
_MAKES_MODULES = re.compile(r"pip3? install|setup\.py|protoc|\bmake\b|> *\S+\.py\b")
_HERE = re.compile(r"^\$(PWD\b|\{PWD\})")
_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?^\s*\1$""", re.MULTILINE | re.DOTALL)
_DEPTH = {"if": 1, "case": 1, "fi": -1, "esac": -1}


class Start(NamedTuple):
    """Python code that a command starts: a file, or else a module."""

    folder: Path
    """The folder that the command is in."""
    file: Path | None = None
    module: str = ""


@dataclass
class Command:
    starts: list[Start] = field(default_factory=list)
    programs: set[str] = field(default_factory=set)
    variables: dict[str, str] = field(default_factory=dict)
    """The variables that it sets to literal values."""
    paths: list[Path] = field(default_factory=list)
    """The folders that it puts on PYTHONPATH."""
    edits_path: bool = False
    """Whether it may find modules that cannot be seen now, since it installs or generates them."""
    absent: list[str] = field(default_factory=list)
    """The Python files that it starts, and that are not there."""


def read_command(text: str, folder: Path) -> Command:
    """Return what a shell command starts from this folder, also through the shell scripts that it runs."""
    command = Command()
    _read(text, folder, command, set())
    return command


def _read(text: str, folder: Path, command: Command, seen: set[Path]) -> None:
    command.edits_path |= bool(_MAKES_MODULES.search(text))
    for words in _simple_commands(text):
        while words and (words[0] == "export" or _ASSIGNMENT.fullmatch(words[0])):
            name, _, value = words.pop(0).partition("=")
            if name == "PYTHONPATH":
                entries = [_HERE.sub(".", each) for each in value.split(":") if "PYTHONPATH" not in each]
                command.paths += [Path(normpath(folder / each)) for each in entries]
                command.edits_path |= any("$" in each or "`" in each for each in entries)
            elif value and "$" not in value:
                command.variables[name] = value
        words = _unwrapped(words)
        if not words:
            continue
        program, paths = PurePath(words[0]).name, [Path(normpath(folder / word)) for word in words]
        command.programs.add(program)
        if program == "cd" and words[1:] and isdir(paths[1]):
            folder = paths[1]
        elif program.endswith(".py") and isfile(paths[0]):
            command.starts.append(Start(folder, paths[0]))
        elif _LAUNCHER.fullmatch(program):
            for start in _launched(words[1:], folder):
                if start.file and not isfile(start.file):
                    command.absent.append(start.file.name)
                elif not (program == "envkit" and start.file and has_own_environment(start.file)):
                    command.starts.append(start)
        elif program in _SERVERS:
            applications = filter(None, map(_APPLICATION.fullmatch, words))
            command.starts += [Start(folder, module=each["module"]) for each in applications]
        elif program in _SHELLS or program.endswith(".sh"):
            script = next(filter(isfile, paths[1:] if program in _SHELLS else paths), None)
            if script and script not in seen:
                seen.add(script)
                with suppress(OSError):
                    _read(script.read_text("utf-8-sig", "replace"), folder, command, seen)


def _simple_commands(text: str) -> Iterator[list[str]]:
    """Yield the words of each command that always runs and must succeed.

    That leaves out those under `if` or `case`, in a function, beside `||`, or after a test.
    """
    depth = 0
    for line in _HERE_DOCUMENT.sub(r"\2", text).replace("\\\n", " ").splitlines():
        for statement in _statements(line):
            commands = [
                list(words) for is_operator, words in groupby(statement, _is_operator) if not is_operator
            ]
            may_fail = "||" in statement and "exit" not in statement
            is_optional = may_fail or statement[0] in ("[", "[[", "test")
            for words in commands:
                keywords = words[:2] if words[0] in ("then", "else", "do") else words[:1]
                depth += sum(_DEPTH.get(word, 0) for word in keywords)
                depth += words.count("{") - words.count("}")
                if depth <= 0 and (not is_optional or words[0] == "cd"):
                    yield words


def _statements(line: str) -> list[list[str]]:
    """Return the words between the line's semicolons. A line whose quotes do not close has none."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;()")
    lexer.whitespace_split = True
    with suppress(ValueError):
        return [list(words) for is_end, words in groupby(list(lexer), lambda word: word == ";") if not is_end]
    return []


def _is_operator(word: str) -> bool:
    return bool(word) and not word.strip("&|;()")


def _unwrapped(words: list[str]) -> list[str]:
    """Return the command that `srun` and its like run, if that is Python or a shell script."""
    if not words or not _WRAPPER.fullmatch(PurePath(words[0]).name):
        return words
    for place, word in enumerate(words[1:], 1):
        if _LAUNCHER.fullmatch(PurePath(word).name) or word in _SHELLS[:3] or word.endswith((".py", ".sh")):
            return words[place:]
    return words[1:]


def _launched(arguments: list[str], folder: Path) -> Iterator[Start]:
    """Yield the module or file that a launcher's arguments name. What follows it is its own arguments."""
    for place, word in enumerate(arguments):
        if place and arguments[place - 1] in ("-m", "--module") and _MODULE.fullmatch(word):
            yield Start(folder, module=word)
            if not _LAUNCHING_MODULE.fullmatch(word):
                return
        elif word == "-c":
            return
        elif word.endswith(".py"):
            if not re.search(r"[$*`=]", word):
                yield Start(folder, Path(normpath(folder / word)))
            return
