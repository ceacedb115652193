"""A target's nightlies by day, each locked with every other pin held."""

from dataclasses import replace
from datetime import date

from envkit.errors import InputError, NoSolutionError
from envkit.legacy import credentials
from envkit.lock.model import Lock, Options
from envkit.lock.staleness import stale_reasons
from envkit.manifest import names
from envkit.manifest.model import CondaSpec
from envkit.manifest.request import Request
from envkit.resolve.intent import read_intent
from envkit.resolve.pins import Pins
from envkit.resolve.resolver import resolve
from envkit.resolve.solver import Registries
from envkit.resolve.torch_builds import Catalogue, nightly_day
from envkit.resolve.torch_options import torch_options
from envkit.targets.facts import FAMILY

_FARTHEST_STAND_IN = 7


class Nightlies:
    def __init__(self, request: Request, lock: Lock | None, good: str, bad: str) -> None:
        """`lock` is the project's, whose pins are the ones to hold."""
        self._options = Options(relax=bool(lock and lock.options.relax))
        self._request, self._previous = _unpinned(request, lock), lock
        self._registries = Registries()
        self.is_held = False
        """Whether there is a whole set of pins yet."""
        for url in request.urls():
            credentials.register(url)
        self.days = self._days_of_one_variant(good, bad)
        if lock and not stale_reasons(lock, request):
            self.hold(lock)

    def hold(self, lock: Lock) -> None:
        """Its other packages move only where a nightly forces them to, and its Python never."""
        others = (spec for spec in self._request.conda if spec.name != "python")
        self._request = replace(self._request, conda=(*others, CondaSpec("python", f"=={lock.python}")))
        self._previous, self.is_held = lock, True

    def lock(self, day: str) -> Lock:
        """Raises NoSolutionError for a day with no coherent set."""
        pins = Pins(self._previous, frozenset(FAMILY))
        return resolve(self._request, self._registries, pins, replace(self._options, nightly=day))

    def stand_ins(self, day: str, *, later_first: bool) -> list[str]:
        """The day, then those near it. The side away from the other end comes first: it loses nothing."""

        def offset(other: str) -> int:
            return (date.fromisoformat(other) - date.fromisoformat(day)).days * (1 if later_first else -1)

        near = [other for other in self.days if abs(offset(other)) <= _FARTHEST_STAND_IN]
        if not near:
            raise NoSolutionError(
                f"there is no nightly of {day} for {self._request.target.name}, nor within a week of it",
                f"The index lists {self.days[0]} to {self.days[-1]}.",
                "Choose dates in that range.",
            )
        return sorted(near, key=lambda other: (offset(other) < 0, abs(offset(other))))

    def _days_of_one_variant(self, good: str, bad: str) -> list[str]:
        """A change of CUDA version half-way would be taken for a change in torch."""
        intent = read_intent(self._request, self._options, False)
        if not intent.family:
            raise InputError(
                "the manifest does not take torch from an index", hint="Add torch to it by name."
            )
        days: dict[str, set[str]] = {}
        for build in torch_options(intent, Catalogue(intent, self._registries.pages, self._previous)).ranked:
            days.setdefault(build.variant, set()).add(str(nightly_day(build.version)))
        locked = self._previous.torch.variant if self._previous and self._previous.torch else None

        def merit(variant: str) -> tuple[bool, bool, bool]:
            first, last = min(days[variant]), max(days[variant])
            return first <= good and bad <= last, first < bad and good < last, variant == locked

        variant = max(days, key=merit)
        if intent.target.accelerator in ("cuda", "rocm"):
            self._request = replace(self._request, target=replace(intent.target, variant=variant))
        return sorted(days[variant])


def _unpinned(request: Request, lock: Lock | None) -> Request:
    """The request with whatever ties the torch family to one day or release taken out."""
    target = request.target
    intent = read_intent(request, lock.options if lock else Options(), target.source == "conda-forge")
    if intent.channel != "nightly":
        raise InputError(
            f"{target.name} does not take nightlies",
            hint=f"Pass --target {target.base.removesuffix('-rc')}-nightly, or one that is based on it.",
        )
    pip = (replace(line, specifier="", hashes=()) if line.name in FAMILY else line for line in request.pip)
    conda = (
        replace(spec, version="") if names.pypi_name(spec.name) in FAMILY else spec for spec in request.conda
    )
    target = replace(target, channel="nightly", nightly=None, variant=intent.want.variant)
    return replace(request, target=target, pip=tuple(pip), conda=tuple(conda))
