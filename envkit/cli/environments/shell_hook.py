"""The `envkit shell-hook` command."""

import os
from pathlib import Path

import click

from envkit.cli import options
from envkit.cli.environments.run import current, locked_option
from envkit.workspace.entering import in_use
from envkit.workspace.entering.hooks import DIALECTS, calling_shell, hook
from envkit.workspace.entering.shells import shell_variables
from envkit.workspace.project import Project


@click.command()
@click.option("--shell", type=click.Choice(list(DIALECTS)), help="Default: the shell that runs envkit.")
@locked_option
@options.file
@options.target
def command(shell: str | None, locked: bool, file: Path | None, target: str | None) -> None:
    """Print the code that activates the environment in this shell or a batch script.

    \b
    bash, zsh, fish:  eval "$(envkit shell-hook)"
    PowerShell:       envkit shell-hook | Invoke-Expression
    """
    dialect = DIALECTS[shell or calling_shell()]
    code = dialect.failing  # `eval` of nothing would succeed, and the script go on in another Python
    try:
        generation, environ = current(Project.find(file), target, locked)
        leaving = generation.entered_sibling()
        in_use.mark_shell(generation.prefix, leaving.prefix if leaving else None)
        code = hook(dialect, os.environ, environ | shell_variables(generation))
    finally:
        click.echo(os.fsencode(code))  # not `output.out`, which would redact the variables' secrets
