"""Predict the torch that a target would get and why, from the bundled data alone."""

from dataclasses import dataclass, replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.lock.model import Options, Torch
from envkit.manifest.request import Request
from envkit.notes import Note, note
from envkit.resolve.question import Question
from envkit.resolve.reading.first_question import first_question
from envkit.resolve.torch.reasons import describe, held_by_target
from envkit.targets import choice, facts
from envkit.targets.choice import Build
from envkit.targets.needs import Needs

KINDS = {"stable": "release", "nightly": "nightly", "rc": "release candidate"}


@dataclass(frozen=True)
class Preview:
    """What a lock is expected to hold, worked out with no network."""

    torch: Torch | None
    needs: Needs
    notes: tuple[Note, ...]
    wants_cpu: bool


def preview(request: Request, options: Options) -> Preview:
    """Return the expected torch and notes, or raise if the data shows that no build will do."""
    question = first_question(request, options, request.target.source == "conda-forge")
    try:
        torch, needs = _expected(question) if question.family else (None, Needs())
    except NoSolutionError as error:
        raise error.reworded(f"{error.origin}: {error.what}" if error.origin else None) from None
    return Preview(torch, needs, question.notes, question.wants_cpu)


def sources_of(question: Question) -> tuple[str, ...]:
    """Return "pypi" and "pytorch", or one of them, in the order in which to ask them for torch."""
    if question.torch_filter.variant and not question.target.source:
        return ("pytorch",)
    return choice.sources_for(question.target, question.channel)


def known_builds(question: Question) -> list[Build]:
    """Return the builds that the bundled data lists for the question's sources."""
    return [
        build for source in sources_of(question) for build in choice.known_builds(question.target, source)
    ]


def _expected(question: Question) -> tuple[Torch, Needs]:
    """Return the torch that the data predicts, and what a machine needs to run it."""
    target, wanted = question.target, question.torch_filter
    if question.conda_torch:
        variant = "cuda" if target.accelerator == "cuda" else "cpu"
        reason = note("source-given", "conda-forge")
        return Torch(str(wanted.specifier) or "newest", variant, "conda-forge", None, reason), Needs()
    builds = known_builds(question)
    newest = max(build.version for build in choice.known_builds(replace(target, platform="linux-64"), "pypi"))
    if question.channel != "stable":
        # Nightlies are built as the release after the newest will be, for which the newest is the best guess.
        builds = [build for build in builds if build.version == newest]
        wanted = replace(wanted, specifier=SpecifierSet())
    ranked = choice.rank(builds, target, wanted)
    if not ranked and not _is_beyond_data(question, newest):
        raise choice.refusal(builds, target, wanted)
    variant = wanted.variant or ("cpu" if target.accelerator == "mps" else target.accelerator)
    build = ranked[0] if ranked else Build(newest, variant, sources_of(question)[0], wanted.pythons)
    if ranked and question.channel == "stable":
        held_back = held_by_target(build.version, newest, builds, question)
        return describe(build, question, held_back), build.needs(target)
    unpinned = (
        f"the nightly of {question.nightly}" if question.nightly else f"the newest {KINDS[question.channel]}"
    )
    version = str(question.torch_filter.specifier) or unpinned
    return replace(describe(build, question, None), version=version), build.needs(target)


def _is_beyond_data(question: Question, newest: Version) -> bool:
    """Return whether the request may be for a release or variant that the data does not know."""
    variant, target = question.torch_filter.variant, question.target
    is_new = variant and all(variant not in r["variants"] for r in facts.data("torch")["releases"].values())
    floors = (c.version for c in question.torch_filter.specifier if c.operator in ("==", ">=", ">", "~="))
    oldest = Version(min(facts.data("torch")["releases"], key=facts.numbers))
    is_outside = any(not oldest <= Version(floor.removesuffix(".*")) <= newest for floor in floors)
    return is_outside or bool(is_new and not (target.gpu or target.driver))
