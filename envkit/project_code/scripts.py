"""Follow a script through the project's own modules, to the imports of other packages that it reaches."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from envkit.project_code.own_modules import files_run_by, search_path
from envkit.project_code.statements import Import, imports_of


class Reached(NamedTuple):
    """An import of another package, and the file that has it."""

    of: Import
    file: Path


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
    files: set[Path] = field(default_factory=set)
    unread: list[Path] = field(default_factory=list)
    """The files that cannot be read or parsed."""

    @property
    def order(self) -> list[str]:
        """The top-level modules in the order in which they are first imported, without Python's own."""
        tops = (reached.of.top for reached in self.imports.values())
        return list(dict.fromkeys(top for top in tops if top not in sys.stdlib_module_names))

    def follow(self, files: Sequence[Path], entry: str, root: Path, folders: Sequence[Path]) -> None:
        """Add what these files import. The last is started as `entry` says, and `folders` are on sys.path."""
        # A stack, since a chain of imports may be deeper than Python lets this function recurse.
        stack = [self._imports_in(file, entry if file == files[-1] else "") for file in reversed(files)]
        while stack:
            reached = next(stack[-1], None)
            if reached is None:
                stack.pop()
                continue
            own = files_run_by(reached.of, reached.file, [*folders, *search_path(root, reached.file)])
            if own is None:
                self.imports.setdefault(reached.of.statement, reached)
            else:
                stack += [self._imports_in(file, "") for file in reversed(own) if file not in self.files]

    def _imports_in(self, file: Path, entry: str) -> Iterator[Reached]:
        """Yield the file's imports, unless it was read before. As in Python, a module runs only once."""
        if file in self.files and not entry:
            return
        self.files.add(file)
        try:
            found = imports_of(file.read_bytes(), entry)
        except OSError:
            found = None
        if found is None:
            self.unread.append(file)
            return
        self.variables |= found.variables
        self.edits_path |= found.edits_path
        yield from (Reached(each, file) for each in found.imports)
