"""Describe an environment other than the project's current one, and remember where it was last found.

`run` imports this module, so it must stay quick to import.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from envkit.workspace.entering.in_use import this_machine
from envkit.workspace.generation import Generation
from envkit.workspace.memo import Memo
from envkit.workspace.project import Project

WHOLE_DIGEST = re.compile(r"[0-9a-f]{64}(\+drifted)?")


class Wanted(NamedTuple):
    """What the command line asks of the environment."""

    project: Project
    """The project, or the script that has a header. It may have no manifest."""
    target: str | None
    packages: tuple[str, ...] = ()
    """The lines of --with."""
    at: str | None = None
    header: str | None = None
    """The script's header, which alone decides its environment."""
    must_be_locked: bool = False

    def memo(self) -> Memo:
        """Return the memo of its environment. Machines that share a cache may each need another torch."""
        machine = this_machine()
        has_paths = self.at or any(re.search(r"^\.|[/\\]", spec) for spec in self.packages)
        words = (self.project.path, self.project.named_target(self.target), self.packages, self.at, machine)
        details = (self.header, self.must_be_locked, has_paths and Path.cwd(), self._commit())
        return Memo(f"environment {words}", str(details))

    def _commit(self) -> bytes | None:
        """Return what --at means to git now, if it may be a ref: a branch can move."""
        if not self.at or WHOLE_DIGEST.fullmatch(self.at) or os.path.isfile(self.at):  # noqa: PTH113
            return None
        from envkit import processes  # only a ref needs a child process

        try:
            words = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", self.at]
            return bytes(processes.run(words, cwd=self.project.root).stdout)
        except OSError:
            return None


class Found(NamedTuple):
    generation: Generation
    warnings: list[str]
    """What to tell the user each time that it is used."""


def remembered(memo: Memo) -> Found | None:
    """Return the environment that was last found, if nothing has changed since, and hold it."""
    known = memo.current()
    generation = Generation.at(Path(known["entry"])) if "entry" in known else None
    return Found(generation, known["warnings"]) if generation and generation.hold() else None
