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
from envkit.manifest.source import LocalSource
from envkit.net import leases
from envkit.net.session import Session
from envkit.workspace.generation import Generation
from envkit.workspace.labels import PYPROJECT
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
        self._written_early: bytes | None = None
        self._undo = undo

    def edit_manifest(self, before: bytes | None, after: bytes) -> None:
        """Replace the manifest. `before` is the content that the edit began from, or None for no file."""
        self._edit = _ManifestEdit(before, after)
        self.project = Project(self.project.path, unsaved=after)
        if before is not None and self._is_read_by_a_build():
            if self._written_early is None:
                self._undo.callback(self._take_back, before)
            self._refuse_if_edited(before)
            self._written_early = after
            _replace_content(self.project.path, after)

    def _is_read_by_a_build(self) -> bool:
        """Return whether the manifest is the pyproject.toml of a project that it installs.

        That build must see the edit, so the file is written at once, and put back if there is no commit.
        """
        if self.project.path.name != PYPROJECT:
            return False
        return any(
            line.source == LocalSource(".") for part in self.project.manifest.parts for line in part.pip
        )

    def _take_back(self, before: bytes) -> None:
        if self._written_early is not None and _content_of(self.project.path) == self._written_early:
            with _signals_ignored():
                _replace_content(self.project.path, before)

    def _refuse_if_edited(self, before: bytes | None) -> None:
        path = self.project.path
        if _content_of(path) != (self._written_early or before):
            why = "Your edit is kept" + ("." if self._written_early else ", and envkit's is not made.")
            raise EnvkitError(f"{path.name} was edited meanwhile", why, "Run the command again.")

    def enter(self, context: AbstractContextManager[T]) -> T:
        """Enter a context that undoes its work on an error, and leave it when the transaction ends."""
        return self._undo.enter_context(context)

    def commit(self) -> None:
        """Write all files under temporary names and then rename them, so a full disk changes nothing."""
        path, edit = self.project.path, self._edit
        if edit:
            self._refuse_if_edited(edit.before)
        with _signals_ignored(), ExitStack() as renames:
            if edit and edit.after != (self._written_early or edit.before):
                temporary = renames.enter_context(replacing(path.resolve()))
                write_atomically(temporary, edit.after)
                if edit.before is not None:
                    shutil.copymode(path, temporary)
            for lock in self.locks:
                renames.enter_context(staged(self.project.lock_path(lock.target.name), render(lock)))
            if self.generation:
                self.project.home.switch(self.generation)
            renames.close()
            self._written_early = None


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


def _replace_content(path: Path, content: bytes) -> None:
    """Give an existing file other content, and keep its mode and any link that leads to it."""
    with replacing(path.resolve()) as temporary:
        write_atomically(temporary, content)
        shutil.copymode(path, temporary)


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
