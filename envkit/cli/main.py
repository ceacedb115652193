"""The `envkit` command: finds the subcommand, and turns failures into messages and exit codes."""

import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from envkit import __version__, progress
from envkit.cli import options, output, streams
from envkit.cli.signals import StoppedError, stoppable
from envkit.errors import EnvkitError, InputError, did_you_mean, disk_hint

# With Python's default of 700, the garbage collector takes a tenth of an install, and frees next to nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

# Each command's folder and summary, under the headings of --help. Its code is `command` in
# envkit.cli.<folder>.<name>, which is imported only when it is used.
SECTIONS = {
    "Every day": {
        "init": ("packages", "Write a first environment.yml, or import another tool's project."),
        "create": ("environments", "Lock if needed, install, and prove the environment by training."),
        "add": ("packages", "Add packages, lock every target and update the environment."),
        "remove": ("packages", "Remove packages, lock every target and update the environment."),
        "run": ("environments", "Run a command, a task or a script in the environment."),
        "shell": ("environments", "Start a shell in the environment."),
        "shell-hook": ("environments", "Print the code that activates the environment in this shell."),
        "kernel": ("environments", "Register a Jupyter kernel that follows the project."),
        "status": ("environments", "Show each target's lock, environment, last proof and drift."),
    },
    "Packages and locks": {
        "lock": ("packages", "Write a lock file for each target."),
        "list": ("packages", "List a lock's packages."),
        "tree": ("packages", "Show what each package needs, or what needs it."),
        "outdated": ("packages", "Show what is newer than the locks."),
        "audit": ("checks", "Check the locks for known vulnerabilities and malware."),
        "diff": ("packages", "Show what changed between two locks."),
        "targets": ("packages", "List the targets, marking those that this machine can run."),
    },
    "Proving and measuring": {
        "verify": ("checks", "Prove an environment by training in it."),
        "doctor": ("checks", "Diagnose this machine and any environment."),
        "bench": ("checks", "Measure how fast an environment trains."),
        "compare": ("checks", "Check that a job's numbers survive an upgrade."),
        "revive": ("checks", "Find the changes under which an old project's code runs."),
        "bisect": ("checks", "Find the first nightly that fails."),
    },
    "Upkeep": {
        "rollback": ("environments", "Go back to the previous environment and its lock."),
        "clean": ("environments", "Free old environments and unused cache."),
    },
    "Other machines and tools": {
        "image": ("sharing", "Write the environment as one file for a cluster, or as a container image."),
        "pack": ("sharing", "Write one archive that installs with no network."),
        "export": ("sharing", "Write a lock in another tool's format."),
        "ci": ("sharing", "Set up continuous integration."),
        "miniforge": ("sharing", "Choose, download or install Miniforge."),
    },
}
_UPDATE = (
    "`envkit lock --update [NAME]` moves the locks to newer versions, and `envkit create` installs them."
)
_IN_OTHER_TOOLS = {
    "sync": "`envkit create` locks if needed, and brings the environment up to date.",
    "install": "`envkit create` installs the project's packages, and `envkit add NAME` adds one.",
    "uninstall": "`envkit remove NAME` takes a package out.",
    "update": _UPDATE,
    "upgrade": _UPDATE,
    "activate": "`envkit shell` enters the environment, and `envkit shell-hook` activates it in this shell.",
}
"""What to type in place of the commands that people know from uv, Poetry, pixi and conda."""
_EXTRA = "An extra is a group: list it in the target's `groups`. `add --group NAME` adds to it."
_FLAGS_OF_OTHER_TOOLS = {
    "--dev": "Pass --group dev.",
    "--no-dev": "`envkit create --no-group dev` leaves that group out.",
    "--optional": "Pass --group NAME, which also names an extra.",
    "--extra": _EXTRA,
    "--all-extras": _EXTRA,
    "--frozen": "Pass --locked.",
    "--upgrade": _UPDATE,
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}


def explain(error: Exception) -> EnvkitError:
    """Turn any exception into an error with a cause and a next step for the user."""
    if isinstance(error, EnvkitError) and error.notes:
        from envkit.cli.render.notes import worded

        return error.reworded(why="\n".join([error.why, *(f"{worded(n)}." for n in error.notes)]))
    if isinstance(error, EnvkitError):
        return error
    if isinstance(error, OSError):
        why = error.strerror or str(error)
        return EnvkitError(f"cannot use {error.filename or 'a file'}", why, disk_hint(why))
    return EnvkitError(
        "envkit failed unexpectedly",
        f"{type(error).__name__}: {error}",
        "Run it again with --verbose, and report the traceback.",
    )


class Envkit(click.Group):
    """The top command. It imports a subcommand's module only when that subcommand is used."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            if context.resilient_parsing:
                return None
            pointer = _IN_OTHER_TOOLS.get(name) or did_you_mean(name, COMMANDS)
            context.fail(f"No such command '{name}'. {pointer}".strip())
        folder, _ = COMMANDS[name]
        module = importlib.import_module(f"envkit.cli.{folder}.{name.replace('-', '_')}")
        gc.freeze()  # the modules stay to the end, so no collection need look through them
        command: click.Command = module.command
        command.name = name
        options.add_common(command)
        return command

    def resolve_command(
        self, context: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(context, args)
        if command and not context.resilient_parsing:
            options.refuse_repeats(command, context, rest)
        return name, command, rest

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in section.items()])

    def shell_complete(self, context: click.Context, typed: str) -> list[Any]:
        """Complete a command's name, without importing every command for its help text."""
        from click.shell_completion import CompletionItem

        found = [CompletionItem(name, help=COMMANDS[name][1]) for name in COMMANDS if name.startswith(typed)]
        return found + click.Command.shell_complete(self, context, typed)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (KeyboardInterrupt, click.Abort):
            raise StoppedError from None
        except Exception as error:
            if options.is_given(options.VERBOSE):
                import traceback

                output.err(traceback.format_exc())
            raise explain(error) from None


@click.group(cls=Envkit, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="envkit", message="%(prog)s %(version)s")
def envkit() -> None:
    """Locked PyTorch environments for mixed hardware, proved by training on the device."""
    progress.listen(output.Terminal())


options.add_common(envkit)


def main() -> None:
    """Run the command line, print its JSON answer if it has one, and exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    streams.guard_streams()
    exit_code, failure = _outcome()
    output.print_answer(exit_code, _wants_json(sys.argv[1:]), failure)
    sys.stdout.flush()
    if not exit_code and (lost := streams.lost_output()):
        why = lost.strerror or ""
        output.show_error(EnvkitError("cannot write to stdout", why, "Send it elsewhere, and run it again."))
        exit_code = 1
    if "rattler" in sys.modules:
        # Rattler's threads may still be at work, and would crash a Python that is shutting down.
        sys.stderr.flush()
        os._exit(exit_code)
    gc.freeze()  # Python would otherwise search all objects for garbage as it shuts down
    sys.exit(exit_code)


def _outcome() -> tuple[int, EnvkitError | None]:
    """Run the command. Return its exit code and the error that ended it, which has been shown."""
    # On Windows click expands *, ~ and $NAME, and would do so in a command that is only passed on.
    # A pattern for --skip-import is not one for files either.
    expand = {"run", "bisect", "compare", "--skip-import"}.isdisjoint(sys.argv)
    try:
        with stoppable():
            code = envkit.main(prog_name="envkit", standalone_mode=False, windows_expand_args=expand)
        return code or 0, None
    except SystemExit as end:
        return int(end.code or 0), None
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        shown = io.StringIO()
        error.show(shown)
        output.err(shown.getvalue().rstrip("\n"))
        if isinstance(error, click.NoSuchOption) and error.option_name in _FLAGS_OF_OTHER_TOOLS:
            output.err(_FLAGS_OF_OTHER_TOOLS[error.option_name])
        hint = f"See `{context.command_path if context else 'envkit'} --help`."
        return error.exit_code, InputError(error.format_message(), hint=hint)
    except (KeyboardInterrupt, click.Abort):
        return _interrupted(StoppedError())
    except StoppedError as error:
        return _interrupted(error)
    except EnvkitError as error:
        output.show_error(error)
        return error.exit_code, error


def _interrupted(error: StoppedError) -> tuple[int, EnvkitError]:
    from envkit import processes

    processes.wait_for_threads()
    output.err(f"Interrupted. {error.hint}")
    return error.exit_code, error


def _wants_json(words: list[str]) -> bool:
    """Return whether --json was typed. It reads the raw words, since a usage error leaves them unparsed."""
    own = words[: words.index("--")] if "--" in words else words
    name = next((word for word in own if not word.startswith("-")), "")
    return "--json" in own and name != "run"
