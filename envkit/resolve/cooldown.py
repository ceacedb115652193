"""Work out the exceptions to a target's cooldown, and find the exemptions that would end a conflict."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.utils import is_normalized_name

from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solve import CondaConflictError
from envkit.backends.uv.failures import WheelConflictError
from envkit.backends.wheel_metadata import MetadataReader
from envkit.errors import NoSolutionError
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import Setting
from envkit.manifest.request import Request
from envkit.resolve.answer import Answer, Solve
from envkit.resolve.pins import Pins
from envkit.resolve.question import Question
from envkit.resolve.releases import final_releases
from envkit.resolve.wheels import requirements_of
from envkit.targets import tags
from envkit.targets.facts import FAMILY

_MOST_ROUNDS = 10


def with_exceptions(question: Question, pins: Pins, indexes: Indexes, reader: MetadataReader) -> Question:
    """Return the question with a cooldown that lets in what is locked, and what its exceptions need."""
    if not question.cooldown:
        return question
    packages = list(_locked(pins))
    locked: dict[str, frozenset[str]] = {}
    for package in [*packages, *_pinned_by_exempt(question, indexes, reader)]:
        locked[package.key] = locked.get(package.key, frozenset()) | {package.version}
    hashes = frozenset(package.sha256 for package in packages if package.sha256)
    cooldown = replace(question.cooldown, locked=locked, locked_hashes=hashes)
    question = replace(question, cooldown=cooldown)
    if _has_young_torch(question, indexes):  # its torchvision and torchaudio are as young
        return replace(question, cooldown=replace(cooldown, exempt=cooldown.exempt.union(FAMILY[1:])))
    return question


def _locked(pins: Pins) -> Iterator[Package]:
    """Yield every package that the project has locked. An update must not move one back either."""
    for lock in filter(None, [pins.previous, *pins.siblings]):
        yield from (package for package in (*lock.packages, *lock.build_tools) if package.is_download)
    if pins.imported:
        yield from (*pins.imported.of("conda"), *pins.imported.of("pip"))


def _pinned_by_exempt(question: Question, indexes: Indexes, reader: MetadataReader) -> Iterator[Package]:
    """Yield the releases that the young wheels of exempt packages pin exactly, as pydantic does its core."""
    if not question.pip and not question.family:
        return
    environment = tags.marker_environment(
        question.target, f"3.{max(question.torch_filter.pythons, default=12)}.0"
    )
    for name in question.request.cooldown_exempt:
        for release in final_releases(indexes.releases(name)):
            wheels = [file.link for file in release.files if file.tags]
            if not wheels or not question.cooldown.waits_until(release.uploaded):
                continue
            for needed, bound in requirements_of(reader.read(wheels[0]), environment).items():
                if version := names.exact_pin(str(bound)):
                    yield Package("pip", needed, version, "")


def _has_young_torch(question: Question, indexes: Indexes) -> bool:
    """Return whether an exception lets in a release of torch that is younger than the cooldown."""
    cooldown = question.cooldown
    if not question.family or question.conda_torch or question.channel != "stable":
        return False
    if "torch" not in cooldown.exempt and "pip:torch" not in cooldown.locked:
        return False
    allowed = names.without_local(str(question.torch_filter.specifier))
    return any(
        cooldown.waits_until(release.uploaded)
        and not cooldown.holds("torch", release.version, release.uploaded)
        for release in final_releases(indexes.on_default("torch"))
        if not names.rules_out(allowed, str(release.version))
    )


def exemptions_that_lock(request: Request, answer: Answer, solve: Solve) -> list[str]:
    """Return the packages whose exemption lets a failed request lock, or an empty list if none does.

    They are tried as wheels only, since solving with a young sdist would run its code.
    """
    exempt: set[str] = set()
    for _ in range(_MOST_ROUNDS):
        more = _too_new(answer) - exempt
        if not more:
            break
        exempt |= more
        only_wheels = (Setting("only-binary", name) for name in sorted(exempt) if is_normalized_name(name))
        answer = solve(
            replace(
                request,
                cooldown_exempt=tuple(sorted(exempt.union(request.cooldown_exempt))),
                pip_options=(*request.pip_options, *only_wheels),
            )
        )
    return [] if answer.failure else sorted(exempt)


def _too_new(answer: Answer) -> set[str]:
    """Return the packages in a failure of which the cooldown hid a release."""
    failure, question = answer.failure, answer.question
    if not question.cooldown or not isinstance(failure, NoSolutionError):
        return set()
    if isinstance(failure, WheelConflictError | CondaConflictError) and failure.too_new:
        return set(failure.too_new)
    if not question.family or question.conda_torch:
        return set()
    torches = final_releases(answer.indexes.on_default("torch"))
    is_waiting = any(question.cooldown.holds("torch", each.version, each.uploaded) for each in torches)
    return {"torch"} if is_waiting else set()
