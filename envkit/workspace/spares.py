"""Find the old generations that nothing needs, so that a new one replaces them and they do not pile up."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from envkit.files import remove_tree
from envkit.install import layout, update
from envkit.lock.model import Lock
from envkit.workspace import drift
from envkit.workspace.generation import Generation
from envkit.workspace.home import Home
from envkit.workspace.use import Use, use_of


class Place(NamedTuple):
    """Where a new generation goes."""

    entry: Path
    earlier: Lock | None
    """The lock that is installed there already, if it is not empty."""


class Spare(NamedTuple):
    generation: Generation
    retired: float


@contextmanager
def place_for(home: Home, lock: Lock, spares: Iterable[Spare], may_update: bool) -> Iterator[Place]:
    """Yield a place for a generation of the lock, and remove it if the block fails before `Home.switch`.

    That is one of the spare generations, if one can be updated to the lock. The others are removed.
    """
    target, chosen = lock.target.name, None
    for spare, retired in spares:
        fits = home.is_in_usual_place(spare) and update.differ_only_in_wheels(spare.lock, lock)
        # Locking may have taken minutes since it was found.
        if use_of(spare, retired, may_unmark=False) != Use.NONE or not home.give_up(spare):
            continue
        if may_update and fits and not chosen:
            chosen = spare
        else:
            home.discard(spare.entry)
    if chosen:
        with home.removing_on_failure(chosen.entry, target):
            yield Place(chosen.entry, chosen.lock)
    else:
        with home.new_entry(target) as entry:
            yield Place(entry, None)


def spares_of(home: Home, target: str) -> Iterator[Spare]:
    """Yield the target's unchanged generations that no link, `rollback` or job needs, latest first."""
    previous = home.previous(target)
    needed = home.linked_names() | ({previous.name} if previous else set())
    for generation, retired in home.retired_generations(target):
        if generation.name in needed or home.owner_of(generation.entry) != home.root:
            continue
        if use_of(generation, retired, may_unmark=True) != Use.NONE:
            continue
        if generation.readable_lock and drift.is_as_installed(generation.prefix, generation.finished):
            yield Spare(generation, retired)
        else:
            # Without this folder it counts as possibly in use, so it is left to `clean` and not read again.
            remove_tree(generation.prefix / layout.USE_MARKS)
