"""A new manifest, new locks and a new generation, which are committed together or not at all."""

import shutil
import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from envkit.errors import EnvkitError
from envkit.files import replacing, staged, write_atomically
from envkit.lock.model import Lock
from envkit.lock.writer import render
from envkit.net import leases
from envkit.net.session import Session
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project

T = TypeVar("T")


class _ManifestEdit(NamedTuple):
    before: bytes | None
    after: bytes


class Transaction:
    """Collects changes to a project. The user sees none of them until `commit`."""

    def __init__(self, project: Project, undo: ExitStack) -> None:
        self.project = project
        """The project with its manifest as it will be after the commit."""
        self.locks: list[Lock] = []
        """The locks to save."""
        self.generation: Generation | None = None
        """The generation to make current."""
        self._edit: _ManifestEdit | None = None
        self._undo = undo

    def edit_manifest(self, before: bytes | None, after: bytes) -> None:
        """Replace the manifest. `before` is the content that the edit began from, or None for no file."""
        self._edit = _ManifestEdit(before, after)
        self.project = Project(self.project.path, unsaved=after)

    def enter(self, context: AbstractContextManager[T]) -> T:
        """Enter a context that undoes its work on an error, and leave it when the transaction ends."""
        return self._undo.enter_context(context)

    def commit(self) -> None:
        """Write all files under temporary names and then rename them, so a full disk changes nothing."""
        path, edit = self.project.path, self._edit
        if edit and _content_of(path) != edit.before:
            why = "Your edit is kept, and envkit's is not made."
            raise EnvkitError(f"{path.name} was edited meanwhile", why, "Run the command again.")
        with _signals_ignored(), ExitStack() as renames:
            if edit and edit.after != edit.before:
                temporary = renames.enter_context(replacing(path.resolve()))
                write_atomically(temporary, edit.after)
                if edit.before is not None:
                    shutil.copymode(path, temporary)
            for lock in self.locks:
                renames.enter_context(staged(self.project.lock_path(lock.target.name), render(lock)))
            if self.generation:
                self.project.home.switch(self.generation)


@contextmanager
def transaction(project: Project, session: Session, *, only_reads: bool = False) -> Iterator[Transaction]:
    """Begin a transaction, waiting for any other envkit that is changing the project or cleaning the cache.

    One that `only_reads` the project does not lock it, and so works in a read-only folder.
    """
    with ExitStack() as held:
        held.enter_context(leases.using(session.cache))
        if not only_reads:
            held.enter_context(project.exclusive())
        # Another envkit may have edited the manifest while this one waited.
        yield Transaction(project.read_again(), held)


def _content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


@contextmanager
def _signals_ignored() -> Iterator[None]:
    """Drop a signal that comes during the commit: the work is done, and half a commit would be worse."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
