"""Describe an answer's torch: where it came from, why, and what kept it from being newer."""

from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.lock.model import Lock, Package, Torch
from envkit.manifest import names
from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.pins import Pins
from envkit.resolve.result.notes import kept_caps
from envkit.resolve.torch.candidates import FUTURE_VERSION, Candidates
from envkit.resolve.torch.reasons import describe, held_by_target
from envkit.targets import facts, tags
from envkit.targets.choice import Build
from envkit.targets.facts import FAMILY

FELL_BACK = Note("index-unreachable")


def torch_of(lock: Lock, answer: Answer) -> Torch | None:
    """Return the lock's record of its torch, or None if it has none."""
    package, build = lock.family().get("torch"), answer.torch_build
    if package is None:
        return None
    if package.manager == "conda":
        reason = note("source-given", "conda-forge") if lock.target.source else FELL_BACK
        variant = facts.variant_of_conda_build(package.build)
        held_back = _capped(answer) or _held_for_extensions(answer) or _held_on_conda(package, answer)
        return Torch(package.version, variant, "conda-forge", None, reason, held_back)
    if not (build and answer.torches):
        variant = facts.variant_of_wheel(package.version, lock.target.platform)
        return Torch(package.version, variant, "url", None, note("named-by-url"))
    held_back = _capped(answer) or _held_for_extensions(answer) or _held_back(build, answer.torches, answer)
    torch = replace(describe(_with_variant(build, lock), answer.question, held_back), version=package.version)
    return replace(torch, reason=_variant_for_extensions(build, answer.torches, answer) or torch.reason)


def _held_for_extensions(answer: Answer) -> Note | None:
    """Return the note of a torch that went back for prebuilt extensions, now or in the last lock."""
    prebuilt, torch = answer.question.prebuilt, answer.torch_version
    if torch and prebuilt.instead_of and Version(torch).release < Version(prebuilt.instead_of).release:
        wanted = Version(prebuilt.instead_of).public
        return note("held-by-extensions", wanted, series=facts.series(torch), extensions=prebuilt.holding)
    kept = _kept_with_extensions(answer)
    earlier = kept.held_back if kept else None
    return earlier if earlier and earlier.code == "held-by-extensions" else None


def _variant_for_extensions(build: Build, torches: Candidates, answer: Answer) -> Note | None:
    """Return the reason for a variant that is not the usual one of its release, if extensions chose it."""
    prebuilt, kept = answer.question.prebuilt, _kept_with_extensions(answer)
    if kept and kept.reason.code == "variant-for-extensions":
        return kept.reason
    usual = next(each for each in torches.ranked if each.version == build.version)
    if prebuilt.holders and usual != build:
        return note("variant-for-extensions", build.variant, extensions=prebuilt.holding)
    return None


def _kept_with_extensions(answer: Answer) -> Torch | None:
    """Return the previous lock's record of this same torch, if it still has prebuilt extensions."""
    previous, prebuilt = answer.pins.previous, answer.question.prebuilt
    has_extensions = prebuilt.with_wheels or prebuilt.conda
    is_same = previous and previous.torch and previous.torch.version == answer.torch_version
    is_updated = answer.pins.update_all or "torch" in answer.pins.update
    return previous.torch if previous and is_same and not is_updated and has_extensions else None


def _capped(answer: Answer) -> Note | None:
    """Return the note of a cap on torch, if there is one."""
    notes = [*(cap.note for cap in answer.caps), *kept_caps(answer)]
    return next((found for found in notes if found.subject == "torch"), None)


def _held_on_conda(package: Package, answer: Answer) -> Note | None:
    """Return why conda-forge's torch is not the newest series, or None if it is."""
    newest, specifier, pins = facts.newest_series(), answer.question.torch_filter.specifier, answer.pins
    if facts.numbers(facts.series(package.version)) >= facts.numbers(newest):
        return None
    if specifier and not specifier.contains(newest):
        return note("held-by-pin", newest, specifier=str(specifier))
    holders = []
    for record in answer.records:
        name, bound = record.package.name, dict(record.package.depends).get("pytorch", "")
        if "<" in bound and names.pypi_name(name) not in FAMILY and name != "libtorch":
            holders.append([name, f"pytorch {bound}"])
    if holders:
        return note("held-by-packages", newest, holders=holders)
    if pins.of_siblings.get("torch") == package.version:
        return _held_by_others_locks(pins, newest)
    is_kept = package.sha256 in {locked.sha256 for locked in pins.kept("conda")}
    before = pins.previous and pins.previous.torch and pins.previous.torch.held_back
    if is_kept and not (before and before.code == "conda-has-nothing-newer"):
        return note("held-by-lock", newest)
    return note("conda-has-nothing-newer", newest, limit=answer.question.options.exclude_newer)


def _with_variant(build: Build, lock: Lock) -> Build:
    """Fill in the variant of a PyPI release that is newer than envkit's data, from its CUDA runtime."""
    runtime = next((p for p in lock.of("pip") if p.name.startswith("nvidia-cuda-runtime")), None)
    if build.variant != "cuda" or not runtime:
        return build
    return replace(build, variant="cu" + facts.series(runtime.version).replace(".", ""))


def _held_back(build: Build, torches: Candidates, answer: Answer) -> Note | None:
    """Return why a wheel of torch is not the newest, or None if it is."""
    question, newest = answer.question, torches.newest
    if question.nightly:
        return note("nightly-asked-for", question.nightly) if build.version < newest else None
    if build.version >= newest:
        limit = question.options.exclude_newer
        return note("held-by-date", limit) if limit else None
    if cause := held_by_target(build.version, newest, torches.builds, question):
        return cause
    later = [
        b for b in torches.ranked if b.version > build.version and tags.minor_of(answer.python) in b.pythons
    ]
    if not later:
        return note("held-by-python", newest, python=facts.series(answer.python))
    if question.channel != "nightly" and (holders := _holders(answer, later[0])):
        return note("held-by-packages", newest, holders=holders)
    if build == torches.kept:
        is_shared = "torch" in answer.pins.of_siblings
        return _held_by_others_locks(answer.pins, newest) if is_shared else note("held-by-lock", newest)
    return note("held-by-companions" if question.channel == "nightly" else "held-by-others", newest)


def _held_by_others_locks(pins: Pins, newest: object) -> Note:
    """Return the note for a torch that follows the other targets' locks, or a former tool's."""
    if pins.imported and not any(lock.torch for lock in pins.siblings):
        return note("held-by-import", newest, source=pins.imported.source)
    return note("held-by-siblings", newest)


def _holders(answer: Answer, better: Build) -> list[list[str]]:
    """Return each package, with its requirement, that rules out a better torch.

    A member of the family counts only if the manifest pins it.
    """
    pinned = {line.name for line in answer.question.family if line.specifier}
    found = []
    for package in answer.pip_packages:
        if package.name in FAMILY and package.name not in pinned:
            continue
        for name, specifier in package.depends:
            # Any upper bound on torchvision or torchaudio holds torch too.
            newer = str(better.version) if name == "torch" else FUTURE_VERSION
            if name in FAMILY and not SpecifierSet(specifier).contains(newer, prereleases=True):
                found.append([package.name, name + specifier])
    return found
