"""Follow a script through the project's own modules, to the imports of other packages that it reaches."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from envkit.project_code.own_modules import absent_submodule
from envkit.project_code.reader import Reader
from envkit.project_code.statements import Import, plain_imports_of


class Reached(NamedTuple):
    """An import of another package, and the file that has it."""

    of: Import
    file: Path


class Fault(NamedTuple):
    """An import of the project's own code that reading alone shows to be wrong."""

    at: Reached
    error: str
    is_certain: bool = True
    """False if a build or an install could still make it right."""


@dataclass(eq=False)
class Script:
    """What running one file, module or console script imports."""

    name: str
    started_by: str = ""
    """What makes it the user's work, such as "the task train". It is empty for any other file."""
    imports: dict[str, Reached] = field(default_factory=dict)
    """The first place of each statement, in the order in which they run."""
    variables: dict[str, str] = field(default_factory=dict)
    edits_path: bool = False
    patches_modules: bool = False
    faults: list[Fault] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)
    unread: list[Path] = field(default_factory=list)
    """The files that cannot be read or parsed whole."""
    reader: Reader = field(default_factory=Reader)
    _entered: set[tuple[Path, str]] = field(default_factory=set)

    @property
    def order(self) -> list[str]:
        """The top-level modules in the order in which they are first imported, without Python's own."""
        tops = (reached.of.top for reached in self.imports.values())
        return list(dict.fromkeys(top for top in tops if top not in sys.stdlib_module_names))

    def follow(self, files: Sequence[Path], entry: str, root: Path, folders: Sequence[Path]) -> None:
        """Add what these files import. The last is started as `entry` says, and `folders` are on sys.path.

        Unless the script is one that the user is known to run, or if it edits sys.path, its modules are also
        looked for in the other likely folders.
        """
        # A stack, since a chain of imports may be deeper than Python lets this function recurse.
        stack = [self._imports_in(file, entry if file == files[-1] else "") for file in reversed(files)]
        while stack:
            reached, called = next(stack[-1], (None, ()))
            if reached is None:
                stack.pop()
                continue
            is_exact = self.started_by and not self.edits_path
            likely = [] if is_exact else self.reader.search_path(root, reached.file)
            own = self.reader.files_run_by(reached.of, reached.file, [*folders, *likely])
            if own is None:
                self.imports.setdefault(reached.of.statement, reached)
                continue
            if absent := absent_submodule(reached.of, own):
                self.faults.append(Fault(reached, f"No module named {absent!r}", is_certain=False))
            stack += [self._imports_in(own[-1], name) for name in called if own]
            stack += [self._imports_in(file, "") for file in reversed(own) if file not in self.files]

    def _imports_in(self, file: Path, entry: str) -> Iterator[tuple[Reached, Sequence[str]]]:
        """Yield the file's imports, each with the names of it that the file calls. A module runs once."""
        if (file, entry) in self._entered or (file in self.files and not entry):
            return
        self.files.add(file)
        self._entered.add((file, entry))
        try:
            found = self.reader.imports_in(file, entry)
            if found is None:
                found = plain_imports_of(file.read_bytes() if self.started_by else b"")
                self.unread.append(file)
        except OSError:
            self.unread.append(file)
            return
        self.variables |= found.variables
        self.edits_path |= found.edits_path
        self.patches_modules |= found.patches_modules
        for each in found.imports:
            yield Reached(each, file), [name for name in each.names if name in found.called]
