"""Remember `State`'s answer and the manifest's tasks for `run` and the shells, which ask on every call."""

from contextlib import suppress
from typing import NamedTuple

from envkit.errors import EnvkitError
from envkit.install.activation import DIGEST_VARIABLE
from envkit.secrets import hide_secrets
from envkit.workspace.generation import Generation
from envkit.workspace.memo import Memo
from envkit.workspace.mismatch import Cause, Mismatch
from envkit.workspace.project import COMPARED_PREFIX, Project

DRIFT_SUFFIX = "+drifted"


class QuickState(NamedTuple):
    mismatch: Mismatch | None
    has_drifted: bool

    def environ(self, generation: Generation) -> dict[str, str]:
        """Return a job's variables. The digest says so if the packages are no longer the locked ones."""
        digest = generation.digest + (DRIFT_SUFFIX if self.has_drifted else "")
        environ = generation.environ() | {DIGEST_VARIABLE: digest}
        if COMPARED_PREFIX in environ:
            environ["PYTHONNOUSERSITE"] = ""  # compare's probe is loaded from the user's site
        return environ


class Tasks(NamedTuple):
    commands: dict[str, str]
    targets: dict[str, str]
    error: EnvkitError | None = None
    """Why the manifest cannot be read. The tasks are then the ones that it last had."""


def quick_state(project: Project, generation: Generation) -> QuickState:
    """Return the remembered answer if it still holds, and otherwise ask `State` and remember that."""
    if project.compared():  # it is meant to differ from the lock
        return QuickState(None, False)
    lock_path = project.lock_path(generation.target)
    memo = Memo(f"state {lock_path}", f"{generation.prefix} {project.path}")
    with suppress(LookupError, TypeError, ValueError):
        known = memo.current()
        stored = known["mismatch"]
        return QuickState(
            Mismatch(Cause(stored[0]), tuple(stored[1])) if stored else None, known["has_drifted"]
        )

    from envkit.workspace.state import State  # importing the readers takes longer than all of `run`

    memo.watch([project.path, lock_path, *generation.package_lists()])
    state = State(Project(project.path, warns=False), generation)
    memo.watch(state.watched_paths())
    answer = QuickState(state.mismatch, bool(state.package_drift))
    if not (state.mismatch and state.mismatch.cause == Cause.BAD_MANIFEST):
        memo.store(answer._asdict())
    return answer


def quick_tasks(project: Project) -> Tasks:
    """Return the manifest's tasks, reading it only if it has changed."""
    if not project.has_manifest:
        return Tasks({}, {})
    memo = Memo(f"tasks {project.path}")
    with suppress(LookupError, TypeError, ValueError):
        known = memo.current()
        return Tasks(dict(known["commands"]), dict(known["targets"]))
    memo.watch([project.path])
    try:
        manifest = Project(project.path, warns=False).manifest
    except EnvkitError as error:
        return Tasks(memo.last().get("commands", {}), {}, error)
    if all(hide_secrets(command) == command for command in manifest.tasks.values()):
        memo.store({"commands": manifest.tasks, "targets": manifest.task_targets})
    return Tasks(manifest.tasks, manifest.task_targets)
