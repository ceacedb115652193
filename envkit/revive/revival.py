"""Read a checkout, search for a manifest under which its code runs, and keep it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from envkit.commands.create import Created, CreateDisplay, InstallOptions, after_commit, install_and_prove
from envkit.errors import EnvkitError, InputError, NoSolutionError
from envkit.install.scratch import scratch_folder
from envkit.lock.imported import ANY_PLATFORM, Imported
from envkit.manifest.editing import edits
from envkit.net import leases
from envkit.net.session import Session
from envkit.notes import Note, note
from envkit.project_code.project import required_scripts
from envkit.proof.imports import Imports
from envkit.revive.check import CHECK
from envkit.revive.priorities import Priorities
from envkit.revive.project_copy import ProjectCopy
from envkit.revive.reading.dates import days_in_history
from envkit.revive.reading.declared import Declared, declared_in, listed_packages
from envkit.revive.reading.entry_scripts import Role, entry_scripts
from envkit.revive.reading.imports import ProjectImports, imports_in, module_of, top_module_of, unparsed_in
from envkit.revive.reading.instructions import instructions_in
from envkit.revive.running import ScriptResult, script_results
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
    scripts: Sequence[ScriptResult]
    unparsed: Sequence[Path]
    trials: int
    was_cut_short: bool
    manifest: bytes | None
    """None where nothing helped."""
    environment: Created | None = None

    @property
    def is_revived(self) -> bool:
        """Whether the main scripts work, and at least one of the model modules if there are any."""
        models = [each for each in self.scripts if each.role == Role.MODEL]
        return self.best.is_revived and (not models or any(each.status != "fails" for each in models))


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
    told = instructions_in(project.root)
    priorities = Priorities(
        entry_scripts(project.root, told, start.manifest.tasks), imports, start.manifest.imports_also
    )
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
                priorities=priorities,
            )
            with trials:
                days = days_in_history(project.root, declared.source)
                listed = told.packages | listed_packages(project.root, session)
                best, was_cut_short = search(trials, days, listed, told)
                found = list(best.found)
                if best.lock and not best.error:
                    found += trials.examiner.other_scripts(best.lock, best.found)
        if not was_cut_short and not dry_run:
            trials.examiner.forget()
        if best.error:
            raise _unfixable(best.error)
        manifest, environment = None, None
        if best.is_revived or best.plan or (is_new and _partly_runs(best, entries)):
            changed = trials.applied(best.plan, show.worded)
            manifest = _with_skips(changed, start, best, show)
        if manifest and not dry_run:
            environment = _keep(project, session, declared, manifest, best, show)
    scripts, unparsed = script_results(priorities.entries, found), unparsed_in(project.root)
    return Revival(
        declared, imports, best, scripts, unparsed, len(trials.made), was_cut_short, manifest, environment
    )


def _unfixable(error: EnvkitError) -> EnvkitError:
    """Return the error to show when no trial could be locked and installed."""
    why = f"{error.why}\nNo remedy got past it, and the project is as it was."
    # The solver's advice is to relax, which has been tried.
    is_conflict = isinstance(error, NoSolutionError) and not error.is_final
    hint = "Change or remove what it names, and run it again." if is_conflict else None
    return error.reworded(why=why.strip(), hint=hint)


def _partly_runs(trial: Trial, imports: Sequence[str]) -> bool:
    """Return whether some imports work. For a project with no manifest, that is worth keeping."""
    failing = {top_module_of(each.package) for each in trial.found}
    return CHECK not in trial.failing and any(top_module_of(each) not in failing for each in imports)


def _best_target(project: Project, is_new: bool) -> Target:
    """Return the target that `create` would choose on this machine."""
    if is_new:  # choosing among declared targets reads the manifest on disk
        return project.target(target_choice.plain_target(host.probe()).name)
    return target_choice.best_target(project, host.probe())[0]


def _with_skips(raw: bytes, start: Project, best: Trial, show: ReviveDisplay) -> bytes:
    """Return the manifest with what still fails under `imports: skip`, where the proof would refuse it."""
    assert best.lock
    required = required_scripts(Imports.of(start.manifest).entries(best.lock))
    reached = {name for script in required for each in script.imports.values() for name in each.of.entries}
    for failure in best.found:
        name = failure.asked_as
        if failure.version or name in reached:
            why = show.worded(note("still-fails", error=failure.error))
            skipped = failure.name_to_skip if failure.version else module_of(name)
            raw = edits.add_to_setting(raw, ["imports", "skip"], skipped, why)
        raw = edits.remove_from_setting(raw, ["imports", "also"], name)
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
