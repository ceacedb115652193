"""envkit create

Most runs have nothing to do, so whatever does the work is imported when it is needed.
"""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from envkit.cli import options, output
from envkit.install.layout import INSTALLED_LOCK
from envkit.net import leases
from envkit.workspace import up_to_date
from envkit.workspace.freshness import Freshness
from envkit.workspace.project import Project

if TYPE_CHECKING:
    from envkit.commands.create import InstallOptions, Outcome

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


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
def command(
    target: str | None,
    locked: bool,
    no_verify: bool,
    dry_run: bool,
    repair: bool,
    prefix: Path | None,
    left_out: tuple[str, ...],
    all_groups: bool,
    no_project: bool,
    lockfile: Path | None,
    from_pack: Path | None,
    installer: str,
    relax: bool,
    nightly: str | None,
    exclude_newer: str | None,
    file: Path | None,
    as_json: bool,
) -> None:
    """Lock if needed, install, and prove the environment by training.

    The environment that worked stays in place until the new one has passed. Exits 3 when this machine cannot
    run the target, and 4 when it is installed but its device is absent.
    """
    solving = {"--relax, --nightly or --exclude-newer": relax or nightly or exclude_newer}
    for clash in (
        {"--lockfile": lockfile, "--from-pack": from_pack, **solving},
        {"--locked": locked, **solving},
        {"--no-group": left_out, "--all-groups": all_groups},
        {"--from-pack": from_pack, "--dry-run": dry_run},
        {"--from-pack": from_pack, "--installer conda-lock": installer == "conda-lock"},
    ):
        options.refuse_clash(clash)
    needs_manifest = locked and not (lockfile or from_pack)
    project = Project.find(file) if needs_manifest else Project.nearest_or_new(file)
    freshness, name = Freshness(project), project.named_target(target)
    selects = left_out or all_groups or no_project
    is_plain = not any((selects, dry_run, repair, prefix, lockfile, from_pack, as_json, *solving.values()))
    if is_plain and name and up_to_date.is_known(project, freshness, name, verify=not no_verify):
        project.home.choose(name)
        output.out(f"{name} is up to date in {_place(project, name, project.current(name).prefix)}")
        return
    from envkit.cli.render.creating import show_proof
    from envkit.cli.render.locks import show_lock
    from envkit.commands import create as creating
    from envkit.lock.model import Options

    solve = Options(relax, nightly, exclude_newer)
    if dry_run:
        from envkit.cli.render.plan import show_plan
        from envkit.commands.dry_run import plan_for, plan_of_lockfile

        show_plan(plan_of_lockfile(lockfile) if lockfile else plan_for(project, target, solve), as_json)
        return

    session = options.session(project, offline=bool(from_pack))
    groups = left_out if left_out or all_groups else None
    how = creating.InstallOptions(
        not no_verify, repair, prefix, left_out=groups, with_local_projects=not no_project
    )
    show = creating.Display(show_lock, partial(show_proof, to_stderr=as_json))
    if installer == "conda-lock":
        from envkit.miniforge.conda_lock import install_with_conda_lock

        how = replace(how, filler=install_with_conda_lock)
    if from_pack:
        from envkit.pack.reader import read_pack

        with leases.using(session.cache):
            pack = read_pack(session, from_pack)
            packed = creating.given_lock(pack.lock, from_pack, target, save_if_absent=not prefix)
            outcome = creating.create(project, session, packed, replace(how, built=pack.built), show)
        if not prefix:
            pack.start_project(project)
    elif lockfile:
        outcome = creating.create(project, session, creating.from_lockfile(lockfile, target), how, show)
    else:
        source = creating.from_manifest(project, target, solve, locked)
        outcome = creating.create(project, session, source, how, show)
        if not outcome.lock.left_out:
            freshness.note({source.target.name: (outcome.prefix / INSTALLED_LOCK).read_bytes()})
    _show_outcome(project, outcome, how, as_json)
    sys.exit(outcome.exit_code)


def sync(project: Project, target: str | None) -> None:
    """A plain `create` for `run --sync`, whose stdout is the command's alone."""
    from envkit.cli.render.creating import show_proof
    from envkit.cli.render.locks import show_lock
    from envkit.commands import create as creating
    from envkit.lock.model import Options

    with redirect_stdout(sys.stderr):
        source = creating.from_manifest(project, target, Options(), must_be_fresh=False)
        show = creating.Display(show_lock, show_proof)
        creating.create(project, options.session(project), source, creating.InstallOptions(), show)


def _place(project: Project, name: str, prefix: Path) -> Path:
    link = project.home.lasting_path(name)
    return link.relative_to(project.root) if link else prefix


def _show_outcome(project: Project, outcome: "Outcome", how: "InstallOptions", as_json: bool) -> None:
    from envkit.cli.render.creating import not_proved, say_not_proved

    lock, name = outcome.lock, outcome.lock.target.name
    link = None if how.prefix else project.home.lasting_path(name)
    check = f"`envkit verify --python {outcome.prefix}`" if how.prefix else project.command("verify")
    unproved = not_proved(outcome, check)
    if as_json:
        output.out_json(
            {
                "target": name,
                "prefix": str(outcome.prefix),
                "link": link and str(link),
                "lock_digest": lock.digest,
                "torch": lock.torch and lock.torch.version,
                "left_out": lock.left_out,
                "installed": outcome.installed,
                "exit_code": outcome.exit_code,
                "report": outcome.report and outcome.report.to_json(),
            },
            unproved,
        )
        return
    state = "is installed" if outcome.installed else "is up to date"
    without = f", without {', '.join(lock.left_out)}" if lock.left_out else ""
    place = outcome.prefix if how.prefix else _place(project, name, outcome.prefix)
    output.out(f"{name} {state} in {place}{without}")
    if unproved:
        say_not_proved(unproved)
    elif outcome.installed and not how.verify:
        output.err(f"It is not proved, as asked. {check} does that.")
    elif outcome.installed and not how.prefix and not project.home.retired():
        output.err(
            f"Use it with {project.command('run', '-- python train.py')} or {project.command('shell')}."
        )
