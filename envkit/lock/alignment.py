"""Find the pin that would give all of a project's targets the same release of torch."""

from collections.abc import Iterable
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from envkit.lock.model import Lock
from envkit.targets import choice, facts


@dataclass(frozen=True)
class Misalignment:
    """The different torch releases that a project's targets have."""

    releases: dict[str, list[str]]
    """The targets on each release, oldest release first."""
    pin: str | None
    """The line that would give every target the oldest release, or None if some target cannot run it."""


def misalignment(locks: Iterable[Lock]) -> Misalignment | None:
    """Return how the locks' torch releases differ, or None if they agree.

    Nightlies and release candidates are ahead on purpose, so they are left out.
    """
    stable = [lock for lock in locks if lock.torch and lock.torch.channel == "stable"]
    releases: dict[str, list[str]] = {}
    for lock in sorted(stable, key=lambda lock: facts.numbers(_release(lock))):
        releases.setdefault(_release(lock), []).append(lock.target.name)
    if len(releases) < 2:
        return None
    oldest = next(iter(releases))
    suits_all = all(_suits(lock, oldest) for lock in stable)
    return Misalignment(releases, f"torch=={oldest}" if suits_all else None)


def _release(lock: Lock) -> str:
    """Return the version of a lock's torch, without its local label."""
    return lock.torch.version.partition("+")[0] if lock.torch else ""


def _suits(lock: Lock, release: str) -> bool:
    """Return whether the bundled data has a build of that release for the lock's target.

    A release that the data does not know is taken to suit.
    """
    if _release(lock) == release or not facts.release(release):
        return True
    target = lock.target
    sources = ("pytorch",) if target.source == "conda-forge" else choice.sources_for(target, "stable")
    builds = [build for source in sources for build in choice.known_builds(target, source)]
    wanted = choice.TorchFilter(SpecifierSet(f"=={facts.series(release)}.*"), variant=target.variant)
    return bool(choice.rank(builds, target, wanted))
