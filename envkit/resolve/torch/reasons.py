"""Say why a build of torch comes from its source, and what in the target keeps it from being newer."""

from dataclasses import asdict

from packaging.version import Version

from envkit.lock.model import Torch
from envkit.notes import Note, note
from envkit.resolve.question import Question
from envkit.targets import choice, facts
from envkit.targets.choice import Build
from envkit.targets.target import torch_index


def describe(build: Build, question: Question, held_back: Note | None) -> Torch:
    """Return the lock's record of a build, with the reason for its source."""
    index = torch_index(question.channel, build.variant) if build.source == "pytorch" else None
    reason = _source_reason(build, question)
    return Torch(build.label(question.target), build.variant, build.source, index, reason, held_back)


def held_by_target(version: Version, newest: Version, builds: list[Build], question: Question) -> Note | None:
    """Return why `version` is not the newest, or None if it is or the target and pins do not explain it."""
    target, wanted = question.target, question.torch_filter
    later = [
        build for build in builds if choice.is_of_kind(build, target, wanted) and build.version > version
    ]
    if version >= newest:
        return None
    if better := choice.rank(later, target, wanted):
        is_hinted = wanted.hint and all(build.variant != wanted.hint for build in better)
        return note("held-by-hint", newest, hint=wanted.hint) if is_hinted else None
    if asked := [build for build in later if choice.is_wanted(build, wanted)]:
        following = min(build.version for build in asked)
        found = choice.objections([build for build in asked if build.version == following], target)
        return note("held-by-machine", newest, objections=[asdict(objection) for objection in found])
    if later:
        return note("held-by-pin", newest, specifier=str(wanted.specifier))
    return note("held-by-platform", newest, version=str(version), kind=choice.kind_of(target, wanted))


def _source_reason(build: Build, question: Question) -> Note:
    """Return why the build comes from PyPI or from the PyTorch index."""
    target, wanted = question.target, question.torch_filter
    if question.channel != "stable":
        return note("only-index-has-" + question.channel)
    if target.source:
        return note("source-given", target.source)
    if wanted.variant:
        return note("target-names-variant" if target.variant else "manifest-names-variant", build.variant)
    if build.variant == wanted.hint:
        return note("hinted-variant", build.variant)
    if build.source == "pypi":
        mac = "pypi-has-mps" if "mps" in facts.nearest_release(str(build.version)) else "pypi-predates-mps"
        return note({"mps": mac, "cpu": "pypi-is-cpu"}.get(target.accelerator, "pypi-suits"), target.platform)
    if target.accelerator == "cpu":
        return note("pypi-brings-cuda")
    if target.accelerator != "cuda":
        return note("only-index-has-accelerator", target.accelerator)
    if target.system == "win":
        return note("pypi-lacks-cuda")
    default = facts.pypi_variant(str(build.version), target.platform)
    found = choice.shortfalls_on(target, Build(build.version, default, "pypi", build.pythons))
    return note(
        "pypi-does-not-suit", build.version, variant=default, shortfalls=[asdict(each) for each in found]
    )
