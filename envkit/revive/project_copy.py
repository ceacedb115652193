"""A throw-away copy of the project for the trials, since importing its code can write or delete files."""

import os
import shutil
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from envkit import progress
from envkit.backends import git
from envkit.files import relative_path
from envkit.manifest.request import Request
from envkit.manifest.source import LocalSource
from envkit.wording import a_few

MOST_BYTES = 2_000_000_000
MOST_DATA_FILES_IN_A_FOLDER = 2000
_CODE = (".py", ".pyi", ".toml", ".cfg")
_SKIPPED = ("__pycache__", ".envkit", ".git")


class ProjectCopy:
    """Copies the project into `scratch`, with the folders outside it that its requirements name."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._original, self._scratch = root, scratch
        self._copied: list[Path] = []
        self.root = self._add(root)
        self.home = scratch / ".home"
        """A home folder for the project's scripts."""
        self.home.mkdir(exist_ok=True)

    def request_in_copy(self, request: Request) -> Request:
        """Return the request with its local packages taken from the copy."""
        for line in request.pip:
            if isinstance(line.source, LocalSource):
                self._add(Path(os.path.normpath(line.source.under(self._original))))
        return replace(request, root=self.root)

    def in_copy(self, word: str) -> str:
        """Return a word of a command with the project's absolute path replaced by the copy's."""
        original = str(self._original)
        return str(self.root) if word == original else word.replace(original + os.sep, f"{self.root}{os.sep}")

    def _add(self, source: Path) -> Path:
        """Copy a file or folder, unless that is done, to a place where relative paths between them hold."""
        destination = self._scratch.joinpath(*source.parts[1:])
        if any(source.is_relative_to(done) for done in self._copied) or not source.exists():
            return destination
        self._copied.append(source)
        destination.parent.mkdir(parents=True, exist_ok=True)
        if source.is_file():
            shutil.copy2(source, destination)
        else:
            _copy_folder(source, destination, self._scratch)
            git.share_history(source, destination)
        return destination


def _copy_folder(source: Path, destination: Path, scratch: Path) -> None:
    """Copy all code, and other files from the smallest up while they fit. Say what is left out."""
    files, left_out = [], []
    for folder, inside in _walk(source, scratch):
        (destination / folder.relative_to(source)).mkdir(exist_ok=True)
        data = [file for file in inside if file.suffix not in _CODE]
        if len(data) > MOST_DATA_FILES_IN_A_FOLDER:
            left_out.append(folder)
            inside = [file for file in inside if file.suffix in _CODE]
        files += inside
    room = MOST_BYTES
    for is_data, size, file in sorted((f.suffix not in _CODE, f.stat().st_size, f) for f in files):
        if is_data and size > room:
            left_out.append(file)
        else:
            room -= size
            shutil.copy2(file, destination / file.relative_to(source))
    if left_out:
        names = a_few([relative_path(path, source) for path in left_out], 5)
        progress.warn(f"the trials run in a copy of the project, without the large data in {names}")


def _walk(top: Path, scratch: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Yield each folder with its readable files, except environments and caches.

    Links are followed, since a copied link would let a trial write to the original. A loop is cut.
    """
    waiting: deque[tuple[Path, tuple[Path, ...]]] = deque([(top, (top.resolve(),))])
    while waiting:
        folder, above = waiting.popleft()
        children = [child for child in folder.iterdir() if child.name not in _SKIPPED]
        children = [child for child in children if os.access(child, os.R_OK)]
        yield folder, [child for child in children if child.is_file()]
        for child in filter(Path.is_dir, children):
            real = child.resolve()
            is_environment = (child / "pyvenv.cfg").exists() or (child / "conda-meta").exists()
            leads_back = any(path.is_relative_to(real) for path in (*above, scratch))
            if not is_environment and not leads_back:
                waiting.append((child, (*above, real)))
