"""Read a checkout, search for a manifest under which its code runs, and keep it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from envkit.commands import create as creating
from envkit.errors import EnvkitError, InputError, NoSolutionError
from envkit.files import remove_tree
from envkit.lock.imported import ANY_PLATFORM, Imported
from envkit.manifest.editing import edits
from envkit.net import leases
from envkit.net.session import Session
from envkit.notes import Note, note
from envkit.resolve.pins import Pins
from envkit.revive.changes import applied
from envkit.revive.check import CHECK
from envkit.revive.reading.dates import days_of
from envkit.revive.reading.declared import Declared, declared_in, listed_packages
from envkit.revive.reading.imports import Imports, imports_in, module_of, top_of
from envkit.revive.search import search
from envkit.revive.trials import Limits, Trial, Trials
from envkit.targets import host
from envkit.targets.target import Target
from envkit.workspace import locks, target_choice
from envkit.workspace.edited import EditedProject
from envkit.workspace.project import Project


class Display(NamedTuple):
    start: Callable[[Declared, Imports, Target], None]
    trial: Callable[[int, Trial], None]
    create: creating.Display
    worded: Callable[[Note], str]
    """For the comments in the manifest."""


@dataclass(frozen=True)
class Revival:
    declared: Declared
    imports: Imports
    best: Trial
    trials: int
    was_cut_short: bool
    manifest: bytes | None
    """None where nothing helped."""
    environment: creating.Outcome | None = None


def revive(
    project: Project,
    session: Session,
    show: Display,
    *,
    target_name: str | None,
    check: Sequence[str],
    limits: Limits,
    dry_run: bool,
) -> Revival:
    declared, imports = declared_in(project.path, session), imports_in(project.root)
    if not declared.source and not imports:
        why = "It has no dependency file, and no Python code that imports a package."
        raise InputError(
            f"there is nothing to revive in {project.root}", why, "Run it in a project's checkout."
        )
    is_new = declared.source != project.path
    start = EditedProject(project, declared.manifest, declared.manifest)
    target = target_choice.remembered_target(start, target_name) or _best_target(start, is_new)
    target_choice.check_platform(target, "run `envkit revive`.")
    show.start(declared, imports, target)

    entries = list(dict.fromkeys([*imports, *start.manifest.imports_also]))
    versions = declared.versions.get(ANY_PLATFORM, {}) | declared.versions.get(target.platform, {})
    imported = Imported("the project's lock", versions) if versions else locks.imported(project, target)
    pins = Pins(None if is_new else project.lock(target.name), imported=imported)
    with leases.using(session.cache):
        trials = Trials(
            session, project.path, declared.manifest, target, pins, entries, check, limits, show.trial
        )
        with trials, _without_litter(project.root):
            days = days_of(project.root, declared.source)
            best, was_cut_short = search(trials, days, listed_packages(project.root))
        if not was_cut_short and not dry_run:
            trials.forget()
        if best.error:
            raise _past_remedy(best.error)
        manifest, environment = None, None
        if best.works or best.plan or (is_new and _runs_in_part(best, entries)):
            changed = applied(declared.manifest, best.plan, project.root, show.worded)
            manifest = _with_proof(changed, trials, best, show)
        if manifest and not dry_run:
            environment = _keep(project, session, declared, manifest, best, show)
    return Revival(declared, imports, best, len(trials.made), was_cut_short, manifest, environment)


def _past_remedy(error: EnvkitError) -> EnvkitError:
    why = f"{error.why}\nNo remedy got past it, and the project is as it was."
    # The solver's advice is to relax, which has been tried.
    is_conflict = isinstance(error, NoSolutionError) and not error.is_final
    hint = "Change or remove what it names, and run it again." if is_conflict else None
    return error.reworded(why=why.strip(), hint=hint)


def _runs_in_part(trial: Trial, imports: Sequence[str]) -> bool:
    """Where there was no manifest, that is a gain though nothing was changed."""
    return CHECK not in trial.failing and bool(set(map(top_of, imports)) - set(map(top_of, trial.failing)))


def _best_target(project: Project, is_new: bool) -> Target:
    if is_new:  # choosing among declared targets reads the manifest on disk
        return project.target(target_choice.plain_target(host.probe()).name)
    return target_choice.best_target(project, host.probe())[0]


def _with_proof(raw: bytes, trials: Trials, best: Trial, show: Display) -> bytes:
    """The proof imports each module that works, and each name that some trial lacked."""
    failing = best.failing
    working = [entry for entry in trials.imports if entry not in failing]
    lacked = {
        failure.package
        for trial in trials.made.values()
        for failure in trial.failures
        if ":" in failure.package and failure.kind != "missing-module"
        if f"'{failure.package.rpartition(':')[2]}'" in failure.error
    }
    modules = {module_of(entry) for entry in working} - {top_of(entry) for entry in failing}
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
    project: Project, session: Session, declared: Declared, manifest: bytes, best: Trial, show: Display
) -> creating.Outcome:
    """The manifest, the lock and the environment change together, and only once the proof has passed."""
    assert best.lock
    with ExitStack() as undo:
        if not project.home.exists():
            undo.callback(remove_tree, project.home.folder)
        if declared.source != project.path:
            with project.path.open("xb") as file:
                undo.callback(project.path.unlink)
                file.write(declared.manifest)
        edited = EditedProject(project, declared.manifest, manifest)
        edited.new_locks = [best.lock]
        with project.exclusive():
            how = creating.InstallOptions()
            outcome = creating.create(edited, session, creating.GivenLock(best.lock), how, show.create)
        undo.pop_all()
    for target in edited.targets():
        locks.warn_if_stale(edited, target)
    return outcome


@contextmanager
def _without_litter(root: Path) -> Iterator[None]:
    """setuptools writes into a project that is only asked for its requirements."""

    def litter() -> set[Path]:
        return {path for pattern in ("*.egg-info", "*/*.egg-info") for path in root.glob(pattern)}

    before = litter()
    try:
        yield
    finally:
        for path in litter() - before:
            remove_tree(path)
