"""Collect what the reader of a lock should know: how it differs from the manifest, and what will be built."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.lock.model import Lock, Package
from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.pins import Pins
from envkit.resolve.result.prebuilt import prebuilt_notes
from envkit.resolve.result.unchecked import unchecked_wheels
from envkit.resolve.rules.named import later_releases, lines_against
from envkit.resolve.rules.offers import YEAR
from envkit.resolve.yanked import yanked_note
from envkit.targets import facts, tags


def notes_of(lock: Lock, answer: Answer) -> Iterator[Note]:
    """Yield every note of the lock, apart from those on the choice of torch."""
    versions = {package.name: package.version for package in lock.packages} | answer.conda_versions
    for found in (*answer.question.notes, *answer.question.sources.notes):
        if found.code == "earlier-wheel" and (until := _wheel_waits_until(found, answer)):
            yield note("waiting", found.subject, version=found.data["newer"], until=until)
        elif found.code == "earlier-wheel":
            yield replace(found, data={**found.data, "version": versions.get(found.subject)})
            yield from _with_a_newer_system(found.subject, found.data["newer"], answer)
        else:
            yield found
    yield from (cap.note for cap in answer.caps if cap.name in versions and cap.name != "torch")
    yield from (found for found in kept_caps(answer) if found.subject != "torch")
    if lock.torch and lock.target.accelerator == "cuda" and not lock.needs.gpus:
        yield note("fit-unknown", lock.torch.version)
    yield from unchecked_wheels(answer)
    yield from prebuilt_notes(lock, answer)
    merely_kept = _merely_kept(answer.pins)
    for package in lock.of("pip"):
        yield from _of_package(package, lock, answer)
        if merely_kept.get(package.name) != package.version:
            yield from _years_older(package, answer)


def _wheel_waits_until(earlier_wheel: Note, answer: Answer) -> str | None:
    """Return when the cooldown lets in the newer release's wheel, if it has one that was published late."""
    question, minor = answer.question, tags.minor_of(answer.python)
    for file in answer.indexes.releases(earlier_wheel.subject):
        until = question.cooldown.waits_until(file.link.uploaded)
        is_newer = file.tags and file.version == Version(earlier_wheel.data["newer"])
        if until and is_newer and tags.best_wheel([file.link.filename], question.target, minor):
            return until.isoformat(timespec="seconds")
    return None


def kept_caps(answer: Answer) -> list[Note]:
    """Return the previous lock's notes of caps that still hold.

    A kept pin already meets its cap, so no rule finds the cap again. Its reason holds while both packages
    stay.
    """
    before = answer.pins.previous
    if not before:
        return []
    kept = {f"{name} {version}" for name, version in answer.versions.items()}
    kept &= {package.label for package in answer.pins.kept("pip")} | {f"torch {answer.torch_version}"}
    notes = list(before.notes)
    if before.torch and before.torch.held_back:
        notes.append(before.torch.held_back)
    capped = {cap.name for cap in answer.caps}
    return [
        found
        for found in notes
        if "bound" in found.data and found.data.get("needed_by") in kept and found.subject not in capped
        if found.subject in answer.versions
        if SpecifierSet(found.data["bound"]).contains(Version(answer.versions[found.subject]).base_version)
    ]


def _of_package(package: Package, lock: Lock, answer: Answer) -> Iterator[Note]:
    """Yield the notes on how one of pip's packages is installed."""
    if answer.wheels and package.name in answer.wheels.yanked:
        yield yanked_note(package, answer.wheels.yanked[package.name])
    if package.is_local:
        if package.name != answer.question.request.own_package:  # nobody wrote a line for that one
            yield note("local-path", package.name)
    elif package.editable:
        yield note("editable", package.name)
    elif package.needs_building:
        yield note("built-from-source", package.name, version=package.version)
        if package.is_download:
            yield from _with_a_newer_system(package.name, package.version, answer)


def _merely_kept(pins: Pins) -> dict[str, str]:
    """Return the versions that stay only because an earlier lock had them, and did not note them as old."""
    earlier = filter(None, [pins.previous, *pins.siblings])
    held = {found.subject for lock in earlier for found in lock.notes if found.code == "years-older"}
    return {name: version for name, version in pins.wheel_versions().items() if name not in held}


def _years_older(package: Package, answer: Answer) -> Iterator[Note]:
    """Yield a note if a named package is over three years behind a release that its line allows.

    A second one gives that release's requirement that a line of the manifest rules out, if it has one.
    """
    later = [file for file in later_releases(package, answer, 3 * YEAR) if file.link.uploaded]
    if not later:
        return
    newest = max(later, key=lambda file: (file.version, bool(file.tags)))
    yield note("years-older", package.name, version=package.version, newer=str(newest.version))
    if not newest.tags:
        return
    for line, needs in lines_against(newest, answer).items():
        yield note("newest-needs", f"{package.name} {newest.version}", needs=needs, line=str(line))


def _with_a_newer_system(name: str, version: str, answer: Answer) -> Iterator[Note]:
    """Yield a note if the release has a wheel for a newer glibc or macOS than the target's."""
    target, minor = answer.question.target, tags.minor_of(answer.python)
    setting = "macos" if target.macos else "glibc"
    floors = []
    for file in answer.indexes.releases(name):
        platforms = [tag.platform for tag in file.tags]
        if file.version != Version(version) or not any(tags.is_for_hardware(p, target) for p in platforms):
            continue
        floor = tags.os_floor(platforms)
        if floor and tags.best_wheel([file.link.filename], target.with_system(floor), minor):
            floors.append(floor)
    floor = min(floors, key=facts.numbers, default=None)
    if floor and facts.numbers(floor) > facts.numbers(target.macos or target.glibc or floor):
        yield note("wheel-for-newer-system", name, version=version, setting=setting, value=floor)
