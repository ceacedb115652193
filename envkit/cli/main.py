"""The `envkit` command: finds the subcommand, and turns failures into messages and exit codes."""

import importlib
import io
import os
import sys
from typing import Any

import click

from envkit import __version__, progress
from envkit.cli import options, output
from envkit.errors import EnvkitError, did_you_mean, disk_hint

# The folder and the summary of each. It is `command` in envkit.cli.<folder>.<name>, imported only to run.
COMMANDS = {
    "init": ("packages", "Write a starter environment.yml."),
    "targets": ("packages", "List the targets, marking those that this machine can run."),
    "lock": ("packages", "Write a lock file for each target."),
    "create": ("environments", "Lock if needed, install, and prove the environment by training."),
    "verify": ("checks", "Prove an environment by training in it."),
    "run": ("environments", "Run a command in the environment."),
    "shell": ("environments", "Start a shell in the environment."),
    "status": ("environments", "Show each target's lock, environment, last proof and drift."),
    "diff": ("packages", "Show what changed between two locks."),
    "outdated": ("packages", "Show what is newer than the locks."),
    "doctor": ("checks", "Diagnose this machine and any environment."),
    "rollback": ("environments", "Go back to the previous environment and its lock."),
    "clean": ("environments", "Free old environments and unused cache."),
    "pack": ("sharing", "Write one archive that installs with no network."),
    "bisect": ("checks", "Find the first nightly that fails."),
    "bench": ("checks", "Measure how fast an environment trains."),
    "export": ("sharing", "Write a lock in another tool's format."),
    "ci": ("sharing", "Set up continuous integration."),
    "miniforge": ("sharing", "Choose, download or install Miniforge."),
}
INTERRUPTED = 130


def explain(error: Exception) -> EnvkitError:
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
    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            if context.resilient_parsing:
                return None
            context.fail(f"No such command '{name}'. {did_you_mean(name, COMMANDS)}".strip())
        folder, _ = COMMANDS[name]
        command: click.Command = importlib.import_module(f"envkit.cli.{folder}.{name}").command
        command.name = name
        return command

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def shell_complete(self, context: click.Context, typed: str) -> list[Any]:
        """As click does it, but without importing every command for its help."""
        from click.shell_completion import CompletionItem

        found = [CompletionItem(name, help=COMMANDS[name][1]) for name in COMMANDS if name.startswith(typed)]
        return found + click.Command.shell_complete(self, context, typed)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            output.err("Interrupted. Run the command again to carry on.")
            sys.exit(INTERRUPTED)
        except Exception as error:
            if options.is_given(options.VERBOSE):
                import traceback

                output.err(traceback.format_exc())
            failure = explain(error)
            output.show_error(failure)
            sys.exit(failure.exit_code)


@click.group(cls=Envkit, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="envkit", message="%(prog)s %(version)s")
@options.common
def envkit() -> None:
    """Locked PyTorch environments for mixed hardware, proved by training on the device."""
    progress.listen(output.Terminal())


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Into a pipe or a file, Windows would write a code page that lacks most characters.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        # On Windows click expands *, ~ and $NAME, and would do so in a command that is only passed on.
        envkit(prog_name="envkit", windows_expand_args={"run", "bisect"}.isdisjoint(sys.argv))
    except SystemExit as end:
        if "rattler" not in sys.modules or not isinstance(end.code, int):
            raise
        # Rattler's threads may still be at work, and would crash a Python that is shutting down.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(end.code)
