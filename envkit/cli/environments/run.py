"""envkit run"""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import click

from envkit.cli import options, output
from envkit.cli.render.mismatch import report_mismatch
from envkit.errors import EnvkitError, InputError, did_you_mean
from envkit.install.activation import find_program
from envkit.secrets import hide_secrets
from envkit.workspace.entering import in_use
from envkit.workspace.generation import Generation
from envkit.workspace.mismatch import Cause
from envkit.workspace.project import Project
from envkit.workspace.state_cache import quick_state


class NoProgramError(EnvkitError):
    exit_code = 127  # as in a shell


class CannotStartError(EnvkitError):
    exit_code = 126


locked_option = click.option("--locked", is_flag=True, help="Refuse an environment that is out of date.")


@click.command(cls=options.CommandWithProgram, context_settings={"allow_interspersed_args": False})
@locked_option
@click.option("--sync", is_flag=True, help="If it is out of date or not installed, run `create` first.")
@options.file
@options.target
@options.common
@click.argument("words", metavar="[--] COMMAND [ARGUMENT]...", nargs=-1, type=click.UNPROCESSED)
def command(
    locked: bool, sync: bool, file: Path | None, target: str | None, words: tuple[str, ...], is_program: bool
) -> None:
    """Run a task or a program in the environment, with its variables set. The exit code is the command's.

    A task comes before a program of the same name, except after `--`. With no command, lists the tasks.
    """
    options.refuse_clash({"--locked": locked, "--sync": sync})
    project = Project.find(file)
    if not words:
        raise _no_command(project)
    if sync and not _is_up_to_date(project, target):
        from envkit.cli.environments import create  # it imports the installer, which `run` seldom needs

        create.sync(project, target)
    generation = project.installed(target)
    state = quick_state(project, generation)
    name, tasks, environ = words[0], state.tasks, state.environ(generation)
    is_task = name in tasks and not is_program
    if is_task and state.mismatch and state.mismatch.cause == Cause.BAD_MANIFEST:
        tasks = project.manifest.tasks  # raises what is wrong with it
    report_mismatch(project, generation.target, state.mismatch, refuse=locked)
    if is_task:
        from envkit.workspace.entering.tasks import command_line

        os.chdir(project.root)
        become(command_line(name, tasks[name], words[1:]), generation, environ)
    try:
        become(words, generation, environ)
    except NoProgramError as error:
        raise error.reworded(hint=_hint_for_missing(project, name, tasks)) from None


def _is_up_to_date(project: Project, target: str | None) -> bool:
    try:
        return not quick_state(project, project.installed(target)).mismatch
    except EnvkitError:
        return False


def _no_command(project: Project) -> InputError:
    """Return the error for `envkit run` alone, which lists the tasks."""
    tasks = [[name, hide_secrets(" ".join(task.split()))] for name, task in project.manifest.tasks.items()]
    why = f"The tasks of {project.path.name}:\n{output.table(tasks, indent='  ')}" if tasks else ""
    hint = f"Name a task or a program, as in {project.command('run', 'python train.py')}."
    return InputError("no command is given", why, hint)


def _hint_for_missing(project: Project, name: str, tasks: dict[str, str]) -> str:
    """Return the next step after a program was not found."""
    if name in tasks:
        return f"For the task, leave out the `--`: {project.command('run', name)}."
    listed = f"The tasks are {', '.join(tasks)}. " if tasks else ""
    add = f"Check its name, or add its package with {project.command('add')}."
    return (did_you_mean(name, tasks) or listed) + add


def become(words: Sequence[str], generation: Generation, environ: dict[str, str]) -> NoReturn:
    """Give this process over to the command, so that signals and the exit code need no passing on."""
    in_use.hold(generation.prefix)
    try:
        if sys.platform == "win32":
            _wait_for([find_program(words[0], environ, generation.target), *words[1:]], environ)
        else:
            # Python ignores these, and the command would inherit that.
            for number in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            os.execvpe(words[0], list(words), environ)
    except (OSError, ValueError, InputError) as error:
        what = f"cannot run '{words[0]}'"
        hint = "Check its name, or add its package with `envkit add`."
        if isinstance(error, FileNotFoundError | ValueError | InputError):
            raise NoProgramError(what, f"It is not in {generation.target} or on PATH.", hint) from None
        raise CannotStartError(what, str(error), hint) from None


def _wait_for(words: Sequence[str], environ: dict[str, str]) -> NoReturn:
    """Run the command and exit with its code. Windows cannot replace a process."""
    from envkit.processes import WINDOWS_CTRL_C, Family

    signal.signal(signal.SIGINT, lambda *_: None)  # the console sends Ctrl-C to the command too
    process = Family(words, env=environ, close_fds=False)  # Jupyter interrupts through an inherited handle
    code = process.wait()
    if code == WINDOWS_CTRL_C:
        process.stop()
    else:
        process.release()
    # A crash gives a code such as 0xC0000005, which Python 3.11 can exit with only when signed.
    sys.exit(code - 2**32 if code >= 2**31 else code)
