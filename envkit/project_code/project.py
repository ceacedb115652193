"""Gather a project's scripts: those that the user is about to run, and the rest."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os.path import isfile
from pathlib import Path

from envkit.files import relative_path
from envkit.project_code.commands import Start, read_command
from envkit.project_code.files import code_files, is_tooling
from envkit.project_code.own_modules import OwnNames, files_run_by, search_path
from envkit.project_code.scripts import Reached, Script
from envkit.project_code.statements import Import, imports_of

MOST_BYTES = 5_000_000
"""How much of the code that no task reaches is read."""
_MOST_FOLLOWED = 20
_OWN_ENVIRONMENT = re.compile(rb"^# /// script\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Entries:
    """The ways into a project's code that the user has declared."""

    root: Path
    tasks: Mapping[str, str] = field(default_factory=dict)
    console_scripts: Mapping[str, str] = field(default_factory=dict)
    """From each name to its `module:function`."""
    modules: Sequence[str] = ()
    local_projects: Sequence[Path] = ()

    @property
    def folders(self) -> list[Path]:
        """The folders from which the local projects' modules are imported."""
        return [folder for project in self.local_projects for folder in (project, project / "src")]

    def programs(self) -> set[str]:
        """Return the names of the programs that the tasks run."""
        return {name for text in self.tasks.values() for name in read_command(text, self.root).programs}


@dataclass
class OtherCode:
    """The code that no task, console script or named module reaches."""

    scripts: list[Script]
    """The files that look as if people run them, the least deep first."""
    imports: dict[str, Reached]
    """The first place of each statement, in any file."""
    unread: list[Path]
    own_names: OwnNames
    is_complete: bool


def required_scripts(entries: Entries) -> list[Script]:
    """Return what the tasks, the console scripts and the named modules import."""
    scripts = []
    for name, text in entries.tasks.items():
        command = read_command(text, entries.root)
        for start in command.starts:
            if not (start.file and has_own_environment(start.file)):
                script = _started(start, f"the task {name}", entries)
                script.variables = command.variables | script.variables
                script.edits_path |= command.edits_path
                scripts.append(script)
    for name, target in entries.console_scripts.items():
        module, _, function = map(str.strip, target.partition("[")[0].partition(":"))
        scripts.append(_of_module(Script(name, f"the console script {name}"), module, function, entries))
    for entry in entries.modules:
        module = entry.partition(":")[0]
        scripts.append(_of_module(Script(module, f"the module {module}"), module, "", entries))
    return [script for script in scripts if script.imports or script.unread]


def _started(start: Start, started_by: str, entries: Entries) -> Script:
    """Return the script that a command starts. For another package's module, that is its import."""
    if start.file:
        return _of_file(start.file, started_by, entries)
    script, statement = Script(start.module, started_by), Import(start.module, ("__main__",), 0)
    folders = [start.folder, *entries.folders]
    files = files_run_by(statement, start.folder, [*folders, entries.root / "src"])
    if files is None:
        top = Import(statement.top, (), 0)
        script.imports[top.statement] = Reached(top, entries.root)
    script.follow(files or [], "__main__", entries.root, folders)
    return script


def _of_file(file: Path, started_by: str, entries: Entries) -> Script:
    script = Script(relative_path(file, entries.root), started_by)
    script.follow([file], "__main__", entries.root, [file.parent, *entries.folders])
    return script


def _of_module(script: Script, module: str, function: str, entries: Entries) -> Script:
    if module:
        files = files_run_by(Import(module, (), 0), entries.root, [*entries.folders, entries.root])
        script.follow(files or [], function, entries.root, entries.folders)
    return script


def has_own_environment(file: Path) -> bool:
    """Return whether the file has a PEP 723 header, and so does not run in the project's environment."""
    try:
        return bool(_OWN_ENVIRONMENT.search(file.read_bytes()))
    except OSError:
        return False


def other_code(entries: Entries, required: Iterable[Script]) -> OtherCode:
    """Read the rest of the project's Python files, up to MOST_BYTES."""
    root, found = entries.root, code_files(entries.root)
    other = OtherCode([], {}, [], OwnNames(root, found.paths), found.is_complete)
    reached = {file for script in required for file in script.files}
    room = MOST_BYTES
    for file in found.paths:
        if file.suffix != ".py" or file in reached or is_tooling(file) or _is_of_another(file, root):
            continue
        try:
            room -= file.stat().st_size
            read = imports_of(file.read_bytes(), "__main__") if room > 0 else None
        except OSError:
            read = None
        if room <= 0:
            other.is_complete = False
            break
        if read is None:
            other.unread.append(file)
            continue
        folders = [*entries.folders, *search_path(root, file)]
        for each in read.imports:
            if each.statement not in other.imports and files_run_by(each, file, folders) is None:
                other.imports[each.statement] = Reached(each, file)
        if (read.is_script or file.parent == root) and len(other.scripts) < _MOST_FOLLOWED:
            other.scripts.append(_of_file(file, "", entries))
    return other


def _is_of_another(file: Path, root: Path) -> bool:
    """Return whether the file is meant for another environment: its own, or that of a folder above it."""
    above = file.parents[: len(file.relative_to(root).parts) - 1]
    return any(isfile(folder / "environment.yml") for folder in above) or has_own_environment(file)
