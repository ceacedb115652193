"""One line on how an environment is out of date."""

from envkit import progress
from envkit.errors import EnvkitError
from envkit.workspace.generation import Generation
from envkit.workspace.lag import Lag
from envkit.workspace.project import Project

_MOST_DETAILS = 3


def report_lag(project: Project, generation: Generation, lag: Lag | None, refuse: bool = False) -> None:
    if not lag:
        return
    name, manifest = generation.target, project.path.name
    target = "" if name == project.named_target(None) else f"--target {name}"
    create, lock = project.command("create", target), project.shown_lock_path(name)
    difference, hint = {
        "bad-manifest": (f"{manifest} cannot be read", f"Run {create} for the cause."),
        "bad-lock": (f"{lock} cannot be read", f"Run {project.command('lock')}, then {create}."),
        "bad-copy": ("its copy of the lock is damaged", f"Run {create}."),
        "undeclared": (f"{manifest} does not declare it", f"Run {project.command('create')}."),
        "manifest": (f"{manifest} has changed", f"Run {create}."),
        "unlocked": (f"there is no {lock}", f"Run {create}."),
        "lock": (f"{lock} has changed", f"Run {create}."),
        "entry-points": ("a local project's scripts have changed", f"Run {create}."),
    }[lag.cause]
    what = f"{name} {'may be' if lag.cause.startswith('bad-') else 'is'} out of date: {difference}"
    if refuse:
        raise EnvkitError(what, "\n".join(lag.details), hint)
    details = [" ".join(detail.split()) for detail in lag.details[:_MOST_DETAILS]]
    if more := len(lag.details[_MOST_DETAILS:]):
        details.append(f"and {more} more")
    progress.warn(f"{what} ({'; '.join(details)}). {hint}" if details else f"{what}. {hint}")
