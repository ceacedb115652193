"""envkit create: its options, and the quick answer when there is nothing to do."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import click

from envkit.cli import options, output
from envkit.workspace import up_to_date
from envkit.workspace.freshness import Freshness
from envkit.workspace.project import Project

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class Flags(NamedTuple):
    target: str | None
    locked: bool
    no_verify: bool
    dry_run: bool
    repair: bool
    prefix: Path | None
    left_out: tuple[str, ...]
    all_groups: bool
    no_project: bool
    lockfile: Path | None
    from_pack: Path | None
    installer: str
    relax: bool
    nightly: str | None
    exclude_newer: str | None
    file: Path | None
    as_json: bool

    @property
    def shapes_the_solve(self) -> bool:
        return bool(self.relax or self.nightly or self.exclude_newer)

    @property
    def is_plain(self) -> bool:
        """Whether an environment that is up to date leaves nothing to do but say so."""
        selects = self.left_out or self.all_groups or self.no_project
        is_elsewhere = self.prefix or self.lockfile or self.from_pack
        return not any(
            (selects, is_elsewhere, self.dry_run, self.repair, self.as_json, self.shapes_the_solve)
        )


@click.command()
@options.target_option(
    "target",
    "The target. Default: ENVKIT_TARGET, then the one last installed, then the best for this machine.",
)
@click.option("--locked", is_flag=True, help="Refuse a stale or missing lock.")
@click.option("--no-verify", is_flag=True, help="Skip the proof, and the GPU and driver checks.")
@click.option("--dry-run", is_flag=True, help="Only show what would be chosen, and why. Offline.")
@click.option(
    "--repair", is_flag=True, help="Rebuild the environment as its lock has it, checking every file."
)
@click.option(
    "--prefix",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Install straight into a new or empty folder.",
)
@options.no_group
@click.option("--all-groups", is_flag=True, help="Install the groups that were left out before.")
@click.option(
    "--no-project", is_flag=True, help="Leave out local projects such as `-e .`, but not their needs."
)
@click.option("--lockfile", type=_FILE, help="Install this lock, envkit's or conda-lock's.")
@click.option("--from-pack", type=_FILE, help="Install this archive from `envkit pack`, with no network.")
@click.option(
    "--installer",
    type=click.Choice(["envkit", "conda-lock"]),
    default="envkit",
    help="With conda-lock, install through Miniforge's conda.",
)
@options.solving
@options.file
@options.as_json
@options.common
def command(**given: Any) -> None:
    """Lock if needed, install, and prove the environment by training.

    The environment that worked stays in place until the new one has passed. Exits 3 when this machine cannot
    run the target, and 4 when it is installed but its device is absent.
    """
    flags = Flags(**given)
    _refuse_clashes(flags)
    needs_manifest = flags.locked and not (flags.lockfile or flags.from_pack)
    project = Project.find(flags.file) if needs_manifest else Project.nearest_or_new(flags.file)
    freshness, name = Freshness(project), project.named_target(flags.target)
    if flags.is_plain and name and up_to_date.is_known(project, freshness, name, verify=not flags.no_verify):
        project.home.choose(name)
        output.out(f"{name} is up to date in {shown_place(project, name, project.current(name).prefix)}")
        return
    from envkit.cli.environments.full_create import run  # most runs end above

    sys.exit(run(project, freshness, flags))


def _refuse_clashes(flags: Flags) -> None:
    solving = {"--relax, --nightly or --exclude-newer": flags.shapes_the_solve}
    pack = {"--from-pack": flags.from_pack}
    options.refuse_clash({"--lockfile": flags.lockfile, **pack, **solving})
    options.refuse_clash({"--locked": flags.locked, **solving})
    options.refuse_clash({"--no-group": flags.left_out, "--all-groups": flags.all_groups})
    options.refuse_clash({**pack, "--dry-run": flags.dry_run})
    options.refuse_clash({**pack, "--installer conda-lock": flags.installer == "conda-lock"})


def shown_place(project: Project, name: str, prefix: Path) -> Path:
    link = project.home.lasting_path(name)
    return link.relative_to(project.root) if link else prefix
