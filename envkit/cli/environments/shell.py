"""The `envkit shell` command."""

import os
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.environments.run import become
from envkit.cli.render.mismatch import report_mismatch
from envkit.workspace.entering.shells import interactive_shell, shell_variables
from envkit.workspace.project import Project
from envkit.workspace.state_cache import quick_state


@click.command()
@options.file
@options.target
@options.common
def command(file: Path | None, target: str | None) -> None:
    """Start your shell in the environment. `exit` leaves it."""
    project = Project.find(file)
    generation = project.installed(target)
    state = quick_state(project, generation)
    report_mismatch(project, generation.target, state.mismatch)
    environ = state.environ(generation) | shell_variables(generation)
    words, extra = interactive_shell(generation.prefix, os.environ)
    output.err(f"Entering {generation.target}. Type `exit` to leave.")
    become(words, generation, environ | extra)
