"""envkit run"""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import click

from envkit.cli import options
from envkit.errors import EnvkitError
from envkit.install.activation import activated
from envkit.workspace import in_use
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project


class NoProgramError(EnvkitError):
    exit_code = 127  # as in a shell


class CannotStartError(EnvkitError):
    exit_code = 126


@click.command(context_settings={"allow_interspersed_args": False})
@options.file
@options.target
@options.common
@click.argument("words", metavar="-- COMMAND [ARGUMENT]...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(file: Path | None, target: str | None, words: tuple[str, ...]) -> None:
    """Run a command in the environment, with its variables set. The exit code is the command's."""
    generation = Project.find(file).installed(target)
    become(words, generation, activated(generation.prefix))


def become(words: Sequence[str], generation: Generation, environ: dict[str, str]) -> NoReturn:
    """Give this process over to the command, so that signals and the exit code need no passing on."""
    in_use.hold(generation.prefix)
    try:
        if sys.platform == "win32":
            import shutil
            import subprocess

            # Windows cannot replace a process. Its console sends Ctrl-C to the child by itself.
            signal.signal(signal.SIGINT, lambda *_: None)
            program = shutil.which(words[0], path=environ["PATH"]) or words[0]
            code = subprocess.call([program, *words[1:]], env=environ)
            # A crash gives a code such as 0xC0000005, which Python 3.11 can exit with only when signed.
            sys.exit(code - 2**32 if code >= 2**31 else code)
        else:
            # Python ignores these, and the command would inherit that.
            for number in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            os.execvpe(words[0], list(words), environ)
    except (OSError, ValueError) as error:
        what = f"cannot run '{words[0]}'"
        hint = "Check its name, or add its package to environment.yml and run `envkit create`."
        if isinstance(error, FileNotFoundError | ValueError):
            raise NoProgramError(what, f"It is not in {generation.target} or on PATH.", hint) from None
        raise CannotStartError(what, str(error), hint) from None
