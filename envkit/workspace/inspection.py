"""Look at a target's generations in the background. That takes a `stat` for each file, and locking waits."""

from concurrent.futures import wait

from envkit import parallel
from envkit.workspace.project import Project
from envkit.workspace.spares import Spare, spares_of
from envkit.workspace.state import State


class Inspection:
    """The current generation's state and the spare generations. Start it in a transaction, before locking."""

    def __init__(self, project: Project, target: str) -> None:
        def current() -> State | None:
            state = State.of_target(project, target)
            if state:
                state.drift()  # it remembers the answer
            return state

        def spares() -> list[Spare]:
            wait([self.current])  # two threads that `stat` at once compete for the interpreter's lock
            return list(spares_of(project.home, target))

        work = parallel.Once()
        self.current = work.future("current", current)
        self.spares = work.future("spares", spares)
