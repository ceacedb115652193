"""envkit shell"""

import os
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.environments.run import become
from envkit.cli.render.lag import report_lag
from envkit.workspace.entering.shells import interactive_shell, shell_environ
from envkit.workspace.lag import standing_of
from envkit.workspace.project import Project


@click.command()
@options.file
@options.target
@options.common
def command(file: Path | None, target: str | None) -> None:
    """Start your shell in the environment. `exit` leaves it."""
    project = Project.find(file)
    generation = project.installed(target)
    report_lag(project, generation, standing_of(project, generation).lag)
    environ = shell_environ(generation)
    words, extra = interactive_shell(generation.prefix, os.environ)
    output.err(f"Entering {generation.target}. Type `exit` to leave.")
    become(words, generation, environ | extra)
