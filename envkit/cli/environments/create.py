"""The `envkit create` command."""

import shlex
import sys
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from envkit.cli import options, output
from envkit.cli.environments import matrix
from envkit.cli.environments.cure import offering_a_cure
from envkit.cli.render.creating import not_proved, say_not_proved, show_proof
from envkit.cli.render.locks import show_lock
from envkit.cli.render.mismatch import report_mismatch
from envkit.cli.render.plan import show_plan
from envkit.commands import create as creating
from envkit.commands.create import Created, CreateDisplay, InstallOptions
from envkit.commands.dry_run import plan_for, plan_of_lockfile
from envkit.lock.model import Lock, Options
from envkit.miniforge.conda_lock import install_with_conda_lock
from envkit.net import leases
from envkit.pack.reader import read_pack
from envkit.targets.host import host_platform
from envkit.workspace.finding import manifest_in
from envkit.workspace.labels import PYPROJECT
from envkit.workspace.project import Project
from envkit.workspace.state_cache import quick_state

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class Flags(NamedTuple):
    targets: tuple[str, ...]
    every_target: bool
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
    def target(self) -> str | None:
        return self.targets[0] if self.targets else None

    @property
    def has_several_targets(self) -> bool:
        return self.every_target or len(self.targets) > 1

    @property
    def lock_options(self) -> Options:
        return Options(self.relax, self.nightly, self.exclude_newer)

    @property
    def install_options(self) -> InstallOptions:
        return InstallOptions(
            verify=not self.no_verify,
            repair=self.repair,
            prefix=self.prefix,
            filler=install_with_conda_lock if self.installer == "conda-lock" else None,
            left_out=self.left_out if self.left_out or self.all_groups else None,
            with_local_projects=not self.no_project,
        )


@click.command()
@options.target_option(
    "targets",
    "The target; may be repeated. "
    "Default: ENVKIT_TARGET, then the one last installed, then the best for this machine.",
)
@options.every_target
@click.option("--locked", is_flag=True, help="Refuse a stale or missing lock.")
@options.no_verify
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
def command(**given: Any) -> None:
    """Lock if needed, install, and prove the environment by training.

    The environment that worked stays in place until the new one has passed. Exits 3 when this machine cannot
    run the target, and 4 when it is installed but its device is absent.
    """
    flags = Flags(**given)
    _refuse_clashes(flags)
    needs_manifest = (flags.locked or flags.has_several_targets) and not (flags.lockfile or flags.from_pack)
    project = Project.find(flags.file) if needs_manifest else Project.nearest_or_new(flags.file)
    if flags.has_several_targets:
        sys.exit(matrix.on_each(project, flags.targets, partial(_create_one, project, flags), flags.as_json))
    elif flags.dry_run and flags.lockfile:
        show_plan(plan_of_lockfile(flags.lockfile), flags.as_json)
    elif flags.dry_run:
        show_plan(plan_for(project, flags.target, flags.lock_options), flags.as_json)
    else:
        show = CreateDisplay(show_lock, partial(show_proof, to_stderr=flags.as_json))
        if flags.from_pack:
            project, created = _from_pack(project, flags.from_pack, flags, show)
        else:
            created = _create(project, flags, show)
        _show_result(project, created, flags)
        sys.exit(created.exit_code)


def sync(project: Project, target: str | None) -> None:
    """Run a plain `create` for `run --sync`. Its output goes to stderr, since stdout is the command's."""
    with redirect_stdout(sys.stderr):
        source = creating.from_manifest(project, target, Options(), must_be_fresh=False)
        show = CreateDisplay(show_lock, show_proof)
        creating.create(project, options.session(project), source, InstallOptions(), show)


def _create_one(project: Project, flags: Flags, name: str) -> matrix.Outcome:
    """Create one of several targets."""
    show = CreateDisplay(show_lock, partial(show_proof, to_stderr=flags.as_json))
    created = _create(project, flags._replace(targets=(name,)), show)
    unproved = not_proved(created, project.command("verify", f"--target {name}"))
    words = "installed" if created.installed else "up to date"
    if unproved:
        say_not_proved(unproved)
    if unproved or (flags.no_verify and created.installed):
        words += ", not proved"
    error = {"error": output.error_json(unproved)} if unproved else {}
    return matrix.Outcome(
        created.exit_code, words, _as_json(created, project.home.lasting_path(name)) | error
    )


def _refuse_clashes(flags: Flags) -> None:
    options.refuse_clash({"--all": flags.every_target, "--target": flags.targets})
    given_lock = {"--lockfile": flags.lockfile, "--from-pack": flags.from_pack}
    for_one_target = {"--prefix": flags.prefix, **given_lock, "--dry-run": flags.dry_run}
    several = "--all" if flags.every_target else "a second --target"
    options.refuse_with_any(several, flags.has_several_targets, for_one_target)
    solving = {"--relax, --nightly or --exclude-newer": flags.lock_options != Options()}
    options.refuse_clash({**given_lock, **solving})
    options.refuse_clash({"--locked": flags.locked, **solving})
    options.refuse_clash({"--no-group": flags.left_out, "--all-groups": flags.all_groups})
    not_for_packs = {"--dry-run": flags.dry_run, "--installer conda-lock": flags.installer == "conda-lock"}
    options.refuse_with_any("--from-pack", flags.from_pack, not_for_packs)


def _create(project: Project, flags: Flags, show: CreateDisplay) -> Created:
    session = options.session(project)
    source: creating.LockSource
    if flags.lockfile:
        source = creating.from_lockfile(flags.lockfile, flags.target)
    else:
        source = creating.from_manifest(project, flags.target, flags.lock_options, flags.locked)
    may_change_the_lock = not (flags.locked or flags.lockfile)
    with offering_a_cure(session) if may_change_the_lock else nullcontext():
        return creating.create(project, session, source, flags.install_options, show)


def _from_pack(project: Project, path: Path, flags: Flags, show: CreateDisplay) -> tuple[Project, Created]:
    """Install a pack, and return the project that got it. A folder with no manifest gets the pack's."""
    session = options.session(project, offline=True)
    with leases.using(session.cache):
        pack = read_pack(session, path)
        if not flags.file and not _is_of(project, pack.lock):
            project = _project_here(pack.manifest_name)  # the project in a folder above is another one
        source = creating.given_lock(pack.lock, path, flags.target, save_if_absent=not flags.prefix)
        how = replace(flags.install_options, built=pack.built)
        if not flags.prefix and pack.lock.target.platform == host_platform():
            pack.start_project(project)  # first, so that the proof runs the manifest's own checks
        return project, creating.create(project, session, source, how, show)


def _project_here(packed_name: str) -> Project:
    """Return this folder's project. If it has no manifest yet, it will get one in the pack's syntax."""
    path = manifest_in(Path.cwd())
    return Project(Path(PYPROJECT) if packed_name.endswith(".toml") and not path.exists() else path)


def _is_of(project: Project, lock: Lock) -> bool:
    """Return whether the lock was made from the same requirements as the project's own of that target."""
    own = project.lock(lock.target.name)
    return own is not None and own.asked == lock.asked


def _show_result(project: Project, created: Created, flags: Flags) -> None:
    lock, name = created.lock, created.lock.target.name
    link = None if flags.prefix else project.home.lasting_path(name)
    verify = project.command("verify")
    if flags.prefix:
        verify = f"`envkit verify --python {shlex.quote(created.prefix.as_posix())}`"
    unproved = not_proved(created, verify)
    if (flags.from_pack or flags.lockfile) and not flags.prefix:
        report_mismatch(project, name, quick_state(project, project.current(name)).mismatch)
    if flags.as_json:
        output.out_json(_as_json(created, link), unproved)
        return
    state = "is installed" if created.installed else "is up to date"
    place = link.relative_to(project.root) if link else created.prefix
    without = f", without {', '.join(lock.left_out)}" if lock.left_out else ""
    output.out(f"{name} {state} in {place}{without}")
    if unproved:
        say_not_proved(unproved)
    elif created.installed and flags.no_verify:
        output.err(f"It is not proved, as asked. {verify} does that.")
    elif created.installed and not flags.prefix and not project.home.retired():
        run = project.command("run", "-- python train.py")
        output.err(f"Use it with {run} or {project.command('shell')}.")


def _as_json(created: Created, link: Path | None) -> dict[str, object]:
    lock = created.lock
    return {
        "target": lock.target.name,
        "prefix": str(created.prefix),
        "link": link and str(link),
        "lock_digest": lock.digest,
        "torch": lock.torch and lock.torch.version,
        "left_out": lock.left_out,
        "installed": created.installed,
        "exit_code": created.exit_code,
        "report": created.report and created.report.to_json(),
    }
