"""Search for the smallest changes to a request's pins that let it solve.

First, the lines that a failure names are loosened, the least costly first, until there is a solution. Then
each is tightened again, as near to what was written as still solves. A line that was wrongly blamed
therefore ends unchanged.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import islice
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from envkit import parallel, progress
from envkit.backends.rattler.solve import Channels, MissingChannelError
from envkit.backends.uv.failures import WheelConflictError
from envkit.errors import NoSolutionError
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement, Requirement
from envkit.manifest.request import Request, without_repeats
from envkit.resolve.answer import Answer, Solve
from envkit.resolve.failure.blame import blamed, lines_of
from envkit.resolve.relax import nearest
from envkit.resolve.relax.changes import DroppedChannel, Kind, LineChange, Relaxation, notes_for
from envkit.resolve.relax.exports import is_export, without_machine_details
from envkit.resolve.relax.forms import (
    at_version,
    from_pypi,
    has_local_label,
    in_any_build,
    is_family,
    is_one_release,
    wanted_version,
)
from envkit.resolve.relax.published import Published
from envkit.targets import tags
from envkit.targets.choice import PYTHON_MINORS
from envkit.targets.facts import FAMILY

_PYTHONS_TRIED = 4
_TORCH_FOR_MPS = PipRequirement("torch", ">=1.13", is_constraint=True)
"""Limits where torch may move on Apple silicon. 1.12 has MPS too, but trains BERT to wrong results on it."""


class Cost(IntEnum):
    """The kinds of loosening, in the order in which they are tried."""

    ABSENT = auto()
    """Leave out a package of which the target has no conda build or wheel at all."""
    BUILD = auto()
    """Remove a wheel's local label, such as +pt113cu117."""
    PIN = auto()
    PYTHON_PATCH = auto()
    TORCH_PATCH = auto()
    FROM_PYPI = auto()
    EXPORTED = auto()
    """Leave out a line of an export. It lists every dependency, and this platform may not need that one."""
    COMPANION = auto()
    """Move torchvision or torchaudio to another series."""
    TORCH = auto()
    PYTHON = auto()


@dataclass(frozen=True)
class Loosening:
    cost: Cost
    line: Requirement | None
    """The looser line, or None to leave it out."""


class Candidate(NamedTuple):
    """A form that a loosened line may be tightened to."""

    line: Requirement
    version: str = ""
    """The version or series that it asks for, if that is not what the user wrote."""


def relax(request: Request, solve: Solve, channels: Channels) -> tuple[Answer, list[Relaxation]]:
    """Solve the request, loosening what cannot be met. Return the answer, with notes, and the changes."""
    loosened, removed_details = without_machine_details(request)
    changes: list[Relaxation] = list(removed_details)
    answer = solve(loosened)
    while isinstance(answer.failure, MissingChannelError):
        fewer = _without_channel(loosened, answer.failure.channel)
        if fewer == loosened:
            return answer, []
        changes.append(DroppedChannel(answer.failure.channel))
        loosened, answer = fewer, solve(fewer)
    if answer.failure:
        published = Published(answer.question, answer.indexes, channels)
        search = _Search(loosened, solve, published, is_export(request))
        answer = search.run(answer)
        if not answer.failure:
            changes += search.changes(answer, request)
    notes = (*answer.question.notes, *notes_for(changes, request.target.platform))
    return replace(answer, question=replace(answer.question, notes=notes)), changes


def _without_channel(request: Request, name: str) -> Request:
    return replace(
        request,
        channels=tuple(channel for channel in request.channels if channel.name != name),
        conda=tuple(replace(spec, channel="") if spec.channel == name else spec for spec in request.conda),
    )


class _Search:
    def __init__(self, request: Request, solve: Solve, published: Published, from_export: bool) -> None:
        self._request, self._solve, self._published = request, solve, published
        self._from_export = from_export
        self._current: dict[Requirement, Requirement | None] = {line: line for line in lines_of(request)}
        """The present form of each of the request's lines, or None if it is left out."""
        self._times_loosened: dict[Requirement, int] = {}
        """For each loosened line, how many of its `_loosenings` are used up."""

    def run(self, failed: Answer) -> Answer:
        """Return the nearest answer that solves, or the failure that no loosening cures."""
        answer = failed
        with progress.task(f"Relaxing pins for {self._request.target.name}") as advance:
            while answer.failure:
                if not self._loosen_suspects(answer):
                    return self._clearest_failure(answer)
                answer = self._attempt({})
            loosened = sorted(self._times_loosened, key=_tightening_order)
            advance(more=len(loosened))
            first = [line for line in loosened if line.name == "python" or is_family(line)]
            for line in first:
                answer = self._tighten(line, answer)
                advance(1)
            others = [line for line in loosened if line not in first]
            answer, remaining = self._tighten_together(others, answer)
            advance(len(others) - len(remaining))
            for line in remaining:
                answer = self._tighten(line, answer)
                advance(1)
            return self._attempt({})

    def changes(self, answer: Answer, written: Request) -> list[LineChange]:
        """Return what the search changed, in terms of the request as it was `written`."""
        originals = {(type(line), line.name, line.origin): line for line in lines_of(written)}
        found = []
        for old, new in self._current.items():
            if new != old:
                line = originals[type(old), old.name, old.origin]
                version = _solved_version(answer, old) or ""
                found.append(LineChange(_kind(old, new, answer), line, version, None if line == old else old))
        return found

    def _attempt(self, changes: Mapping[Requirement, Requirement | None]) -> Answer:
        """Solve the present forms of the lines, with these changes on top."""
        forms = {**self._current, **changes}
        lines = without_repeats(line for line in forms.values() if line)
        conda = tuple(line for line in lines if isinstance(line, CondaSpec))
        pip = tuple(line for line in lines if isinstance(line, PipRequirement))
        if any(self._is_torch_for_mps(old) and new != old for old, new in forms.items()):
            pip += (_TORCH_FOR_MPS,)
        return self._solve(replace(self._request, conda=conda, pip=pip))

    def _is_torch_for_mps(self, line: Requirement) -> bool:
        return self._request.target.accelerator == "mps" and names.pypi_name(line.name) == "torch"

    def _clearest_failure(self, answer: Answer) -> Answer:
        """Prefer the failure with the user's own torch, if loosening torch left the same lines to blame."""
        family = {line: line for line in self._times_loosened if is_family(line)}
        if not family:
            return answer
        other = self._attempt(family)
        blames_the_same = set(self._suspects(other)) == set(self._suspects(answer))
        return other if other.failure and blames_the_same else answer

    def _suspects(self, answer: Answer) -> list[Requirement]:
        return blamed(self._request, answer.failure) if isinstance(answer.failure, NoSolutionError) else []

    def _loosen_suspects(self, answer: Answer) -> bool:
        """Apply the cheapest loosening of the lines that a failure blames. Return False if none is left."""
        error = answer.failure
        if not isinstance(error, NoSolutionError) or error.is_final:
            return False
        options = {}
        for line in self._suspects_and_their_kin(answer):
            if option := self._next_loosening(line):
                options[line] = option
        if not options:
            return False
        family = [line for line in options if is_family(line)]
        if family and any(each.code == "no-mps" for each in answer.question.notes):
            # No patch of that series has MPS, and each solve to learn so takes seconds.
            for line in family:
                self._times_loosened[line] = len(list(self._loosenings(line)))
                self._current[line] = at_version(line, "")
            return True
        costs = {line: loosening.cost for line, (_, loosening) in options.items()}
        lowest = min(costs.values())
        cheapest = [line for line in options if costs[line] == lowest]
        # Pins are tightened again later, so they are loosened together. Lines are left out one at a time.
        for line in cheapest[:1] if lowest == Cost.EXPORTED else cheapest:
            self._times_loosened[line], loosening = options[line]
            self._current[line] = loosening.line
        if lowest == Cost.PYTHON and wanted_version(self._current[cheapest[0]] or cheapest[0]):
            # The user's torch may well suit this Python, and the newest torch would upset every other pin.
            for line in [line for line in self._times_loosened if is_family(line)]:
                self._current[line] = line
                del self._times_loosened[line]
        return True

    def _suspects_and_their_kin(self, answer: Answer) -> list[Requirement]:
        """Return the lines that a failure blames, and those that would fail next for the same reason."""
        suspects, error = self._suspects(answer), answer.failure
        if isinstance(error, WheelConflictError) and error.lacks_wheels and answer.records:
            # uv names only one such package at a time.
            suspects += [
                line for line in self._request.pip if self._published.lacks_wheel(line, answer.python)
            ]
        if any(map(has_local_label, suspects)):  # extensions come in sets, from one page of links
            suspects += filter(has_local_label, self._current)
        if any(map(is_family, suspects)):  # they are released together, so one pin holds the others
            suspects += filter(is_family, self._current)
        return suspects

    def _next_loosening(self, line: Requirement) -> tuple[int, Loosening] | None:
        """Return a line's next loosening that changes it, with how many will then be used up."""
        if self._current[line] is None:
            return None
        unused = islice(enumerate(self._loosenings(line), 1), self._times_loosened.get(line, 0), None)
        for count, loosening in unused:
            if loosening.line != self._current[line]:
                return count, loosening
        return None

    def _loosenings(self, line: Requirement) -> Iterator[Loosening]:
        """Yield ever looser forms of a line. This is lazy, because the later ones ask the registries."""
        if isinstance(line, PipRequirement) and line.url:
            return
        if line.name == "python":
            yield from _python_loosenings(line)
            return
        if is_family(line):
            if is_one_release(line):
                yield Loosening(Cost.TORCH_PATCH, at_version(line, nearest.series(wanted_version(line))))
            is_torch = names.pypi_name(line.name) == "torch"
            yield Loosening(Cost.TORCH if is_torch else Cost.COMPANION, at_version(line, ""))
            return
        stays_with_conda = isinstance(line, CondaSpec) and not names.needs_torch(line.name)
        is_on_pypi = stays_with_conda and self._published.is_python_package(line.name)
        wheel = from_pypi(line, "") if is_on_pypi else None
        if self._published.is_elsewhere_only(line):
            yield Loosening(Cost.ABSENT, wheel)
            return
        if has_local_label(line):
            yield Loosening(Cost.BUILD, in_any_build(line))
        yield Loosening(Cost.PIN, at_version(line, ""))
        if wheel:
            yield Loosening(Cost.FROM_PYPI, wheel)
        if self._from_export and stays_with_conda and line.name != "pip":
            yield Loosening(Cost.EXPORTED, None)

    def _tighten_together(self, lines: list[Requirement], answer: Answer) -> tuple[Answer, list[Requirement]]:
        """Try to move all the lines to their nearest forms in one solve.

        Return the latest answer that solves, and the lines that have to be tightened one by one.
        """
        found = parallel.each(lambda line: self._candidates(line, _solved_version(answer, line)), lines)
        untried = {line: [each.line for each in forms] for line, forms in zip(lines, found, strict=True)}
        conflicting: list[Requirement] = []
        while True:
            changes = {line: forms[0] for line, forms in untried.items() if forms}
            if len(changes) < 2:
                break
            attempt = self._attempt(changes)
            if not attempt.failure:
                self._current |= changes
                return attempt, conflicting
            suspects = [line for line in self._suspects(attempt) if line in changes]
            if not suspects:
                break
            if len(suspects) == 1:
                untried[suspects[0]].pop(0)
            else:
                conflicting += suspects
                untried = {line: forms for line, forms in untried.items() if line not in suspects}
        return answer, [line for line in lines if line in conflicting or untried[line]]

    def _tighten(self, line: Requirement, answer: Answer) -> Answer:
        """Move one line to the nearest form that still solves, and return the answer for it."""
        current, solved = self._current[line], _solved_version(answer, line)
        for form, version in self._candidates(line, solved):
            is_same_manager = type(form) is type(current)
            is_already_met = is_same_manager and solved is not None and nearest.admits(version, solved)
            if form != current and not is_already_met:
                attempt = self._attempt({line: form})
                if attempt.failure:
                    continue
                answer = attempt
            self._current[line] = form
            break
        return answer

    def _candidates(self, line: Requirement, solved: str | None) -> list[Candidate]:
        """Return the line and the published forms near it, nearest first, as far as the `solved` version."""
        wanted, registries = wanted_version(line), self._published
        pypi_name = names.pypi_name(line.name)
        is_wheel = isinstance(line, PipRequirement) or is_family(line) or names.needs_torch(line.name)
        published = registries.of_pip(pypi_name) if is_wheel else registries.of_conda(line.name)
        if self._is_torch_for_mps(line):
            published = list(SpecifierSet(_TORCH_FOR_MPS.specifier).filter(published))
        may_move_to_pypi = not is_wheel and registries.is_python_package(line.name)
        on_pypi = registries.of_pip(pypi_name) if may_move_to_pypi else []

        forms = [Candidate(line), Candidate(in_any_build(line))]
        if wanted:
            forms += [Candidate(at_version(line, v), v) for v in nearest.patches_near(wanted, published)]
        if may_move_to_pypi and isinstance(line, CondaSpec) and names.specifier_of(line) is not None:
            forms.append(Candidate(names.as_pip(line)))
        if wanted:
            forms += [Candidate(from_pypi(line, v), v) for v in nearest.patches_near(wanted, on_pypi)]
            later = nearest.series_towards(wanted, published, solved)
            forms += [Candidate(at_version(line, v), v) for v in later]
            if not isinstance(self._current[line], type(line)):
                later = nearest.series_towards(wanted, on_pypi, solved)
                forms += [Candidate(from_pypi(line, v), v) for v in later]
        return [form for form in dict.fromkeys(forms) if registries.may_have(form.line)]


def _python_loosenings(line: Requirement) -> Iterator[Loosening]:
    """Yield any patch of Python's series, then the next few series, then any Python."""
    if is_one_release(line):
        wanted = wanted_version(line)
        yield Loosening(Cost.PYTHON_PATCH, at_version(line, nearest.series(wanted)))
        # Old pins have wheels only for old Pythons, and building each from source would take minutes.
        later = [minor for minor in sorted(PYTHON_MINORS) if minor > tags.minor_of(wanted)]
        for minor in later[:_PYTHONS_TRIED]:
            yield Loosening(Cost.PYTHON, at_version(line, f"3.{minor}.*"))
    yield Loosening(Cost.PYTHON, at_version(line, ""))


def _tightening_order(line: Requirement) -> tuple[int, str]:
    """Sort Python first and the torch family next, because earlier lines end nearer to what was written."""
    first = ["python", *FAMILY]
    name = names.shared_name(line.name)
    return (first.index(name) if name in first else len(first), str(line))


def _solved_version(answer: Answer, line: Requirement) -> str | None:
    """Return the version of a line's package in an answer, without its local label."""
    spellings = {line.name, names.pypi_name(line.name)}
    for package in answer.packages:
        if package.name in spellings or (is_family(line) and names.pypi_name(package.name) in spellings):
            return package.version.partition("+")[0]
    return None


def _kind(old: Requirement, new: Requirement | None, answer: Answer) -> Kind:
    if new is None:
        return Kind.UNAVAILABLE
    if type(new) is not type(old) and any(package.name == new.name for package in answer.pip_packages):
        return Kind.TO_PYPI
    return Kind.OTHER_BUILD if new == in_any_build(old) else Kind.OTHER_VERSION
