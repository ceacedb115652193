"""Find out whether torch is needed, and from which index it comes."""

from collections.abc import Iterator
from dataclasses import replace

from envkit.errors import NoSolutionError, UnreachableError
from envkit.manifest.names import repository
from envkit.manifest.request import Request
from envkit.net.mirrors import host_of
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.question import Question, TorchSearch
from envkit.resolve.reading.first_question import first_question
from envkit.resolve.rules.offers import with_torchs_holders_first
from envkit.targets import tags
from envkit.targets.facts import FAMILY
from envkit.targets.target import TORCH_INDEX


def conda_packages_that_need_a_wheel_of_torch(answer: Answer) -> Iterator[Revision]:
    """Take from pip the conda lines that need torch, as conda would bring a second torch for them."""
    question = answer.question
    lines = [] if question.conda_torch else answer.lines_bringing(["pytorch"])
    if lines:
        yield Revision(
            question.moving_to_pip(lines).with_family(),
            question.moved_notes(lines, "moved-for-torch"),
            is_noted=True,
        )


def unnamed_source_is_torch(answer: Answer) -> Iterator[Revision]:
    """Start again once a folder, repository or archive that was given without a name proves to be torch."""
    question, request = answer.question, answer.question.request
    places = {repository(package.url) for package in answer.pip_packages if package.name == "torch"}
    for line in request.pip:
        if not line.name and repository(line.url) in places and not question.has_own_torch:
            named = tuple(replace(each, name="torch") if each is line else each for each in request.pip)
            other = _asked_anew(question, replace(request, pip=named), question.conda_torch)
            yield Revision(other, [note("real-name", line.url, name="torch")], once=True)


def family_needed_by_others(answer: Answer) -> Iterator[Revision]:
    """Take from torch's source each member of the family that came from PyPI as a dependency."""
    question = answer.question
    is_routed = answer.torches and not question.is_overridden(*FAMILY)
    routed = FAMILY if is_routed else [line.name for line in question.family]
    strays = [
        p.name for p in answer.pip_packages if p.name in FAMILY and p.name not in (*routed, *answer.of_conda)
    ]
    if strays and not question.has_own_torch:
        other = question if question.family else with_torchs_holders_first(answer)
        yield Revision(other.with_family(strays), [note("needed-by-others", name) for name in strays])


def companions_move_with_torch(answer: Answer) -> Iterator[Revision]:
    """Drop the earlier pins of torchvision and torchaudio when torch has moved.

    Recent ones ask only for torch>=, so nothing else would keep them from being left behind.
    """
    question, before = answer.question, answer.pins.previous
    if not (answer.torches and before and before.torch) or answer.torch_version == before.torch.version:
        return
    kept = {package.label for package in answer.pins.kept("pip")}
    behind = {p.name for p in answer.pip_packages if p.name in FAMILY and p.label in kept}
    behind -= question.for_pip.following_torch
    if behind:
        other = question.with_pip_choices(following_torch=question.for_pip.following_torch | behind)
        yield Revision(other, [note("follows-torch", name) for name in sorted(behind)])


def torch_named_in_the_conflict(answer: Answer) -> Iterator[Revision]:
    """Take torch from the target's source when a conflict shows that some package needs it."""
    question = answer.question
    has_torch = question.family or question.conda_torch or question.has_own_torch
    if not has_torch and answer.records and _is_about(answer, "torch"):
        yield Revision(question.with_family(), [note("needed-by-others", "torch")])


def another_torch_index(answer: Answer) -> Iterator[Revision]:
    """Try the next index after a conflict about torch. Each holds one variant, with its own releases."""
    question, torches, route = answer.question, answer.torches, answer.route
    if not (torches and route and _is_about(answer, *FAMILY)):
        return
    search = replace(question.torch_search, passed=question.torch_search.passed | set(route.builds))
    if builds := torches.to_try(replace(question, torch_search=search), tags.minor_of(answer.python)):
        reason = note("another-index", builds[0].label(question.target))
        yield Revision(replace(question, torch_search=search), [reason], if_it_solves)
    elif torches.may_widen and search.may_widen and not (search.to_beat or question.prebuilt.torch):
        wider = replace(question, torch_search=TorchSearch(all_sources=True))
        yield Revision(wider, [note("every-source")], if_it_solves)


def better_torch_elsewhere(answer: Answer) -> Iterator[Revision]:
    """Try another index that has a better torch than the one that uv chose.

    For nightlies the same index is tried again: uv takes the newest torchvision, which may not be the latest
    torch's.
    """
    question, torches, route, build = answer.question, answer.torches, answer.route, answer.torch_build
    if not (torches and route and build) or build == torches.kept:
        return
    search = question.torch_search
    best = min(filter(None, (build, search.to_beat)), key=torches.ranked.index)
    passed = search.passed if question.channel == "nightly" else search.passed | set(route.builds)
    other = replace(question, torch_search=replace(search, passed=passed, to_beat=best))
    better = torches.ranked[: torches.ranked.index(build)]
    if builds := torches.to_try(other, tags.minor_of(answer.python)):
        reason = note("better-torch", builds[0].label(question.target), found=build.label(question.target))
        yield Revision(other, [reason], lambda outcome: not outcome.failure and outcome.torch_build in better)


def conda_torch_when_the_index_is_unreachable(answer: Answer) -> Iterator[Revision]:
    """Start again with conda-forge's CPU torch, where the caller allows that fallback."""
    question = answer.question
    if question.may_fall_back and conda_could_stand_in(answer):
        host = host_of(answer.indexes.session.mirrors.served(TORCH_INDEX))
        yield Revision(
            _asked_anew(question, question.request, conda_torch=True), [note("falling-back", host)]
        )


def conda_could_stand_in(answer: Answer) -> bool:
    """Return whether the failure is an unreachable PyTorch index, for a torch that conda-forge has too."""
    question, failure, target = answer.question, answer.failure, answer.question.target
    return (
        isinstance(failure, UnreachableError)
        and failure.url.startswith(f"{answer.indexes.session.mirrors.served(TORCH_INDEX)}/")
        and (target.accelerator, target.source, question.channel) == ("cpu", None, "stable")
    )


def _asked_anew(question: Question, request: Request, conda_torch: bool) -> Question:
    """Return the first question for a request, keeping what is known of its sources and its cooldown."""
    first = first_question(request, question.options, conda_torch)
    return replace(first, sources=question.sources, cooldown=question.cooldown)


def _is_about(answer: Answer, *names: str) -> bool:
    """Return whether the answer is a conflict that mentions any of the names."""
    return isinstance(answer.failure, NoSolutionError) and not set(names).isdisjoint(answer.failure.packages)
