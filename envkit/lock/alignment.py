"""When a team's targets end on different torch releases, the pin that would bring them together."""

from collections.abc import Iterable
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from envkit.lock.model import Lock
from envkit.targets import choice, facts


@dataclass(frozen=True)
class Misalignment:
    releases: dict[str, list[str]]
    """The targets on each release, oldest release first."""
    pin: str | None
    """None when no release suits them all."""


def misalignment(locks: Iterable[Lock]) -> Misalignment | None:
    """Nightlies and release candidates are ahead on purpose, so they are left out."""
    stable = [lock for lock in locks if lock.torch and lock.torch.channel == "stable"]
    releases: dict[str, list[str]] = {}
    for lock in sorted(stable, key=lambda lock: facts.numbers(_release(lock))):
        releases.setdefault(_release(lock), []).append(lock.target.name)
    if len(releases) < 2:
        return None
    oldest = next(iter(releases))
    return Misalignment(
        releases, f"torch=={oldest}" if all(_suits(lock, oldest) for lock in stable) else None
    )


def _release(lock: Lock) -> str:
    return lock.torch.version.partition("+")[0] if lock.torch else ""


def _suits(lock: Lock, release: str) -> bool:
    """Judged from the bundled data, which knows nothing against a release that it has not heard of."""
    if _release(lock) == release or not facts.release(release):
        return True
    target = lock.target
    sources = ("pytorch",) if target.source == "conda-forge" else choice.sources_for(target, "stable")
    builds = [build for source in sources for build in choice.known_builds(target, source)]
    wanted = choice.TorchFilter(SpecifierSet(f"=={facts.series(release)}.*"), variant=target.variant)
    return bool(choice.rank(builds, target, wanted))
