"""The `envkit miniforge` commands."""

import shlex
import sys
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.errors import InputError
from envkit.files import sha256_of, write_atomically
from envkit.miniforge import install as miniforge
from envkit.miniforge.choice import InstallerChoice, check_it_runs_here, choose
from envkit.net.session import Session
from envkit.workspace.project import Project

FORMAT = 1


_installer_options = options.together(
    options.file,
    options.target_option("target", "The target. Default: ENVKIT_TARGET, then this machine."),
    click.option(
        "--version",
        metavar="TAG",
        envvar="ENVKIT_MINIFORGE_VERSION",
        help="A release, such as 26.3.2-3. Default: the lock's, else the newest known one that fits.",
    ),
    options.as_json,
)


@click.group()
def command() -> None:
    """Choose, download or install Miniforge."""


@command.command()
@_installer_options
def url(file: Path | None, target: str | None, version: str | None, as_json: bool) -> None:
    """Print the installer's URL, with no network."""
    session = options.session(None)
    choice = choose(Project.nearest_or_new(file), target, version)
    if as_json:
        output.out_json(_as_json(session, choice))
    else:
        output.err(f"Miniforge {choice.installer.version}: {choice.reason}.")
        output.out(session.mirrors.served(choice.installer.url))


@command.command()
@_installer_options
@click.option(
    "--output",
    "-o",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Copy the installer into this folder. Default: leave it in the cache.",
)
def download(
    file: Path | None, target: str | None, version: str | None, as_json: bool, folder: Path | None
) -> None:
    """Download the installer, check its sha256, and print its path."""
    session = options.session(None)
    choice = choose(Project.nearest_or_new(file), target, version)
    stored = miniforge.download(session, choice.installer)
    path = stored
    if folder:
        path = folder.absolute() / stored.name
        _copy_installer(stored, path)
    if as_json:
        output.out_json(_as_json(session, choice) | {"sha256": stored.parent.name, "path": str(path)})
    else:
        output.out(str(path))


@command.command()
@_installer_options
@click.option(
    "--prefix",
    type=click.Path(path_type=Path),
    default="~/miniforge3",
    show_default=True,
    help="A new or empty folder, or a Miniforge to reuse.",
)
def install(file: Path | None, target: str | None, version: str | None, as_json: bool, prefix: Path) -> None:
    """Install Miniforge unattended, leaving shell profiles alone."""
    choice = choose(Project.nearest_or_new(file), target, version)
    check_it_runs_here(choice)
    found = miniforge.install(options.session(None), choice.installer, prefix, any_version=version is None)
    conda = miniforge.conda_in(found.prefix)
    if as_json:
        output.out_json(
            {
                "format": FORMAT,
                "prefix": str(found.prefix),
                "conda": str(conda),
                "conda_version": found.conda_version,
                "reused": found.reused,
            }
        )
        return
    done = "Reusing the Miniforge" if found.reused else f"Installed Miniforge {choice.installer.version}"
    output.out(f"{done} in {found.prefix}, with conda {found.conda_version}.")
    activate = conda.with_name("activate")
    line = f"{activate}.bat" if sys.platform == "win32" else f". {shlex.quote(str(activate))}"
    output.out(f"No shell profile was changed. To use it in this shell: {line}")


def _copy_installer(stored: Path, path: Path) -> None:
    """Copy the installer out of the cache. A different file of the same name is never replaced."""
    if not path.exists():
        write_atomically(path, stored.read_bytes())
    elif not path.is_file() or sha256_of(path) != sha256_of(stored):
        why = "It is not this installer."
        raise InputError(f"will not replace {path}", why, "Delete it, or give --output another folder.")


def _as_json(session: Session, choice: InstallerChoice) -> dict[str, object]:
    return {
        "format": FORMAT,
        "platform": choice.target.platform,
        "version": choice.installer.version,
        "url": session.mirrors.served(choice.installer.url),
        "sha256": choice.installer.sha256,
        "reason": choice.reason,
    }
