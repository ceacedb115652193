"""envkit create, once it has something to do. What only one flag needs is imported for that flag."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

from envkit.cli import options, output
from envkit.cli.environments.create import Flags, shown_place
from envkit.cli.render.creating import not_proved, say_not_proved, show_proof
from envkit.cli.render.locks import show_lock
from envkit.commands import create as creating
from envkit.commands.create import Display, InstallOptions, Outcome
from envkit.install.layout import INSTALLED_LOCK
from envkit.lock.model import Options
from envkit.net import leases
from envkit.net.session import Session
from envkit.workspace.freshness import Freshness
from envkit.workspace.project import Project


def run(project: Project, freshness: Freshness, flags: Flags) -> int:
    """Returns the exit code."""
    solve = Options(flags.relax, flags.nightly, flags.exclude_newer)
    target, lockfile = flags.target, flags.lockfile
    if flags.dry_run:
        from envkit.cli.render.plan import show_plan
        from envkit.commands.dry_run import plan_for, plan_of_lockfile

        show_plan(plan_of_lockfile(lockfile) if lockfile else plan_for(project, target, solve), flags.as_json)
        return 0
    session, how = options.session(project, offline=bool(flags.from_pack)), _install_options(flags)
    show = Display(show_lock, partial(show_proof, to_stderr=flags.as_json))
    if flags.from_pack:
        outcome = _from_pack(project, session, flags.from_pack, target, how, show)
    elif lockfile:
        outcome = creating.create(project, session, creating.from_lockfile(lockfile, target), how, show)
    else:
        source = creating.from_manifest(project, target, solve, flags.locked)
        outcome = creating.create(project, session, source, how, show)
        if not outcome.lock.left_out:
            freshness.note({source.target.name: (outcome.prefix / INSTALLED_LOCK).read_bytes()})
    _show_outcome(project, outcome, how, flags.as_json)
    return outcome.exit_code


def sync(project: Project, target: str | None) -> None:
    """A plain `create` for `run --sync`, whose stdout is the command's alone."""
    with redirect_stdout(sys.stderr):
        source = creating.from_manifest(project, target, Options(), must_be_fresh=False)
        creating.create(
            project, options.session(project), source, InstallOptions(), Display(show_lock, show_proof)
        )


def _install_options(flags: Flags) -> InstallOptions:
    how = InstallOptions(
        verify=not flags.no_verify,
        repair=flags.repair,
        prefix=flags.prefix,
        left_out=flags.left_out if flags.left_out or flags.all_groups else None,
        with_local_projects=not flags.no_project,
    )
    if flags.installer != "conda-lock":
        return how
    from envkit.miniforge.conda_lock import install_with_conda_lock

    return replace(how, filler=install_with_conda_lock)


def _from_pack(
    project: Project, session: Session, path: Path, target: str | None, how: InstallOptions, show: Display
) -> Outcome:
    from envkit.pack.reader import read_pack

    with leases.using(session.cache):
        pack = read_pack(session, path)
        packed = creating.given_lock(pack.lock, path, target, save_if_absent=not how.prefix)
        outcome = creating.create(project, session, packed, replace(how, built=pack.built), show)
    if not how.prefix:
        pack.start_project(project)
    return outcome


def _show_outcome(project: Project, outcome: Outcome, how: InstallOptions, as_json: bool) -> None:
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
    place = outcome.prefix if how.prefix else shown_place(project, name, outcome.prefix)
    output.out(f"{name} {state} in {place}{without}")
    if unproved:
        say_not_proved(unproved)
    elif outcome.installed and not how.verify:
        output.err(f"It is not proved, as asked. {check} does that.")
    elif outcome.installed and not how.prefix and not project.home.retired():
        output.err(
            f"Use it with {project.command('run', '-- python train.py')} or {project.command('shell')}."
        )
