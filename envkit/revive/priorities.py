"""Decide how much each failure matters, by the scripts that it stops."""

from collections.abc import Collection, Sequence
from enum import IntEnum
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.project_code.modules import packages_for
from envkit.proof.loading.model import LoadFailure
from envkit.revive.check import CHECK
from envkit.revive.reading.entry_scripts import EntryScript, Role
from envkit.revive.reading.imports import ProjectImports, top_module_of


class Priority(IntEnum):
    ESSENTIAL = 0
    """It stops a main script, so the project is not revived."""
    WANTED = 1
    """It is searched for once the main scripts run."""
    LISTED = 2
    """It is only reported."""


class Priorities:
    """With no main script to go by, every failure is essential."""

    def __init__(
        self,
        entries: Sequence[EntryScript] = (),
        imports: ProjectImports | None = None,
        also: Collection[str] = (),
    ) -> None:
        self.entries, self._imports = entries, imports or {}
        self._roles = {entry.name: entry.role for entry in entries}
        self._essential = {CHECK, *also}
        self._wanted: set[str] = set()
        for entry in entries:
            if entry.role == Role.MAIN:
                self._essential.update(self.imports_of(entry))
            if entry.role != Role.ASIDE:
                self._wanted.update(self.imports_of(entry), self._uses_in(entry.script.files))
        modules = set(map(top_module_of, self._essential))
        self._packages = {name for each in modules for name in (canonicalize_name(each), *packages_for(each))}

    def imports_of(self, entry: EntryScript) -> list[str]:
        """Return the entry's imports of other packages, by the names under which they are tried."""
        names = (name for reached in entry.script.imports.values() for name in reached.of.entries)
        return [name for name in names if name in self._imports]

    def of(self, failure: LoadFailure) -> Priority:
        name = failure.asked_as
        if failure.kind == "stopped":
            return Priority.LISTED
        if Role.MAIN not in self._roles.values() or name in self._essential:
            return Priority.ESSENTIAL
        if failure.part == "entry":
            return Priority.ESSENTIAL if self._roles[name] == Role.MAIN else Priority.WANTED
        if failure.version:  # a package that the manifest names
            is_needed = name in self._packages and failure.part != "script"
            return Priority.ESSENTIAL if is_needed else Priority.WANTED
        return Priority.WANTED if name in self._wanted else Priority.LISTED

    def _uses_in(self, files: Collection[Path]) -> list[str]:
        """Return the keywords and NumPy names that these files use. They fail only once that line runs."""
        uses = (name for name in self._imports if name.count(":") == 2 or name.startswith("numpy:"))
        return [name for name in uses if not set(files).isdisjoint(self._imports[name])]
