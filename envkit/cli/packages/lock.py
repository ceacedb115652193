"""The `envkit lock` command."""

import sys
from pathlib import Path

import click

from envkit.cli import options
from envkit.cli.render.locks import show_check
from envkit.errors import InputError
from envkit.lock.model import Options
from envkit.net import leases
from envkit.workspace import locks
from envkit.workspace.project import Project


@click.command()
@options.targets
@click.option("--check", is_flag=True, help="Only say whether each lock fits the manifest. Offline.")
@click.option(
    "--update",
    metavar="[NAME]",
    multiple=True,
    is_flag=False,
    flag_value="*",
    help="Move this package and what it forces; may be repeated. With no name, move everything.",
)
@click.option(
    "--repair", is_flag=True, help="Replace a damaged lock, keeping the installed environment's pins."
)
@options.solving
@options.file
@options.as_json
def command(
    targets: tuple[str, ...],
    check: bool,
    update: tuple[str, ...],
    repair: bool,
    relax: bool,
    nightly: str | None,
    exclude_newer: str | None,
    file: Path | None,
    as_json: bool,
) -> None:
    """Write lockfiles/TARGET.conda-lock.yml for each target, keeping every pin that still fits."""
    if check and (repair or update or relax or nightly or exclude_newer):
        raise InputError(
            "--check changes nothing, so it takes no option that would", hint="Pass --check alone."
        )
    project = Project.find(file)
    chosen = locks.chosen_targets(project, targets)
    if check:
        states = [locks.check(project, target) for target in chosen]
        sys.exit(show_check(project, states, as_json))
    # Not at the top: the solvers take longer to load than --check takes to run.
    from envkit.cli.render.locking import show_locking
    from envkit.commands.lock import lock_targets

    if nightly and not targets:
        chosen = [target for target in chosen if target.channel == "nightly"]
        if not chosen:
            raise InputError("--nightly needs a nightly target", hint="Name one, as --target m1-nightly.")
    given = Options(relax, nightly, exclude_newer)
    session = options.session(project)
    with leases.using(session.cache), project.exclusive():
        outcomes = lock_targets(project, session, chosen, given, frozenset(update), repair)
        sys.exit(show_locking(project, outcomes, len(chosen) == 1, as_json))
