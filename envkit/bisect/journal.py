"""Keep what a bisection has learnt in `.envkit/`, so that an interrupted one can go on."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from envkit.bisect.trial import DayResult
from envkit.file_locks import exclusively
from envkit.files import read_versioned_json, remove_tree, write_json
from envkit.lock.model import Lock
from envkit.lock.reader import read_lock
from envkit.lock.writer import write_lock
from envkit.manifest.request import LOCAL_FILES, LOCAL_VERSIONS, Request
from envkit.secrets import strip_logins
from envkit.workspace.project import Project

FORMAT = 1


class Journal:
    def __init__(self, folder: Path, identities: Sequence[object]) -> None:
        """Open the journal, and clear it if it belongs to another bisection.

        `identities` describe this bisection, first as this release does and then as earlier ones did.
        """
        self._folder, self._file = folder, folder / "journal.json"
        keys = [hashlib.sha256(json.dumps(each, sort_keys=True).encode()).hexdigest() for each in identities]
        self._key = keys[0]
        self.steps: dict[str, DayResult] = {}
        record = read_versioned_json(self._file, FORMAT)
        if record and record["question"] in keys:
            self.steps = {day: DayResult(**step) for day, step in record["steps"].items()}
        else:
            self.clear()

    def record(self, day: str, step: DayResult) -> None:
        self.steps[day] = step
        self._save()

    def lock(self, day: str) -> Lock | None:
        path = self._folder / f"{day}.yml"
        return read_lock(path) if path.exists() else None

    def keep(self, day: str, lock: Lock) -> None:
        """Save a day's lock. Locking a nightly downloads it for its hash, which should happen only once."""
        self._save()
        write_lock(self._folder / f"{day}.yml", lock)

    def clear(self) -> None:
        self.steps = {}
        self._file.unlink(missing_ok=True)
        remove_tree(self._folder)

    def _save(self) -> None:
        steps = {day: asdict(step) for day, step in self.steps.items()}
        write_json(self._file, {"format": FORMAT, "question": self._key, "steps": steps})


def earlier_summaries(request: Request) -> list[dict[str, Any]]:
    """Return the request as earlier releases summarised it, so that their journals are still recognised."""
    second = {part: lines for part, lines in request.summary().items() if part != LOCAL_VERSIONS}
    first = {part: lines for part, lines in second.items() if part != LOCAL_FILES}
    if variables := request.variables | request.secret_variables:
        first["variables"] = [strip_logins(f"{name}={value}") for name, value in sorted(variables.items())]
    return [second, first]


@contextmanager
def journal_for(project: Project, target: str, identities: Sequence[object]) -> Iterator[Journal]:
    """Open the target's journal, waiting for any other bisection of it. The project stays free."""
    folder = project.home.folder / ".bisect"
    with project.exclusive():
        folder.mkdir(exist_ok=True)
    with exclusively(folder / f"{target}.lock", f"Waiting for another bisection of {target}..."):
        yield Journal(folder / target, identities)
