"""Find the Python files, modules and programs that a shell command starts."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from os.path import isdir, isfile, normpath
from pathlib import Path, PurePath
from typing import NamedTuple

_LAUNCHER = re.compile(r"i?python[\d.]*|torchrun|accelerate|deepspeed|streamlit|fabric|envkit")
# These modules go on to run the script that follows them.
_LAUNCHING_MODULE = re.compile(r"torch\.distributed\.\w+|accelerate\.[\w.]+|streamlit|pdb|cProfile|debugpy")
_SERVERS = ("uvicorn", "gunicorn", "hypercorn")
_SHELLS = ("sh", "bash", "zsh", "source", ".", "sbatch")
# These run the command that follows their own options.
_WRAPPER = re.compile(r"env|exec|time|nice|nohup|timeout|srun|mpirun|mpiexec|do|then|else")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_MODULE = re.compile(r"[^\W\d]\w*(\.\w+)*")
_APPLICATION = re.compile(rf"(?P<module>{_MODULE.pattern}):[^\W\d]\w*")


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
    edits_path: bool = False
    """Whether it sets PYTHONPATH, or installs packages of its own."""


def read_command(text: str, folder: Path) -> Command:
    """Return what a shell command starts from this folder, also through the shell scripts that it runs."""
    command = Command()
    _read(text, folder, command, set())
    return command


def _read(text: str, folder: Path, command: Command, seen: set[Path]) -> None:
    command.edits_path |= bool(re.search(r"PYTHONPATH|pip3? install", text))
    for words in _simple_commands(text):
        while words and (words[0] == "export" or _ASSIGNMENT.fullmatch(words[0])):
            name, _, value = words.pop(0).partition("=")
            if value and "$" not in value and name != "PYTHONPATH":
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
            command.starts += _launched(words[1:], folder)
        elif program in _SERVERS:
            applications = filter(None, map(_APPLICATION.fullmatch, words))
            command.starts += [Start(folder, module=each["module"]) for each in applications]
        elif program in _SHELLS or program.endswith(".sh"):
            script = next(filter(isfile, paths[program in _SHELLS :]), None)
            if script and script not in seen:
                seen.add(script)
                with suppress(OSError):
                    _read(script.read_text("utf-8-sig", "replace"), folder, command, seen)


def _simple_commands(text: str) -> Iterator[list[str]]:
    """Yield the words of each command. A line whose quotes do not close is passed over."""
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;()")
        lexer.whitespace_split = True
        words: list[str] = []
        with suppress(ValueError):
            for word in [*lexer, ";"]:
                if word.strip("&|;()"):
                    words.append(word)
                elif word:
                    yield words
                    words = []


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
            if isfile(folder / word):
                yield Start(folder, Path(normpath(folder / word)))
            return
