"""envkit shell"""

import os
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.environments.run import become
from envkit.install.activation import activated
from envkit.workspace.project import Project
from envkit.workspace.shells import interactive_shell


@click.command()
@options.file
@options.target
@options.common
def command(file: Path | None, target: str | None) -> None:
    """Start your shell in the environment. `exit` leaves it."""
    generation = Project.find(file).installed(target)
    environ = activated(generation.prefix) | {"ENVKIT_TARGET": generation.target}
    words, extra = interactive_shell(generation.prefix, os.environ)
    output.err(f"Entering {generation.target}. Type `exit` to leave.")
    become(words, generation, environ | extra)
