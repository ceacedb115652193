"""The `envkit run` command.

It must start quickly, so what only some uses need is imported inside the functions.
"""

import errno
import os
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import click

from envkit import progress
from envkit.cli import options, output
from envkit.cli.render.mismatch import report_mismatch
from envkit.commands.run import scripts
from envkit.commands.run.wanted import Wanted, remembered
from envkit.errors import EnvkitError, InputError, did_you_mean
from envkit.install.activation import find_program
from envkit.install.hidden import hidden_packages
from envkit.install.layout import python_in, site_packages
from envkit.secrets import hide_secrets
from envkit.wording import a_few
from envkit.workspace.entering import in_use
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project
from envkit.workspace.state_cache import Tasks, quick_state, quick_tasks


class NoProgramError(EnvkitError):
    exit_code = 127  # as in a shell


class CannotStartError(EnvkitError):
    exit_code = 126


locked_option = click.option("--locked", is_flag=True, help="Refuse an environment that is out of date.")


def _split_at_commas(_: click.Context, __: click.Parameter, specs: tuple[str, ...]) -> tuple[str, ...]:
    """Read `a,b` as two packages, as uv does. A range, extras and a URL keep their commas."""
    between = re.compile(r",\s*(?=[A-Za-z])(?![^[]*\])")
    packages: list[str] = []
    for spec in specs:
        has_url_or_marker = re.search("[/;]", spec)
        packages += [spec] if has_url_or_marker else between.split(spec)
    return tuple(packages)


class Flags(NamedTuple):
    locked: bool
    sync: bool
    packages: tuple[str, ...]
    at: str | None
    image: Path | None
    file: Path | None
    targets: tuple[str, ...]
    every_target: bool
    words: tuple[str, ...]
    is_program: bool


@click.command(cls=options.CommandWithProgram, context_settings={"allow_interspersed_args": False})
@locked_option
@click.option("--sync", is_flag=True, help="If it is out of date or not installed, run `create` first.")
@click.option(
    "--with",
    "packages",
    metavar="SPEC",
    multiple=True,
    callback=_split_at_commas,
    help="Add this package for this command alone; may be repeated.",
)
@click.option(
    "--at",
    metavar="REF|DIGEST|FILE",
    help="Use the environment of a git ref, a logged digest or a saved lock.",
)
@options.image
@options.file
@options.target_option(
    "targets",
    "The target; may be repeated. Default: the task's, then ENVKIT_TARGET, then the one last installed.",
)
@options.every_target
@click.argument("words", metavar="[--] COMMAND [ARGUMENT]...", nargs=-1, type=click.UNPROCESSED)
def command(**given: Any) -> None:
    """Run a task, a program or a Python file in the environment. The exit code is the command's.

    A task comes before a program of the same name, except after `--`. With no command, lists the tasks. A
    Python file with a `# /// script` header gets an environment of its own. That, --with and --at change
    nothing in the project.
    """
    flags = Flags(**given)
    _check(flags)
    if not flags.words:
        raise _no_command(Project.find(flags.file))
    name, *arguments = flags.words
    project = Project.nearest(flags.file)
    tasks = quick_tasks(project) if project else Tasks({}, {})
    is_task = name in tasks.commands and not flags.is_program
    if is_task and tasks.error:
        raise tasks.error
    is_script = not is_task and scripts.is_python_file(name)
    header = scripts.header_in(Path(name)) if is_script and not flags.image else None
    if header is not None:
        project = Project(Path(name).resolve())
    elif not project:
        needs_no_manifest = flags.packages or flags.at or flags.image
        project = Project.nearest_or_new(None) if needs_no_manifest else Project.find(None)
    if flags.every_target or len(flags.targets) > 1:
        sys.exit(_run_on_each(project, flags))

    target = flags.targets[0] if flags.targets else None
    own_target = tasks.targets.get(name) if is_task and not target else None
    if flags.image:
        from envkit.image.squashfs import entering

        generation, environ = entering.use(flags.image, project, must_be_current=flags.locked)
    elif header is not None or flags.packages or flags.at:
        wanted = Wanted(project, target or own_target, flags.packages, flags.at, header, flags.locked)
        generation, environ = _elsewhere(wanted)
    else:
        if flags.sync:
            with project.home.keeping_choice() if own_target else nullcontext():
                _sync(project, target or own_target)
        generation, environ = current(project, target or own_target, flags.locked)
    if is_task:
        from envkit.workspace.entering.tasks import command_line

        os.chdir(project.root)
        become(command_line(name, tasks.commands[name], arguments), generation, environ)
    words = [str(python_in(generation.prefix)), *flags.words] if is_script else flags.words
    try:
        become(words, generation, environ)
    except NoProgramError as error:
        raise error.reworded(hint=_hint_for_missing(project, name, tasks.commands)) from None


def _check(flags: Flags) -> None:
    """Refuse flags that do not go together, and an empty --at."""
    environments = {"--with": flags.packages, "--at": flags.at}
    targets = {"--all": flags.every_target, "--target": flags.targets}
    options.refuse_clash({"--locked": flags.locked, "--sync": flags.sync, "--at": flags.at})
    options.refuse_clash(environments)
    options.refuse_clash(targets)
    options.refuse_with_any("--image", flags.image, {**environments, **targets, "--sync": flags.sync})
    if flags.at == "":  # as from a variable that is not set
        raise InputError("--at is empty", hint="Give a git ref, a logged digest or a saved lock.")


def current(project: Project, target: str | None, locked: bool) -> tuple[Generation, dict[str, str]]:
    """Return the target's environment and a job's variables.

    If it is out of date, this warns, or with `locked` fails.
    """
    generation = project.installed(target)
    state = quick_state(project, generation)
    environ = state.environ(generation)
    report_mismatch(project, generation.target, state.mismatch, refuse=locked)
    return generation, environ


def _sync(project: Project, target: str | None) -> None:
    """Run `create`, unless the target's environment is installed and up to date."""
    with suppress(EnvkitError):
        if not quick_state(project, project.installed(target)).mismatch:
            return
    from envkit.cli.environments import create

    create.sync(project, target)


def _elsewhere(wanted: Wanted) -> tuple[Generation, dict[str, str]]:
    """Return the environment of a script, of --with or of --at, and a job's variables."""
    memo = wanted.memo()
    found = remembered(memo)
    if not found:
        from envkit.cli.render.locks import show_lock
        from envkit.commands.run.preparing import prepare

        # A past lock needs no more of today's manifest than its logins.
        can_be_read = not (wanted.at and quick_tasks(wanted.project).error)
        found = prepare(wanted, options.session(wanted.project if can_be_read else None), memo, show_lock)
    for warning in found.warnings:
        progress.warn(warning)
    return found.generation, found.generation.environ()


def _run_on_each(project: Project, flags: Flags) -> int:
    """Run the command in each target, through an `envkit run` of its own. Return the exit code."""
    from envkit import processes
    from envkit.cli.environments import matrix

    switches = {"--locked": flags.locked, "--sync": flags.sync}
    switches |= {f"--{name}": options.is_given(name) for name in (options.OFFLINE, options.VERBOSE)}
    values = [("--file", flags.file), ("--at", flags.at), *(("--with", spec) for spec in flags.packages)]
    passed_on = [flag for flag, is_given in switches.items() if is_given]
    passed_on += [f"{flag}={value}" for flag, value in values if value]
    passed_on += ["--", *flags.words] if flags.is_program else flags.words

    def run_in(name: str) -> matrix.Outcome:
        words = [sys.executable, "-P", "-m", "envkit", "run", "--target", name, *passed_on]
        code = processes.run(words, stdin=None, stdout=None, stderr=None).returncode
        code = 128 - code if code < 0 else code  # as a shell reports a signal
        return matrix.Outcome(code, f"failed with exit code {code}" if code else "passed", {})

    return matrix.on_each(project, flags.targets, run_in, as_json=False)


def _no_command(project: Project) -> InputError:
    """Return the error for `envkit run` alone, which lists the tasks."""
    tasks = [[name, hide_secrets(" ".join(task.split()))] for name, task in project.manifest.tasks.items()]
    why = f"The tasks of {project.path.name}:\n{output.table(tasks, indent='  ')}" if tasks else ""
    hint = f"Name a task or a program, as in {project.command('run', 'python train.py')}."
    return InputError("no command is given", why, hint)


def _hint_for_missing(project: Project, name: str, tasks: dict[str, str]) -> str:
    """Return the next step after a program was not found."""
    if name.endswith(".py"):
        return f"There is no such file in {Path.cwd()}. Check its path."
    if name in tasks:
        return f"For the task, leave out the `--`: {project.command('run', name)}."
    listed = f"The tasks are {', '.join(tasks)}. " if tasks else ""
    add = f"Check its name, or add its package with {project.command('add')}."
    return (did_you_mean(name, tasks) or listed) + add


def become(words: Sequence[str], generation: Generation, environ: dict[str, str]) -> NoReturn:
    """Give this process over to the command, so that signals and the exit code need no passing on."""
    in_use.hold(generation.prefix)
    for folder, names in hidden_packages(site_packages(generation.prefix), environ).items():
        progress.warn(f"PYTHONPATH hides the locked {a_few(names, 6)}: Python looks in {folder} first")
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
        if error.errno == errno.EIO:
            hint = "Its file may be damaged. For an image, `envkit verify --image FILE` tells."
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
