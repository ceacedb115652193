"""Define `envkit remove`."""

from pathlib import Path

import click

from envkit.cli.packages import editing
from envkit.commands.add.lines import with_removed
from envkit.workspace.project import Project


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@editing.shared_options
def command(
    names: tuple[str, ...],
    group: str | None,
    target: str | None,
    no_install: bool,
    no_verify: bool,
    relax: bool,
    file: Path | None,
    as_json: bool,
) -> None:
    """Remove packages from the manifest, lock every target, and update the installed environment.

    If any of that fails, nothing changes. Without --group or --target, they are removed from every list.
    """
    project = Project.find(file)
    place = editing.place_of(project, group, target)
    editing.edit(
        project,
        lambda _, raw, __: with_removed(project, raw, names, place),
        no_install,
        no_verify,
        relax,
        as_json,
    )
