"""Watch which modules this process looks for."""

from __future__ import annotations

import sys

from ..job import Job


class ImportWatcher:
    """A finder that finds nothing, and notes each name.

    On a cold network disk an import takes minutes, so each new module also tells envkit that it is no hang.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._seen: set[str] = set()
        self._tops = {name.partition(".")[0] for name in sys.modules}
        self._reported: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self._seen:
            self._seen.add(name)
            self._tops.add(name.partition(".")[0])
            self._job.pulse()

    def top_names(self) -> list[str]:
        """Return the top-level modules that were looked for so far, found or not."""
        return sorted(self._tops)

    def new_top_names(self) -> list[str]:
        """Return those of `top_names` that this method has not returned before."""
        new = self._tops - self._reported
        self._reported |= new
        return sorted(new)
