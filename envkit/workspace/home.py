"""`.envkit/`: a link for each target, the generations behind them, and the order in which they served."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from envkit import progress, settings
from envkit.errors import EnvkitError, InputError
from envkit.file_locks import exclusively
from envkit.files import holds_links, is_link, read_versioned_json, remove_link, remove_tree, write_json
from envkit.workspace import links, registry
from envkit.workspace.generation import Generation

FORMAT = 1
LABEL_MARK = "@"
"""No target's name has it."""
_FOLDER = ".envkit"


class Home:
    def __init__(self, root: Path, label: str = "") -> None:
        self.root = root
        self.folder = root / _FOLDER / (label and LABEL_MARK + label)
        # Short, for Windows' limit on paths and Linux's on a script's first line.
        self._generations = self.folder / ".g"
        self._history_file = self.folder / ".history.json"

    @classmethod
    def all_in(cls, root: Path) -> "list[Home]":
        """Of every manifest in the folder."""
        labelled = root.glob(f"{_FOLDER}/{LABEL_MARK}*")
        return [cls(root), *(cls(root, folder.name.removeprefix(LABEL_MARK)) for folder in labelled)]

    def exists(self) -> bool:
        return self._history_file.exists()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        ignore = self.root / _FOLDER / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")
        registry.remember(self.root)
        with exclusively(self.folder / ".lock", f"Waiting for another envkit in {self.root}..."):
            yield

    def lasting_path(self, target: str) -> Path | None:
        """The path that always leads to the target's current generation. A disk without links has none."""
        return self._link(target) if is_link(self._link(target)) else None

    def _link(self, target: str) -> Path:
        return self.folder / target

    def current(self, target: str) -> Generation | None:
        link = self._link(target)
        entry = links.destination(link) if link.parent == self.folder else None
        return Generation.at(self._generations / entry.name) if entry else None

    def installed_names(self) -> list[str]:
        return sorted(link.name for link in self.folder.glob("[!.]*") if self.current(link.name))

    def last_target(self) -> str | None:
        candidates = [self._history()["last"], *self.installed_names()]
        return next((name for name in candidates if name and self.current(name)), None)

    def previous(self, target: str) -> Generation | None:
        """The one that served this target last, with another lock than the current one's."""
        current, retired = self.current(target), self.retired()
        for name in sorted(retired, key=retired.__getitem__, reverse=True):
            generation = Generation.at(self._generations / name)
            if not generation or generation.target != target:
                continue
            if not current or not current.has_lock_of(generation):
                return generation
        return None

    def retired(self) -> dict[str, float]:
        """When each generation's link last moved away from it."""
        return dict(self._history()["retired"])

    def entries(self) -> list[Path]:
        return sorted(self._generations.glob("[!.]*"))

    def elsewhere(self) -> Path | None:
        """Where environments go, if not into this folder. Except on Windows, conda's packages hold links."""
        if chosen := settings.envs_dir():
            return chosen
        return None if sys.platform == "win32" or holds_links(self.folder) else settings.spare_envs_dir()

    @contextmanager
    def new_entry(self, target: str) -> Iterator[Path]:
        """An empty folder for a generation, or a link to one. It goes if the block fails before `switch`."""
        entry = self._generations / os.urandom(3).hex()
        self._generations.mkdir(exist_ok=True)
        if elsewhere := self.elsewhere():
            prefix = elsewhere / f"{entry.name}{os.urandom(2).hex()}"
            prefix.mkdir(parents=True)
            links.point(entry, prefix)
        else:
            entry.mkdir()
        try:
            yield entry
        except BaseException:
            current = self.current(target)
            if not current or current.entry != entry:
                # A link to it stays for the next `prepare`: the installer's threads may still write there.
                remove_tree(links.followed(entry))
            raise

    def discard(self, entry: Path) -> None:
        """The record goes first, so that what an interruption leaves is taken for unfinished."""
        generation = Generation.at(entry)
        # A copy of a project links to the original's generations under ENVKIT_ENVS_DIR, and must leave them.
        original = generation.project / entry.relative_to(self.root) if generation else entry
        is_elsewhere = links.destination(entry) is not None
        is_borrowed = is_elsewhere and original != entry and original.exists()
        if not is_borrowed:
            if generation:
                remove_tree(generation.state_dir)
            remove_tree(links.followed(entry))
        if is_elsewhere and (is_borrowed or not links.followed(entry).exists()):
            entry.unlink()

    def prepare(self, target: str) -> None:
        """Check that the target's link can be set, and remove what killed runs left. Hold `exclusive`."""
        self._check_link(target)
        linked = {entry.name for entry in map(links.destination, self.folder.glob("[!.]*")) if entry}
        served = linked | self.retired().keys()
        for entry in self.entries():
            if entry.name not in served and not Generation.at(entry):
                self.discard(entry)
        for temporary in self.folder.glob(".*.????????.tmp"):
            remove_link(temporary)
        if not links.destination(self._link(target)) and not holds_links(self.folder):
            place = f", in {elsewhere}" if (elsewhere := self.elsewhere()) else ""
            progress.warn(
                f"this disk has no links, so {self._link(target)} will be a file that names the "
                f"environment{place}. "
                "envkit's commands work as usual. An editor or `conda activate` needs the environment's own "
                "path, which `create` prints and which changes with each upgrade."
            )

    def _check_link(self, target: str) -> None:
        link = self._link(target)
        # --lockfile can give any name.
        if link.parent != self.folder or target.startswith(".") or LABEL_MARK in target:
            raise InputError(f"'{target}' cannot name a target", hint="Lock the project again.")
        if link.exists() and not links.destination(link):
            why = "envkit keeps a link there, and will not delete what stands in its place."
            raise EnvkitError(f"{link} is not a link", why, "Move it away, and try again.")

    def switch(self, generation: Generation) -> None:
        history, leaving = self._history(), self.current(generation.target)
        if leaving and leaving.entry != generation.entry:
            history["retired"][leaving.name] = time.time()
        present = {entry.name for entry in self.entries()}
        history["retired"] = {name: when for name, when in history["retired"].items() if name in present}
        history["last"] = generation.target
        if history != self._history():
            write_json(self._history_file, history)
        links.point(self._link(generation.target), generation.entry.relative_to(self.folder))

    def choose(self, target: str) -> None:
        """Make it the target of commands that name none."""
        if self._history()["last"] != target:
            with self.exclusive():
                write_json(self._history_file, self._history() | {"last": target})

    def _history(self) -> dict[str, Any]:
        empty: dict[str, Any] = {"format": FORMAT, "last": None, "retired": {}}
        history = read_versioned_json(self._history_file, FORMAT) or empty
        return history if history.keys() >= empty.keys() and isinstance(history["retired"], dict) else empty
