"""The `envkit remove` command."""

from typing import Any

import click

from envkit.cli.packages import editing
from envkit.commands.add.lines import with_removed
from envkit.workspace.project import Project


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@editing.shared_options
def command(names: tuple[str, ...], **shared: Any) -> None:
    """Remove packages from the manifest, lock every target, and update the installed environment.

    If any of that fails, nothing changes. Without --group or --target, they are removed from every list.
    """
    flags = editing.Flags(**shared)
    project = Project.find(flags.file)
    place = editing.place_of(project, flags.group, flags.target)
    editing.edit(project, lambda session, raw, targets: with_removed(project, raw, names, place), flags)
