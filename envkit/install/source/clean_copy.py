"""Copy a local package's folder for one build.

setuptools builds in the source folder and reuses what it finds in build/, so a wheel that is built in place
can hold deleted modules and old code. In a copy it cannot, and the user's folder stays as it is.
"""

import os
import re
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from envkit import cache_layout
from envkit.backends import git
from envkit.files import is_link, set_link

LARGEST_COPIED_FOLDER = 2000
"""A folder with more entries than this, and no Python code, is taken for a data set."""
LARGEST_COPIED_BYTES = 50_000_000
_SKIPPED = ("__pycache__", ".envkit", ".git")
_MARKS_OF_NO_SOURCE = ("pyvenv.cfg", "conda-meta", cache_layout.MARK, "CACHEDIR.TAG", "CMakeCache.txt")
_SETUPTOOLS_OUTPUT = re.compile(r"build/(lib|(lib|temp|bdist)\.[^/]+|scripts-[^/]+)")


@contextmanager
def clean_copy(folder: Path, root: Path) -> Iterator[Path]:
    """Yield a copy of the folder without the leftovers of earlier builds. `root` is the project's folder.

    Large data is linked and not copied. So is all that lies around the folder, for paths such as ../VERSION.
    """
    repository = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    surrounding = [each for each in (folder.parent, root, repository) if each and folder.is_relative_to(each)]
    top = min(surrounding, key=lambda each: len(each.parts))
    with tempfile.TemporaryDirectory(prefix="envkit-") as scratch:
        copier = _Copier(folder, top, Path(scratch).resolve())
        copier.copy(folder, is_in_package=False)
        copier.link_surroundings()
        if repository:
            git.share_history(repository, copier.place_of(repository))
            inside = [path for path in copier.linked if path.is_relative_to(repository)]
            links = [path.relative_to(repository) for path in inside]
            # Otherwise git would take the links for edits, and setuptools-scm would change the version.
            git.assume_unchanged(copier.place_of(repository), links)
        yield copier.place_of(folder)


class _Copier:
    """Rebuilds the part of the file system under `top` in `scratch`, with a real copy of `folder`."""

    def __init__(self, folder: Path, top: Path, scratch: Path) -> None:
        self._folder, self._top, self._scratch = folder, top, scratch
        self.linked: list[Path] = []

    def place_of(self, path: Path) -> Path:
        return self._scratch / self._top.name / path.relative_to(self._top)

    def copy(self, folder: Path, is_in_package: bool) -> None:
        """Copy a folder. Inside a Python package, data is copied too: not every backend follows links."""
        self.place_of(folder).mkdir(parents=True)
        for path in folder.iterdir():
            if path.name in _SKIPPED or not os.access(path, os.R_OK):
                continue
            if is_link(path):
                self._copy_link(path)
            elif path.is_file():
                if path.stat().st_size > LARGEST_COPIED_BYTES:
                    self._link(path)
                else:
                    shutil.copy2(path, self.place_of(path))
            elif path.is_dir() and not self._is_left_out(path):
                is_package = is_in_package or os.path.lexists(path / "__init__.py")
                if not is_package and path != self._folder / "build" and _is_data_set(path):
                    self._link(path)
                else:
                    self.copy(path, is_package)

    def link_surroundings(self) -> None:
        """Link all that lies beside the folder, and beside each of its parents up to the top."""
        for parent in self._folder.parents:
            if not parent.is_relative_to(self._top):
                return
            with suppress(PermissionError):
                for path in parent.iterdir():
                    if path.name not in _SKIPPED and not self._folder.is_relative_to(path):
                        # Another user's file, or one that has just gone, is nothing that the build needs.
                        with suppress(PermissionError, FileNotFoundError):
                            self._link(path)

    def _is_left_out(self, folder: Path) -> bool:
        """Return whether the folder is an environment, a cache, or the output of an earlier build."""
        if folder == self._scratch or any(os.path.lexists(folder / mark) for mark in _MARKS_OF_NO_SOURCE):
            # An in-source CMake build leaves its cache among the sources.
            return not (folder / "CMakeLists.txt").exists()
        if folder.suffix == ".egg-info":
            return not (self._folder / "PKG-INFO").exists()  # an unpacked sdist lists its files there
        return bool(_SETUPTOOLS_OUTPUT.fullmatch(folder.relative_to(self._folder).as_posix()))

    def _copy_link(self, path: Path) -> None:
        """Keep a link within the folder as it is written. Any other is pointed at the original."""
        written = path.readlink()
        stays_inside = Path(os.path.normpath(path.parent / written)).is_relative_to(self._folder)
        if stays_inside and sys.platform != "win32":
            self.place_of(path).symlink_to(written)
        else:
            self._link(path)

    def _link(self, path: Path) -> None:
        self.linked.append(path)
        if path.is_dir():
            set_link(self.place_of(path), path)
        elif sys.platform != "win32":
            self.place_of(path).symlink_to(path)
        elif path.is_relative_to(self._folder) or path.stat().st_size <= LARGEST_COPIED_BYTES:
            shutil.copy2(path, self.place_of(path))  # a link to a file needs a privilege there


def _is_data_set(folder: Path) -> bool:
    """Return whether a walk from the top of the folder finds much data before it finds any Python code."""
    waiting, entries, size = deque([str(folder)]), 0, 0
    while waiting:
        with suppress(PermissionError), os.scandir(waiting.popleft()) as listing:
            for entry in listing:
                if entry.name.endswith(".py"):
                    return False
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                entries += 1
                size += entry.stat(follow_symlinks=False).st_size
                if entries > LARGEST_COPIED_FOLDER:
                    return True
        if size > LARGEST_COPIED_BYTES:
            return True
    return False
