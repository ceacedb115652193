"""The `envkit export` command."""

import sys
from pathlib import Path

import click

from envkit import progress
from envkit.cli import options, output
from envkit.commands.export import export
from envkit.lock.export.formats import FORMATS
from envkit.workspace.project import Project


@click.command()
@options.file
@click.option(
    "--format", "kind", type=click.Choice(list(FORMATS)), required=True, help="The format to write."
)
@options.target_option(
    "targets",
    "The target; conda-lock takes one for each platform. "
    "Default: ENVKIT_TARGET, then the one last installed here, then all.",
)
@click.option(
    "--output",
    "-o",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write here instead of printing. Only an earlier export is replaced.",
)
@options.no_group
def command(
    file: Path | None, kind: str, targets: tuple[str, ...], path: Path | None, left_out: tuple[str, ...]
) -> None:
    """Write a lock in another tool's format, and say what that format cannot carry.

    It never locks. The network is needed only for a portable lock's wheels, and for the licences
    that a cyclonedx bill of materials cannot find in the cache.
    """
    project = Project.find(file)
    result = export(project, options.session(project), targets, kind, path, left_out)
    if path:
        progress.say(f"Wrote {path}")
    else:
        output.out(result.text.removesuffix("\n"))
    if path or not sys.stdout.isatty():  # on a terminal, the export's own comments have just said it
        for loss in result.losses:
            progress.say(f"Not carried: {loss}.")
