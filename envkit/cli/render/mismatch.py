"""Say in one line how an environment is out of date, and what brings it up to date."""

from envkit import progress
from envkit.errors import EnvkitError
from envkit.workspace.mismatch import Cause, Mismatch
from envkit.workspace.project import Project

_MOST_DETAILS = 3
_UNKNOWN = (Cause.BAD_MANIFEST, Cause.BAD_LOCK, Cause.BAD_INSTALLED_LOCK)


def report_mismatch(project: Project, name: str, mismatch: Mismatch | None, refuse: bool = False) -> None:
    """Warn of the target's mismatch, if it has one. With `refuse`, raise it as an error."""
    if not mismatch:
        return
    verb = "may be" if mismatch.cause in _UNKNOWN else "is"
    what = f"{name} {verb} out of date: {cause_in_words(project, name, mismatch.cause)}"
    hint = _next_step(project, name, mismatch.cause)
    if refuse:
        raise EnvkitError(what, "\n".join(mismatch.details), hint)
    progress.warn(f"{what}{details_in_brackets(mismatch)}. {hint}")


def cause_in_words(project: Project, name: str, cause: Cause) -> str:
    manifest, lock = project.path.name, project.shown_lock_path(name)
    return {
        Cause.MOVED: "the project has moved",
        Cause.BAD_MANIFEST: f"{manifest} cannot be read",
        Cause.BAD_LOCK: f"{lock} cannot be read",
        Cause.BAD_INSTALLED_LOCK: "its copy of the lock is damaged",
        Cause.UNDECLARED: f"{manifest} does not declare it",
        Cause.MANIFEST_CHANGED: f"{manifest} has changed",
        Cause.LOCAL_CHANGED: "a local project has changed since it was locked",
        Cause.NOT_LOCKED: f"there is no {lock}",
        Cause.LOCK_CHANGED: f"{lock} has changed",
        Cause.SCRIPTS_CHANGED: "a local project's scripts have changed",
        Cause.SOURCE_CHANGED: "a local package has changed since it was installed",
        Cause.DRIFT: "it has drifted from its lock",
    }[cause]


def details_in_brackets(mismatch: Mismatch) -> str:
    """Return the first few details, to follow the cause on its line."""
    details = [" ".join(detail.split()) for detail in mismatch.details[:_MOST_DETAILS]]
    if len(mismatch.details) > _MOST_DETAILS:
        details.append(f"and {len(mismatch.details) - _MOST_DETAILS} more")
    return f" ({'; '.join(details)})" if details else ""


def _next_step(project: Project, name: str, cause: Cause) -> str:
    target = "" if name == project.named_target(None) else f"--target {name}"
    create = project.command("create", target)
    match cause:
        case Cause.BAD_MANIFEST:
            return f"Run {create} for the cause."
        case Cause.BAD_LOCK:
            return f"Run {project.command('lock')}, then {create}."
        case Cause.UNDECLARED:
            return f"Run {project.command('create')}."
        case Cause.DRIFT:
            repair = project.command("create --repair", target)
            return f"Keep a package with {project.command('add', 'NAME')}, or undo it all with {repair}."
    return f"Run {create}."
