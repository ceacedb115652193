"""A project's `.envkit/` folder: a link for each target, the generations, and the history of the links."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from envkit import progress, settings
from envkit.errors import EnvkitError, InputError
from envkit.file_locks import exclusively
from envkit.files import (
    empty_folder,
    holds_links,
    is_link,
    read_versioned_json,
    remove_link,
    remove_tree,
    write_atomically,
    write_json,
)
from envkit.install.layout import INSTALLED_LOCK, OWNER_RECORD
from envkit.workspace import links, registry
from envkit.workspace.generation import Generation

FORMAT = 1
LABEL_MARK = "@"
"""Separates a manifest's label from a target's name, which never contains it."""
_FOLDER = ".envkit"


class Home:
    """The environments of one manifest.

    An *entry* is a generation's place in `.g/`: the prefix itself, or a link to one under ENVKIT_ENVS_DIR.
    """

    def __init__(self, root: Path, label: str = "") -> None:
        self.root = root
        self.folder = root / _FOLDER / f"{LABEL_MARK}{label}" if label else root / _FOLDER
        # The name is short because Windows limits a path's length, and Linux a script's first line.
        self._generations = self.folder / ".g"
        self._history_file = self.folder / ".history.json"
        self._past_locks = self.folder / ".past"

    @classmethod
    def all_in(cls, root: Path) -> "list[Home]":
        """Return the home of every manifest in the project's folder."""
        labelled = root.glob(f"{_FOLDER}/{LABEL_MARK}*")
        return [cls(root), *(cls(root, folder.name.removeprefix(LABEL_MARK)) for folder in labelled)]

    def exists(self) -> bool:
        """Return whether anything has ever been installed here."""
        return self._history_file.exists()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other envkits from changing this manifest's locks and environments during the block."""
        self.folder.mkdir(parents=True, exist_ok=True)
        ignore = self.root / _FOLDER / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")
        with exclusively(self.folder / ".lock", f"Waiting for another envkit in {self.root}..."):
            registry.remember(self.root)
            try:
                yield
            finally:
                registry.remember(self.root)  # the block may have written new locks

    def lasting_path(self, target: str) -> Path | None:
        """Return the link that always leads to the target's current generation, if the disk has links."""
        link = self._link(target)
        return link if is_link(link) else None

    def _link(self, target: str) -> Path:
        return self.folder / target

    def current(self, target: str) -> Generation | None:
        """Return the generation that the target's link leads to."""
        link = self._link(target)
        entry = links.destination(link) if link.parent == self.folder else None
        return Generation.at(self._generations / entry.name) if entry else None

    def installed_names(self) -> list[str]:
        """Return the names of the targets that have a current generation."""
        return sorted(link.name for link in self.folder.glob("[!.]*") if self.current(link.name))

    def last_target(self) -> str | None:
        """Return the target that was installed or chosen last, or else any that is installed."""
        candidates = [self._history()["last"], *self.installed_names()]
        return next((name for name in candidates if name and self.current(name)), None)

    def previous(self, target: str) -> Generation | None:
        """Return the target's most recently retired generation whose lock differs from the current one."""
        current = self.current(target)
        earlier = (generation for generation, _ in self.retired_generations(target))
        return next((each for each in earlier if not current or not current.has_lock_of(each)), None)

    def retired_generations(self, target: str) -> Iterator[tuple[Generation, float]]:
        """Yield each generation that the target's link has moved away from, and when, latest first."""
        for name, when in sorted(self.retired().items(), key=lambda item: item[1], reverse=True):
            generation = Generation.at(self._generations / name)
            if generation and generation.target == target:
                yield generation, when

    def retired(self) -> dict[str, float]:
        """Return, by generation name, the time at which a target's link last moved away from it."""
        return dict(self._history()["retired"])

    def entries(self) -> list[Path]:
        return sorted(self._generations.glob("[!.]*"))

    def linked_names(self) -> set[str]:
        """Return the names of the entries that the targets' links lead to, even if they cannot be read."""
        return {entry.name for entry in map(links.destination, self.folder.glob("[!.]*")) if entry}

    def elsewhere(self) -> Path | None:
        """Return the folder in which new generations go, or None if they go into this one."""
        if chosen := settings.envs_dir():
            return chosen
        # Conda packages contain symbolic links, except on Windows.
        if sys.platform == "win32" or holds_links(self.folder):
            return None
        return settings.spare_envs_dir()

    @contextmanager
    def new_entry(self, target: str) -> Iterator[Path]:
        """Yield the entry for a new generation, and remove its files if the block fails before `switch`."""
        entry = self._generations / os.urandom(3).hex()
        self._generations.mkdir(exist_ok=True)
        elsewhere = self.elsewhere()
        if elsewhere:
            prefix = elsewhere / f"{entry.name}{os.urandom(2).hex()}"
            prefix.mkdir(parents=True)
            self._record_owner(prefix)
            links.point(entry, prefix)
        else:
            entry.mkdir()
        with self.removing_on_failure(entry, target):
            yield entry

    @contextmanager
    def removing_on_failure(self, entry: Path, target: str) -> Iterator[None]:
        """Remove the entry's files if the block fails before `switch` has made it the target's."""
        try:
            yield
        except BaseException:
            current = self.current(target)
            if not current or current.entry != entry:
                if links.destination(entry):
                    # The installer's threads may still write there, so the next `prepare` finishes the job.
                    empty_folder(links.followed(entry), keep=OWNER_RECORD)
                else:
                    remove_tree(entry)
            raise

    def is_in_usual_place(self, generation: Generation) -> bool:
        """Return whether the generation is where it was installed, and where a new one would go."""
        folder = self.elsewhere() or self._generations
        return not generation.has_moved(self.root) and generation.prefix.parent == folder.resolve()

    def give_up(self, generation: Generation) -> bool:
        """Turn a retired generation into an unfinished entry. Return False if a job has just started in it.

        Its lock is kept, since a job may have logged the digest of one that was never committed.
        """
        past_lock = self._past_locks / f"{generation.digest[:16]}-{generation.target}.yml"
        if not past_lock.exists():
            write_atomically(past_lock, (generation.prefix / INSTALLED_LOCK).read_bytes())
        if links.destination(generation.entry):
            self._record_owner(generation.prefix)
        # The history goes first: `prepare` removes what a kill leaves only if the history does not name it.
        history = self._history()
        others = {name: when for name, when in history["retired"].items() if name != generation.name}
        write_json(self._history_file, history | {"retired": others})
        is_given_up = generation.give_up()
        if not is_given_up:
            write_json(self._history_file, history)
        return is_given_up

    def past_locks(self) -> list[Path]:
        """Return the locks of the generations that were given up."""
        return sorted(self._past_locks.glob("[!.]*"))

    def _record_owner(self, prefix: Path) -> None:
        write_json(prefix / OWNER_RECORD, {"format": FORMAT, "project": str(self.root)})

    def owner_of(self, entry: Path) -> Path | None:
        """Return the folder of the project that made the entry's prefix, or None if nothing records that.

        A copy of a project has links to the original's generations under ENVKIT_ENVS_DIR. So has a project
        that was moved, and while the old place cannot be seen, the two look the same.
        """
        if links.destination(entry) is None:
            return self.root
        if generation := Generation.at(entry):
            return generation.project.resolve()
        record = read_versioned_json(links.followed(entry) / OWNER_RECORD, FORMAT) or {}
        return Path(record["project"]).resolve() if isinstance(record.get("project"), str) else None

    def discard(self, entry: Path) -> None:
        """Remove an entry, and also the prefix that it links to if this project made that."""
        prefix = links.followed(entry)
        is_elsewhere = links.destination(entry) is not None
        if self.owner_of(entry) == self.root:
            generation = Generation.at(entry)
            if is_elsewhere:
                with suppress(OSError):  # the disk may be full, and older generations lack this record
                    self._record_owner(prefix)
            if generation:
                # Its record goes first, so that what an interruption leaves is seen to be unfinished.
                remove_tree(generation.state_dir)
            if is_elsewhere and not empty_folder(prefix, keep=OWNER_RECORD):
                return
            remove_tree(prefix)
        if is_elsewhere:
            entry.unlink()

    def prepare(self, target: str) -> None:
        """Check that the target's link can be set, and remove what killed runs left. Hold `exclusive`."""
        self._check_link(target)
        ever_current = self.linked_names() | self.retired().keys()
        for entry in self.entries():
            if entry.name not in ever_current and not Generation.at(entry):
                self.discard(entry)
        for temporary in self.folder.glob(".*.????????.tmp"):
            remove_link(temporary)
        if not links.destination(self._link(target)) and not holds_links(self.folder):
            elsewhere = self.elsewhere()
            place = f", in {elsewhere}" if elsewhere else ""
            progress.warn(
                f"this disk has no links, so {self._link(target)} will be a file that names the "
                f"environment{place}. "
                "envkit's commands work as usual. An editor or `conda activate` needs the environment's own "
                "path, which `create` prints and which changes with each upgrade."
            )

    def _check_link(self, target: str) -> None:
        link = self._link(target)
        # A lock that is given with --lockfile can hold any name.
        if link.parent != self.folder or target.startswith(".") or LABEL_MARK in target:
            raise InputError(f"'{target}' cannot name a target", hint="Lock the project again.")
        if link.exists() and not links.destination(link):
            why = "envkit keeps a link there, and will not delete what stands in its place."
            raise EnvkitError(f"{link} is not a link", why, "Move it away, and try again.")

    def switch(self, generation: Generation) -> None:
        """Make the generation its target's current one, and record when the one before it was retired."""
        history = self._history()
        leaving = self.current(generation.target)
        if leaving and leaving.entry != generation.entry:
            history["retired"][leaving.name] = time.time()
        present = {entry.name for entry in self.entries()}
        history["retired"] = {name: when for name, when in history["retired"].items() if name in present}
        history["last"] = generation.target
        if history != self._history():
            write_json(self._history_file, history)
        links.point(self._link(generation.target), generation.entry.relative_to(self.folder))

    def choose(self, target: str) -> None:
        """Make this the target of the commands that name none."""
        if self._history()["last"] != target:
            with self.exclusive():
                write_json(self._history_file, self._history() | {"last": target})

    @contextmanager
    def keeping_choice(self) -> Iterator[None]:
        """Let the block install other targets without changing the one of the commands that name none."""
        chosen = self.last_target()
        try:
            yield
        finally:
            if chosen:
                self.choose(chosen)

    def _history(self) -> dict[str, Any]:
        """Return the stored history, or an empty one if it is absent or damaged."""
        empty: dict[str, Any] = {"format": FORMAT, "last": None, "retired": {}}
        history = read_versioned_json(self._history_file, FORMAT) or empty
        is_valid = history.keys() >= empty.keys() and isinstance(history["retired"], dict)
        return history if is_valid else empty
