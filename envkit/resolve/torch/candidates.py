"""Rank the builds of torch that would do for a question, asking as few indexes as possible."""

from dataclasses import dataclass, replace

from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.lock.nightly import LISTED_DAYS, day_of
from envkit.net.mirrors import TORCH
from envkit.resolve.pins import Pins
from envkit.resolve.question import Question
from envkit.resolve.torch.catalogue import Catalogue
from envkit.resolve.torch.preview import KINDS, known_builds, sources_of
from envkit.targets import choice
from envkit.targets.choice import Build

FUTURE_VERSION = "999"
"""A range that allows this version has no upper bound."""


class NotBuiltError(NoSolutionError):
    """The index lacks a whole day or variant, which is no fault of any line of the manifest."""


@dataclass(frozen=True)
class Candidates:
    """The builds of torch that the indexes have for a question."""

    ranked: list[Build]
    """Those that will do, best first. Never empty."""
    builds: list[Build]
    newest: Version
    catalogue: Catalogue
    kept: Build | None = None
    """The previous lock's, if it will still do."""
    may_widen: bool = False
    """Whether an index that was not asked has a release that these lack for the target's GPU or driver."""

    def to_try(self, question: Question, python_minor: int) -> list[Build]:
        """Return the builds of the next index to solve with, or none if no index is left.

        PyPI's builds of the hinted variant count as an index of their own.
        """
        search = question.torch_search
        indexes: dict[tuple[str, object], list[Build]] = {}
        better = self.ranked[: self.ranked.index(search.to_beat)] if search.to_beat else self.ranked
        offered = better if question.channel == "nightly" else self.ranked
        for build in offered:
            is_usable = python_minor in build.pythons and question.prebuilt.admits(build)
            if is_usable and build not in search.passed:
                is_hinted = build.variant == question.torch_filter.hint
                key = is_hinted if build.source == "pypi" else build.variant
                indexes.setdefault((build.source, key), []).append(build)
        hopeful = [builds for builds in indexes.values() if builds[0] in better]
        return max(hopeful, key=lambda builds: self.kept in builds, default=[])


def candidates(question: Question, catalogue: Catalogue, pins: Pins) -> Candidates:
    """List and rank the builds for the question, or raise NoSolutionError if none would do."""
    target, wanted = question.target, question.torch_filter
    known = known_builds(question) if question.channel == "stable" else []
    _refuse_from_data(question, known)
    first, *others = sources_of(question)
    builds = catalogue.builds(first)
    if question.channel == "nightly":
        catalogue.find_delisted(builds)
        builds = catalogue.builds(first)
    if others and (question.torch_search.all_sources or _could_do_better(question, builds, known)):
        builds += catalogue.builds(others.pop())
    if not builds and first == "pytorch":
        raise _nothing_listed(question, catalogue)
    ranked = choice.rank(builds, target, wanted)
    if not ranked:
        raise choice.refusal(builds, target, wanted)
    published = [file.version for file in catalogue.on_pypi()] if first == "pypi" else []
    bundled = [] if question.options.exclude_newer or first == "pypi" else known
    bundled = [build for build in bundled if not catalogue.is_waiting(build.version)]
    newest = max([*published, *(build.version for build in builds + bundled)])
    unusable = {build.version for build in builds} - {build.version for build in ranked}
    may_widen = bool(others) and any(
        build.version in unusable for build in choice.rank(known, target, wanted)
    )
    if question.nightly:
        ranked = _of_day(ranked, question)
    return Candidates(ranked, builds, newest, catalogue, pins.kept_build(ranked, wanted.hint), may_widen)


def other_days(builds: list[Build], question: Question) -> str:
    """Return a hint that offers the nightlies next to the date that was asked for."""
    day = question.nightly or ""
    days = sorted(
        {str(day_of(build.version)) for build in choice.rank(builds, question.target, question.torch_filter)}
    )
    neighbours = [d for d in days if d < day][-2:] + [d for d in days if d > day][:2]
    return f"The nearest are {', '.join(neighbours)}." if neighbours else "Try a stable target."


def _of_day(ranked: list[Build], question: Question) -> list[Build]:
    """Return the nightlies of the day that was asked for, or raise NotBuiltError."""
    if found := [build for build in ranked if str(day_of(build.version)) == question.nightly]:
        return found
    raise NotBuiltError(
        f"there is no nightly of {question.nightly} for {question.target.name}",
        f"Some days are never built, and the index lists about the last {LISTED_DAYS}.",
        other_days(ranked, question),
    )


def _nothing_listed(question: Question, catalogue: Catalogue) -> NoSolutionError:
    target, variant = question.target, question.torch_filter.variant or ""
    page = catalogue.page(variant, "")
    return NotBuiltError(
        f"the PyTorch index has no {KINDS[question.channel]} of torch for {target.name}",
        f"{page} lists none for {target.platform} with {variant or target.accelerator}.",
        f"Check the variant's name, and {TORCH} if it is set. A login goes in .netrc.",
    )


def _refuse_from_data(question: Question, known: list[Build]) -> None:
    """Refuse, without asking any index, a pin that the target's hardware cannot run."""
    target, wanted = question.target, question.torch_filter
    asked = [b for b in known if choice.is_of_kind(b, target, wanted) and choice.is_wanted(b, wanted)]
    admits_future = wanted.specifier.contains(FUTURE_VERSION)
    if asked and not admits_future and all(choice.shortfalls_on(target, build) for build in asked):
        raise choice.refusal(known, target, wanted)


def _could_do_better(question: Question, on_pypi: list[Build], known: list[Build]) -> bool:
    """Return whether the PyTorch index may have a newer or a hinted build that PyPI lacks for the target."""
    target, wanted = question.target, question.torch_filter
    usable = choice.rank(on_pypi, target, wanted)
    if not usable:
        return True
    if usable[0].variant == wanted.hint:
        return False
    on_any_gpu = choice.rank(on_pypi, replace(target, driver=None, gpu=()), replace(wanted, hint=None))
    has_hinted = any(build.variant == wanted.hint for build in choice.rank(known, target, wanted))
    return usable[0].version < on_any_gpu[0].version or has_hinted
