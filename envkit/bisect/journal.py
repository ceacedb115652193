"""What a bisection has learnt so far, kept in `.envkit/` so that an interrupted one can go on."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from envkit.bisect.trial import Step
from envkit.file_locks import exclusively
from envkit.files import read_versioned_json, remove_tree, write_json
from envkit.lock.model import Lock
from envkit.lock.reader import read_lock
from envkit.lock.writer import write_lock
from envkit.manifest.request import LOCAL_FILES, Request
from envkit.secrets import strip_logins
from envkit.workspace.project import Project

FORMAT = 1


class Journal:
    def __init__(self, folder: Path, elsewhere: Path | None, spellings: Sequence[object]) -> None:
        """A journal that was kept for a different question is cleared. Today's spelling of it comes first."""
        self._folder, self._file = folder, folder / "journal.json"
        keys = [hashlib.sha256(json.dumps(each, sort_keys=True).encode()).hexdigest() for each in spellings]
        self._key = keys[0]
        self.steps: dict[str, Step] = {}
        record = read_versioned_json(self._file, FORMAT)
        if record and record["question"] in keys:
            self.steps = {day: Step(**step) for day, step in record["steps"].items()}
        else:
            self.clear()
        name = hashlib.sha256(str(folder).encode()).hexdigest()[:8]
        self._scratch = elsewhere / f"bisect-{name}" if elsewhere else folder / "e"

    def fresh_prefix(self) -> Path:
        """Where to install the next nightly, cleared of what a killed run left there."""
        remove_tree(self._scratch)
        return self._scratch

    def record(self, day: str, step: Step) -> None:
        self.steps[day] = step
        self._save()

    def lock(self, day: str) -> Lock | None:
        path = self._folder / f"{day}.yml"
        return read_lock(path) if path.exists() else None

    def keep(self, day: str, lock: Lock) -> None:
        """Locking a nightly downloads it, for its hash, so that is not done twice."""
        self._save()
        write_lock(self._folder / f"{day}.yml", lock)

    def clear(self) -> None:
        self.steps = {}
        self._file.unlink(missing_ok=True)
        remove_tree(self._folder)

    def tidy(self) -> None:
        remove_tree(self._scratch)

    def _save(self) -> None:
        steps = {day: asdict(step) for day, step in self.steps.items()}
        write_json(self._file, {"format": FORMAT, "question": self._key, "steps": steps})


def first_release_summary(request: Request) -> dict[str, Any]:
    """As the key of its journals has it: no local files, and secrets by their values."""
    summary = {part: lines for part, lines in request.summary().items() if part != LOCAL_FILES}
    if variables := request.variables | request.secret_variables:
        summary["variables"] = [strip_logins(f"{name}={value}") for name, value in sorted(variables.items())]
    return summary


@contextmanager
def journal_for(project: Project, target: str, spellings: Sequence[object]) -> Iterator[Journal]:
    """One bisection of a target runs at a time. The project itself stays free for other commands."""
    folder = project.home.folder / ".bisect"
    with project.exclusive():
        folder.mkdir(exist_ok=True)
    with exclusively(folder / f"{target}.lock", f"Waiting for another bisection of {target}..."):
        journal = Journal(folder / target, project.home.elsewhere(), spellings)
        try:
            yield journal
        finally:
            journal.tidy()
