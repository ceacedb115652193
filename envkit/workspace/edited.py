"""A project as it will be once a new manifest and its locks are saved, which happens whole or not at all."""

import re
import shutil
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from difflib import SequenceMatcher
from functools import cached_property

from envkit.errors import EnvkitError
from envkit.files import replacing, write_atomically
from envkit.lock.model import Lock
from envkit.manifest.editing.source import Source
from envkit.manifest.model import Manifest
from envkit.manifest.reader import read_manifest
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project


class EditedProject(Project):
    """Hold the original's `exclusive` for as long as this is in use."""

    def __init__(self, original: Project, before: bytes, after: bytes) -> None:
        super().__init__(original.path)
        self._before, self._after = before, after
        self.new_locks: list[Lock] = []
        self._is_saved = False

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.path, self._after)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        yield

    def as_saved(self, message: str) -> str:
        """With its line numbers as they are in the file that the user can see."""
        before, after = (Source.of(raw).text.splitlines() for raw in (self._before, self._after))
        blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
        numbers = {new + step: old + step for old, new, size in blocks for step in range(1, size + 1)}

        def place(found: re.Match[str]) -> str:
            return (
                f"{self.path.name}:{numbers[int(found[1])]}" if int(found[1]) in numbers else "the new line"
            )

        return re.sub(rf"{re.escape(self.path.name)}:(\d+)", place, message)

    def switch(self, generation: Generation, lock_to_save: Lock | None) -> None:
        self.save(generation)

    def save(self, generation: Generation | None = None) -> None:
        """Every file is written first and renamed last, so a full disk stops this before anything moves."""
        if self._is_saved:
            return
        if self.path.read_bytes() != self._before:
            why = "Your edit is kept, and envkit's is not made."
            raise EnvkitError(f"{self.path.name} was edited meanwhile", why, "Run the command again.")
        with _uninterrupted(), ExitStack() as renames:
            if self._after != self._before:
                temporary = renames.enter_context(replacing(self.path.resolve()))
                write_atomically(temporary, self._after)
                shutil.copymode(self.path, temporary)
            for lock in self.new_locks:
                renames.enter_context(self.saving(lock))
            if generation:
                self.home.switch(generation)
        self._is_saved = True


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A signal that comes this late is dropped: the work is done."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
