"""List a target's nightlies by day, and lock any of them while every other package stays as it is."""

from dataclasses import replace
from datetime import date

from envkit.backends.indexes import Indexes
from envkit.errors import InputError, NoSolutionError
from envkit.lock.model import Lock, Options
from envkit.lock.nightly import day_of
from envkit.lock.staleness import stale_reasons
from envkit.manifest import names
from envkit.manifest.model import CondaSpec
from envkit.manifest.request import Request
from envkit.net.session import Session
from envkit.resolve.pins import Pins
from envkit.resolve.reading.first_question import first_question
from envkit.resolve.resolver import Resolver
from envkit.resolve.torch.candidates import candidates
from envkit.resolve.torch.catalogue import Catalogue
from envkit.targets.facts import FAMILY

_MOST_DAYS_AWAY = 7


class Nightlies:
    def __init__(self, session: Session, request: Request, lock: Lock | None, good: str, bad: str) -> None:
        """`lock` is the project's, whose pins are the ones to hold."""
        self._options = Options(relax=bool(lock and lock.options.relax))
        self._request, self._previous = _unpinned(request, lock), lock
        self._resolver = Resolver(session)
        self.is_held = False
        """Whether there is a whole set of pins yet."""
        self.days = self._days_of_one_variant(good, bad)
        if lock and not stale_reasons(lock, request):
            self.hold(lock)

    def hold(self, lock: Lock) -> None:
        """Keep this lock's other packages from now on, unless a nightly forces one to move.

        Its Python never moves.
        """
        others = (spec for spec in self._request.conda if spec.name != "python")
        self._request = replace(self._request, conda=(*others, CondaSpec("python", f"=={lock.python}")))
        self._previous, self.is_held = lock, True

    def lock(self, day: str) -> Lock:
        """Lock that day's nightly. Raise NoSolutionError if torch and its companions do not match."""
        pins = Pins(self._previous, frozenset(FAMILY))
        return self._resolver.lock(self._request, replace(self._options, nightly=day), pins)

    def days_near(self, day: str, *, later_first: bool) -> list[str]:
        """Return the day and those within a week of it, in the order to try them as an end.

        Days away from the range's other end come first, since they cannot skip the first bad nightly.
        """

        def offset(other: str) -> int:
            return (date.fromisoformat(other) - date.fromisoformat(day)).days * (1 if later_first else -1)

        near = [other for other in self.days if abs(offset(other)) <= _MOST_DAYS_AWAY]
        if not near:
            raise NoSolutionError(
                f"there is no nightly of {day} for {self._request.target.name}, nor within a week of it",
                f"The index lists {self.days[0]} to {self.days[-1]}.",
                "Choose dates in that range.",
            )
        return sorted(near, key=lambda other: (offset(other) < 0, abs(offset(other))))

    def _days_of_one_variant(self, good: str, bad: str) -> list[str]:
        """Choose the variant that best covers the range, and return its days.

        A change of CUDA version half-way would be mistaken for a change in torch.
        """
        question = first_question(self._request, self._options, False)
        if not question.family:
            raise InputError(
                "the manifest does not take torch from an index", hint="Add torch to it by name."
            )
        days: dict[str, set[str]] = {}
        indexes = Indexes(self._resolver.session, question.pip_options, self._request.root)
        for build in candidates(question, Catalogue(question, indexes, self._previous), Pins()).ranked:
            days.setdefault(build.variant, set()).add(str(day_of(build.version)))
        locked = self._previous.torch.variant if self._previous and self._previous.torch else None

        def merit(variant: str) -> tuple[bool, bool, bool]:
            first, last = min(days[variant]), max(days[variant])
            return first <= good and bad <= last, first < bad and good < last, variant == locked

        variant = max(days, key=merit)
        if question.target.accelerator in ("cuda", "rocm"):
            self._request = replace(self._request, target=replace(question.target, variant=variant))
        return sorted(days[variant])


def _unpinned(request: Request, lock: Lock | None) -> Request:
    """Return the request without anything that ties the torch family to one day or release."""
    target = request.target
    question = first_question(request, lock.options if lock else Options(), target.source == "conda-forge")
    if question.channel != "nightly":
        raise InputError(
            f"{target.name} does not take nightlies",
            hint=f"Pass --target {target.base.removesuffix('-rc')}-nightly, or one that is based on it.",
        )
    pip = (replace(line, specifier="", hashes=()) if line.name in FAMILY else line for line in request.pip)
    conda = (
        replace(spec, version="") if names.pypi_name(spec.name) in FAMILY else spec for spec in request.conda
    )
    target = replace(target, channel="nightly", nightly=None, variant=question.torch_filter.variant)
    return replace(request, target=target, pip=tuple(pip), conda=tuple(conda))
