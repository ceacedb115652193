"""Gather a project's scripts: those that the user is about to run, and the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import isfile
from pathlib import Path

from envkit.files import relative_path
from envkit.project_code.commands import Command, Start, read_command
from envkit.project_code.files import code_files, has_own_environment, is_tooling
from envkit.project_code.own_modules import (
    OwnNames,
    absent_submodule,
    files_run_by,
    folders_above,
)
from envkit.project_code.reader import Reader, saving_reader
from envkit.project_code.scripts import Fault, Reached, Script
from envkit.project_code.statements import Import

MOST_BYTES = 5_000_000
"""How much of the code that no task reaches is read."""
_MOST_FOLLOWED = 20


@dataclass(frozen=True)
class Entries:
    """The ways into a project's code that the user has declared."""

    root: Path
    tasks: Mapping[str, str] = field(default_factory=dict)
    console_scripts: Mapping[str, str] = field(default_factory=dict)
    """From each name to its `module:function`."""
    modules: Sequence[str] = ()
    local_projects: Sequence[Path] = ()
    paths: Sequence[Path] = ()
    """The folders on PYTHONPATH."""

    @property
    def folders(self) -> list[Path]:
        """The folders in which every script finds modules."""
        return [
            *self.paths,
            *(each for project in self.local_projects for each in (project, project / "src")),
        ]

    def commands(self) -> dict[str, Command]:
        """Return what each task starts."""
        return {name: read_command(text, self.root) for name, text in self.tasks.items()}

    def programs(self) -> set[str]:
        """Return the names of the programs that the tasks run."""
        return {name for command in self.commands().values() for name in command.programs}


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
    with saving_reader(entries.root, "required-code") as reader:
        scripts = list(_started_scripts(entries, reader))
    return [script for script in scripts if script.imports or script.unread or script.faults]


def _started_scripts(entries: Entries, reader: Reader) -> Iterator[Script]:
    for name, command in entries.commands().items():
        with_its_paths = replace(entries, paths=[*command.paths, *entries.paths])
        for start in command.starts:
            script = Script("", f"the task {name}", edits_path=command.edits_path, reader=reader)
            script.variables |= command.variables
            yield script_of(start, with_its_paths, script)
    for name, target in entries.console_scripts.items():
        module, _, function = map(str.strip, target.partition("[")[0].partition(":"))
        script = Script(name, f"the console script {name}", reader=reader)
        yield _of_console_script(script, module, function, entries)
    for entry in entries.modules:
        module, folders = entry.partition(":")[0], [*entries.folders, entries.root]
        script = Script(module, f"the module {module}", reader=reader)
        files = files_run_by(Import(module, (), 0), entries.root, folders) if module else None
        script.follow(files or [], "", entries.root, folders)
        yield script


def script_of(start: Start, entries: Entries, script: Script) -> Script:
    """Fill in and return the script that a command starts. Another package's module is only imported."""
    if start.file:
        script.name = relative_path(start.file, entries.root)
        script.follow([start.file], "__main__", entries.root, [start.file.parent, *entries.folders])
        read = None if start.file in script.unread else script.reader.imports_in(start.file, "__main__")
        if read and not script.edits_path:
            relative = [Reached(each, start.file) for each in read.imports if each.level]
            script.faults += [Fault(each, "a relative import needs `python -m`") for each in relative]
        return script
    script.name, statement = start.module, Import(start.module, ("__main__",), 0)
    folders = [start.folder, *entries.folders, *([] if script.started_by else [entries.root / "src"])]
    files = files_run_by(statement, start.folder, folders)
    if files is None:
        top = Import(statement.top, (), 0)
        script.imports[top.statement] = Reached(top, entries.root)
    script.follow(files or [], "__main__", entries.root, folders)
    return script


def _of_console_script(script: Script, module: str, function: str, entries: Entries) -> Script:
    """Fill in the script that calls `module:function`, and return it."""
    name = function.partition(".")[0]
    launcher = Reached(Import(module, (name,) if name else (), 0), entries.root)
    files = files_run_by(Import(module, (), 0), entries.root, entries.folders) if module else []
    if (
        not files
        or files[-1].name not in (f"{module.rpartition('.')[2]}.py", "__init__.py")
        or absent_submodule(launcher.of, files)
    ):
        script.imports[launcher.of.statement] = launcher  # only the installed package can tell where it is
        return script
    script.follow(files, name, entries.root, entries.folders)
    source = name.encode() if files[-1] in script.unread else files[-1].read_bytes()
    if (
        not re.search(rb"\b%b\b|import \*|__getattr__" % re.escape(name.encode()), source)
        and files[-1].name != "__init__.py"
    ):
        script.faults.append(Fault(launcher, f"{module} has no {name}"))
    return script


def other_code(entries: Entries, required: Iterable[Script]) -> OtherCode:
    """Read the rest of the project's Python files, up to MOST_BYTES."""
    root, found = entries.root, code_files(entries.root)
    other = OtherCode([], {}, [], OwnNames(root, found.paths), found.is_complete)
    reached = {file for script in required for file in script.files}
    room = MOST_BYTES
    with saving_reader(root, "other-code") as reader:
        for file in found.paths:
            if file.suffix != ".py" or file in reached or is_tooling(file) or _is_of_another(file, root):
                continue
            try:
                room -= file.stat().st_size
                if room <= 0:
                    other.is_complete = False
                    break
                _add_file(other, file, entries, reader)
            except OSError:
                other.unread.append(file)
    return other


def _add_file(other: OtherCode, file: Path, entries: Entries, reader: Reader) -> None:
    """Add the file's imports of other packages, and follow it if it looks like a script."""
    read = reader.imports_in(file, "__main__")
    if read is None:
        other.unread.append(file)
        return
    folders = [*entries.folders, *reader.search_path(entries.root, file)]
    for each in read.imports:
        if each.statement not in other.imports and files_run_by(each, file, folders) is None:
            other.imports[each.statement] = Reached(each, file)
    if (read.is_script or file.parent == entries.root) and len(other.scripts) < _MOST_FOLLOWED:
        other.scripts.append(script_of(Start(entries.root, file), entries, Script("", reader=reader)))


def _is_of_another(file: Path, root: Path) -> bool:
    """Return whether the file is meant for another environment: its own, or that of a folder above it."""
    above = folders_above(file, root)
    return any(isfile(folder / "environment.yml") for folder in above) or has_own_environment(file)
