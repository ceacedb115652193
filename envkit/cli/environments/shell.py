"""The `envkit shell` command."""

import os
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.environments.run import become, current
from envkit.workspace.entering.shells import interactive_shell, shell_variables
from envkit.workspace.project import Project


@click.command()
@options.file
@options.target
def command(file: Path | None, target: str | None) -> None:
    """Start your shell in the environment. `exit` leaves it."""
    generation, environ = current(Project.find(file), target, locked=False)
    words, extra = interactive_shell(generation.prefix, os.environ)
    output.err(f"Entering {generation.target}. Type `exit` to leave.")
    become(words, generation, environ | shell_variables(generation) | extra)
