"""Read each of a project's files once, and save the results so that later commands need not parse it."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from envkit import __version__, cache_layout, settings
from envkit.files import write_atomically
from envkit.project_code import statements
from envkit.project_code.own_modules import files_run_by, search_path
from envkit.project_code.statements import FileImports, Import

_BYTES_WORTH_SAVING = 50_000
"""Less code than this is parsed in a few hundredths of a second, so a small project never uses the cache."""


class Reader:
    """Answers questions about files that do not change while it is in use."""

    def __init__(self, memo_name: str | None = None) -> None:
        """`memo_name` names the file in the cache that may hold an earlier command's results."""
        self._memo_name = memo_name
        self._read: dict[tuple[Path, str], FileImports | None] = {}
        self._by_content: dict[str, FileImports] = {}
        self._bytes_read = self._bytes_parsed = 0
        self._search_paths: dict[Path, list[Path]] = {}
        self._files_run: dict[tuple[Import, Path, tuple[Path, ...]], list[Path] | None] = {}

    def imports_in(self, file: Path, entry: str) -> FileImports | None:
        """Do as `statements.imports_of` for a file. Raise OSError if it cannot be read."""
        if (file, entry) not in self._read:
            self._read[file, entry] = self._imports_of(file.read_bytes(), entry)
        return self._read[file, entry]

    def search_path(self, root: Path, importer: Path) -> list[Path]:
        if importer not in self._search_paths:
            self._search_paths[importer] = search_path(root, importer)
        return self._search_paths[importer]

    def files_run_by(self, statement: Import, importer: Path, folders: Sequence[Path]) -> list[Path] | None:
        key = (statement, importer, tuple(folders))
        if key not in self._files_run:
            self._files_run[key] = files_run_by(statement, importer, folders)
        return self._files_run[key]

    def save(self) -> None:
        """Replace the saved results with this reader's, if it had much to parse."""
        if self._memo_name and self._bytes_parsed > _BYTES_WORTH_SAVING:
            results = {key: vars(found) for key, found in self._by_content.items()}
            text = json.dumps({"made_by": _made_by(), "results": results}, default=sorted)
            with suppress(OSError):
                write_atomically(_memo_path(self._memo_name), text)

    def _imports_of(self, source: bytes, entry: str) -> FileImports | None:
        key = f"{hashlib.sha256(source).hexdigest()[:32]} {entry}"
        self._bytes_read += len(source)
        is_large = self._bytes_read > _BYTES_WORTH_SAVING
        if is_large and key in self._saved:
            self._by_content[key] = _from_json(self._saved[key])
            return self._by_content[key]
        found = statements.imports_of(source, entry)
        # The variables that a script sets may be secrets, so they are never saved.
        if is_large and found and not found.variables:
            self._by_content[key] = found
            self._bytes_parsed += len(source)
        return found

    @cached_property
    def _saved(self) -> dict[str, Any]:
        if self._memo_name:
            with suppress(OSError, ValueError, KeyError, TypeError):
                memo = json.loads(_memo_path(self._memo_name).read_bytes())
                return dict(memo["results"]) if memo["made_by"] == _made_by() else {}
        return {}


@contextmanager
def saving_reader(root: Path, part: str) -> Iterator[Reader]:
    """Yield a reader that starts from the last results for this part of the project, and saves its own."""
    reader = Reader(f"{part}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}")
    yield reader
    reader.save()


def _memo_path(name: str) -> Path:
    return settings.cache_dir() / cache_layout.MEMOS / name


def _made_by() -> str:
    """Name this envkit and its Python, since others may read the same source differently."""
    return f"{__version__} {Path(statements.__file__).stat().st_mtime_ns} {sys.version_info[:2]}"


def _from_json(saved: dict[str, Any]) -> FileImports:
    imports = [Import(module, tuple(names), line, level) for module, names, line, level in saved["imports"]]
    return replace(FileImports(**saved), imports=imports, called=set(saved["called"]))
