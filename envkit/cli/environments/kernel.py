"""The `envkit kernel` command."""

from pathlib import Path

import click

from envkit.cli import options, output
from envkit.workspace.entering import kernels
from envkit.workspace.project import Project


@click.command()
@click.option("--name", help="Jupyter's name for it. Default: one made from the project's folder.")
@click.option("--remove", is_flag=True, help="Remove the kernel instead.")
@options.file
@options.target_option("target", "Keep to this target. Default: whichever `run` uses when the kernel starts.")
@options.as_json
def command(name: str | None, remove: bool, file: Path | None, target: str | None, as_json: bool) -> None:
    """Register a Jupyter kernel that always starts in the project's current environment."""
    project = Project.find(file)
    folder = kernels.folder_for(project, target, name)
    if remove:
        kernels.remove(folder)
        said = f"Removed the kernel {folder.name}"
    else:
        title = kernels.register(project, target, folder)
        said = f'Registered the kernel {folder.name}. In Jupyter or your editor, choose "{title}".'
    if as_json:
        output.out_json({"name": folder.name, "path": str(folder), "removed": remove})
    else:
        output.out(said)
