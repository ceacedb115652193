"""Define `envkit add`."""

from pathlib import Path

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
def command(
    specs: tuple[str, ...],
    pip: bool,
    conda: bool,
    editable: bool,
    group: str | None,
    target: str | None,
    no_install: bool,
    no_verify: bool,
    relax: bool,
    file: Path | None,
    as_json: bool,
) -> None:
    """Add packages to the manifest, lock every target, and update the installed environment.

    If any of that fails, nothing changes. A SPEC is a line as the manifest takes it, such as tqdm,
    'numpy<2', ffmpeg=7 or 'bitsandbytes # [cuda]'. Without --pip or --conda, envkit says which it chose.
    """
    options.refuse_clash({"--conda": conda, "--pip": pip})
    options.refuse_clash({"--conda": conda, "--editable": editable})
    project = Project.find(file)
    place = editing.place_of(project, group, target)
    lines = [f"-e {spec}" if editable else spec for spec in specs]
    manager = None
    if conda:
        manager = "conda"
    elif pip or editable:
        manager = "pip"
    editing.edit(
        project,
        lambda session, raw, targets: with_added(project, session, raw, lines, manager, place, targets),
        no_install,
        no_verify,
        relax,
        as_json,
    )
