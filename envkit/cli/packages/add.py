"""The `envkit add` command."""

from typing import Any

import click

from envkit.cli import options
from envkit.cli.packages import editing
from envkit.commands.add.lines import with_added
from envkit.workspace.project import Project


@click.command()
@click.argument("specs", nargs=-1, required=True, metavar="SPEC...")
@click.option("--pip", is_flag=True, help="Install the packages with pip.")
@click.option("--conda", is_flag=True, help="Install the packages with conda.")
@click.option("--editable", "-e", is_flag=True, help="Each SPEC is a folder to install in place.")
@editing.shared_options
def command(specs: tuple[str, ...], pip: bool, conda: bool, editable: bool, **shared: Any) -> None:
    """Add packages to the manifest, lock every target, and update the installed environment.

    If any of that fails, nothing changes. A SPEC is a line as the manifest takes it, such as tqdm,
    'numpy<2', ffmpeg=7 or 'bitsandbytes # [cuda]'. Without --pip or --conda, envkit says which it chose.
    """
    options.refuse_with_any("--conda", conda, {"--pip": pip, "--editable": editable})
    flags = editing.Flags(**shared)
    project = Project.find(flags.file)
    place = editing.place_of(project, flags.group, flags.target)
    lines = [f"-e {spec}" if editable else spec for spec in specs]
    manager = None
    if conda:
        manager = "conda"
    elif pip or editable:
        manager = "pip"
    editing.edit(
        project,
        lambda session, raw, targets: with_added(project, session, raw, lines, manager, place, targets),
        flags,
    )
