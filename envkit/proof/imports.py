"""What a manifest tells the proof about imports: what to add, what to skip, and what the user runs."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from envkit.install import entry_points
from envkit.install.variables import ROOT_VARIABLE
from envkit.lock.model import Lock
from envkit.manifest.model import Manifest
from envkit.manifest.names import pypi_names
from envkit.manifest.source import LocalSource
from envkit.project_code.project import Entries, required_scripts


@dataclass(frozen=True)
class Imports:
    also: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    root: Path | None = None
    """The project's folder. Without one, no code of the user's is read."""
    tasks: Mapping[str, str] = field(default_factory=dict)
    task_targets: Mapping[str, str] = field(default_factory=dict)
    declared: frozenset[str] = frozenset()
    """The names on PyPI of the manifest's packages, for any target and group."""
    opaque_groups: frozenset[str] = frozenset()
    """The groups that have a folder or a URL, whose packages the manifest does not name."""

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        declared = {line.name for part in manifest.parts for line in part.pip}
        declared |= {name for part in manifest.parts for spec in part.conda for name in pypi_names(spec.name)}
        return cls(
            manifest.imports_also,
            manifest.imports_skip,
            manifest.path.parent,
            manifest.tasks,
            manifest.task_targets,
            frozenset(declared),
            frozenset(
                name for name, group in manifest.groups.items() if any(line.source for line in group.pip)
            ),
        )

    def entries(self, lock: Lock) -> Entries:
        """Return the ways into the project's code that the user has in this environment."""
        assert self.root
        name = lock.target.name
        tasks = {task: text for task, text in self.tasks.items() if self.task_targets.get(task, name) == name}
        declared = entry_points.declared(lock, self.root).values()
        scripts = {
            script: str(target) for tables in declared for script, target in tables.get("scripts", {}).items()
        }
        sources = [package.source for package in lock.packages if package.is_project]
        folders = [source.under(self.root).resolve() for source in sources if isinstance(source, LocalSource)]
        pythonpath = (lock.variables | lock.run_variables).get("PYTHONPATH", "").split(os.pathsep)
        relative = (each.replace(f"${{{ROOT_VARIABLE}}}", ".") for each in pythonpath)
        paths = [self.root / each for each in relative if each and "$" not in each]
        return Entries(self.root, tasks, scripts, self.also, folders, paths)

    def digest_of_required(self, lock: Lock) -> str | None:
        """Return a hash of what the tasks and console scripts import and run, or None if there is nothing."""
        if not self.root:
            return None
        entries = self.entries(lock)
        required = [
            (each.name, list(each.imports), each.variables, [fault.error for fault in each.faults])
            for each in required_scripts(entries)
        ]
        if not required and not entries.tasks:
            return None
        return hashlib.sha256(repr((required, sorted(entries.programs()))).encode()).hexdigest()

    def left_out_of(self, lock: Lock) -> frozenset[str]:
        """Return the manifest's packages that this environment lacks, by a selector, a group or a target."""
        locked = {name for each in lock.of("conda") for name in pypi_names(each.name)}
        return self.declared - locked - {package.name for package in lock.of("pip")}

    def lacks_unnamed_packages(self, lock: Lock) -> bool:
        """Return whether this environment leaves out packages that `left_out_of` cannot name."""
        return not self.opaque_groups <= lock.groups.keys()
