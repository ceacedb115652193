"""Read a checkout, search for a manifest under which its code runs, and keep it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from envkit.commands.create import Created, CreateDisplay, InstallOptions, after_commit, install_and_prove
from envkit.errors import EnvkitError, InputError, NoSolutionError
from envkit.install.scratch import scratch_folder
from envkit.lock.imported import ANY_PLATFORM, Imported
from envkit.manifest.editing import edits
from envkit.net import leases
from envkit.net.session import Session
from envkit.notes import Note, note
from envkit.revive.changes import applied
from envkit.revive.check import CHECK
from envkit.revive.project_copy import ProjectCopy
from envkit.revive.reading.dates import days_in_history
from envkit.revive.reading.declared import Declared, declared_in, listed_packages
from envkit.revive.reading.imports import ProjectImports, imports_in, module_of, top_module_of
from envkit.revive.search import search
from envkit.revive.trials import Limits, Trial, Trials
from envkit.targets import host
from envkit.targets.target import Target
from envkit.workspace import locks, target_choice
from envkit.workspace.project import Project
from envkit.workspace.transaction import transaction


class ReviveDisplay(NamedTuple):
    start: Callable[[Declared, ProjectImports, Target], None]
    trial: Callable[[int, Trial], None]
    create: CreateDisplay
    worded: Callable[[Note], str]
    """Turns the reason for a change into its comment in the manifest."""


@dataclass(frozen=True)
class Revival:
    declared: Declared
    imports: ProjectImports
    best: Trial
    trials: int
    was_cut_short: bool
    manifest: bytes | None
    """None where nothing helped."""
    environment: Created | None = None


def revive(
    project: Project,
    session: Session,
    show: ReviveDisplay,
    *,
    target_name: str | None,
    check: Sequence[str],
    limits: Limits,
    dry_run: bool,
) -> Revival:
    """Search for the best manifest, and unless `dry_run`, save it with its lock and a proved environment."""
    declared, imports = declared_in(project.path, session), imports_in(project.root)
    if not declared.source and not imports:
        why = "It has no dependency file, and no Python code that imports a package."
        raise InputError(
            f"there is nothing to revive in {project.root}", why, "Run it in a project's checkout."
        )
    is_new = declared.source != project.path
    start = Project(project.path, unsaved=declared.manifest)
    target = target_choice.remembered_target(start, target_name) or _best_target(start, is_new)
    target_choice.check_platform(target, "run `envkit revive`.")
    show.start(declared, imports, target)

    entries = list(dict.fromkeys([*imports, *start.manifest.imports_also]))
    pins = locks.pins_for(start, target, None if is_new else start.lock(target.name))
    if versions := declared.versions.get(ANY_PLATFORM, {}) | declared.versions.get(target.platform, {}):
        pins = replace(pins, imported=Imported("the project's lock", versions))
    with leases.using(session.cache):
        with scratch_folder(session) as scratch:
            trials = Trials(
                session=session,
                path=project.path,
                manifest=declared.manifest,
                copy=ProjectCopy(project.root, scratch),
                target=target,
                may_fall_back=locks.may_fall_back(start, target),
                pins=pins,
                imports=entries,
                check=check,
                limits=limits,
                show=show.trial,
            )
            with trials:
                days = days_in_history(project.root, declared.source)
                best, was_cut_short = search(trials, days, listed_packages(project.root))
        if not was_cut_short and not dry_run:
            trials.forget()
        if best.error:
            raise _unfixable(best.error)
        manifest, environment = None, None
        if best.works or best.plan or (is_new and _partly_runs(best, entries)):
            changed = applied(declared.manifest, best.plan, project.root, trials.target, show.worded)
            manifest = _with_import_checks(changed, trials, best, show)
        if manifest and not dry_run:
            environment = _keep(project, session, declared, manifest, best, show)
    return Revival(declared, imports, best, len(trials.made), was_cut_short, manifest, environment)


def _unfixable(error: EnvkitError) -> EnvkitError:
    """Return the error to show when no trial could be locked and installed."""
    why = f"{error.why}\nNo remedy got past it, and the project is as it was."
    # The solver's advice is to relax, which has been tried.
    is_conflict = isinstance(error, NoSolutionError) and not error.is_final
    hint = "Change or remove what it names, and run it again." if is_conflict else None
    return error.reworded(why=why.strip(), hint=hint)


def _partly_runs(trial: Trial, imports: Sequence[str]) -> bool:
    """Return whether some imports work. For a project with no manifest, that is worth keeping."""
    return CHECK not in trial.failing and bool(
        set(map(top_module_of, imports)) - set(map(top_module_of, trial.failing))
    )


def _best_target(project: Project, is_new: bool) -> Target:
    """Return the target that `create` would choose on this machine."""
    if is_new:  # choosing among declared targets reads the manifest on disk
        return project.target(target_choice.plain_target(host.probe()).name)
    return target_choice.best_target(project, host.probe())[0]


def _with_import_checks(raw: bytes, trials: Trials, best: Trial, show: ReviveDisplay) -> bytes:
    """Return the manifest with an `imports:` setting that makes the proof hold what was gained.

    The proof imports each module that works and each name that some trial lacked, and skips what still fails.
    """
    failing = best.failing
    working = [entry for entry in trials.imports if entry not in failing]
    lacked = {
        failure.package
        for trial in trials.made.values()
        for failure in trial.failures
        if ":" in failure.package and failure.kind != "missing-module"
        if f"'{failure.package.rpartition(':')[2]}'" in failure.error
    }
    modules = {module_of(entry) for entry in working} - {top_module_of(entry) for entry in failing}
    innermost = {module for module in modules if not any(other.startswith(f"{module}.") for other in modules)}
    for entry in sorted(innermost | lacked.intersection(working)):
        raw = edits.add_to_setting(raw, ["imports", "also"], entry)
    for failure in best.failures:
        if failure.package != CHECK and (failure.version or failure.package not in trials.imports):
            why = show.worded(note("still-fails", error=failure.error))
            raw = edits.add_to_setting(raw, ["imports", "skip"], failure.package, why)
        raw = edits.remove_from_setting(raw, ["imports", "also"], failure.package)
    for script in best.unused_scripts:
        why = show.worded(note("script-fails", script.package, error=script.error))
        raw = edits.add_to_setting(raw, ["imports", "skip"], script.what, why)
    return raw


def _keep(
    project: Project, session: Session, declared: Declared, manifest: bytes, best: Trial, show: ReviveDisplay
) -> Created:
    """Commit the manifest, the lock and the environment together, once the proof has passed."""
    assert best.lock
    on_disk = declared.manifest if declared.source == project.path else None
    with transaction(Project(project.path, unsaved=manifest), session) as change:
        change.edit_manifest(on_disk, manifest)
        change.locks.append(best.lock)
        created = install_and_prove(change, session, best.lock, InstallOptions(), show.create)
        change.commit()
    after_commit(change.project, best.lock.target.name)
    for target in change.project.targets():
        locks.warn_if_stale(change.project, target)
    return created
