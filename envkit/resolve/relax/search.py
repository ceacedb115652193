"""--relax: loosen only the pins that cannot be met, each as little as it can.

Lines that a failure names are set free, the least costly first, until there is a solution. Then each is
brought back as near to what was written as still solves, so a line that was wrongly suspected ends unchanged.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import islice

from envkit import parallel, progress
from envkit.backends.rattler.solve import Channels, MissingChannelError
from envkit.backends.uv.failures import WheelConflictError
from envkit.errors import NoSolutionError
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.request import Request
from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.failure.blame import Line, blamed, lines_of
from envkit.resolve.relax import nearest
from envkit.resolve.relax.exports import is_export, without_machine
from envkit.resolve.relax.published import Published
from envkit.targets import tags
from envkit.targets.choice import PYTHON_MINORS
from envkit.targets.facts import FAMILY

Ask = Callable[[Request], Answer]
_PYTHONS_TRIED = 4


class Cost(IntEnum):
    """What gives way first."""

    ABSENT = auto()
    """The target has no such conda package or wheel at all."""
    BUILD = auto()
    """A wheel's local label, as +pt113cu117."""
    PIN = auto()
    PYTHON_PATCH = auto()
    TORCH_PATCH = auto()
    FROM_PYPI = auto()
    EXPORTED = auto()
    """An export lists every dependency, so a line of one may not be needed here."""
    COMPANION = auto()
    TORCH = auto()
    PYTHON = auto()


@dataclass(frozen=True)
class Step:
    cost: Cost
    line: Line | None
    """None leaves it out."""


def relaxed(request: Request, ask: Ask, channels: Channels) -> Answer:
    """With a note of each change that it took."""
    export = is_export(request)
    request, notes = without_machine(request)
    answer = ask(request)
    while isinstance(answer.failure, MissingChannelError):
        if (fewer := _without_channel(request, answer.failure.channel)) == request:
            return answer
        notes.append(note("dropped-channel", answer.failure.channel))
        request, answer = fewer, ask(fewer)
    if answer.failure:
        search = _Search(request, ask, Published(answer.question, answer.indexes, channels), export)
        answer = search.run(answer)
        notes += [] if answer.failure else search.changes(answer)
    return replace(answer, question=replace(answer.question, notes=(*answer.question.notes, *notes)))


def _without_channel(request: Request, name: str) -> Request:
    return replace(
        request,
        channels=tuple(channel for channel in request.channels if channel.name != name),
        conda=tuple(replace(spec, channel="") if spec.channel == name else spec for spec in request.conda),
    )


class _Search:
    def __init__(self, request: Request, ask: Ask, published: Published, export: bool) -> None:
        self._request, self._ask, self._published, self._export = request, ask, published, export
        self._now: dict[Line, Line | None] = {line: line for line in lines_of(request)}
        self._taken: dict[Line, int] = {}
        """How many steps each line that has been set free has taken."""

    def run(self, answer: Answer) -> Answer:
        with progress.task(f"Relaxing pins for {self._request.target.name}") as advance:
            while answer.failure:
                if not self._free_some(answer):
                    return self._refusal(answer)
                answer = self._attempt({})
            freed = sorted(self._taken, key=_precedence)
            advance(more=len(freed))
            first = [line for line in freed if line.name == "python" or _is_family(line)]
            for line in first:
                answer = self._tighten(line, answer)
                advance(1)
            others = [line for line in freed if line not in first]
            answer, left = self._tighten_together(others, answer)
            advance(len(others) - len(left))
            for line in left:
                answer = self._tighten(line, answer)
                advance(1)
            return self._attempt({})

    def changes(self, answer: Answer) -> list[Note]:
        return [_change(old, new, answer) for old, new in self._now.items() if new != old]

    def _asking(self, changes: Mapping[Line, Line | None]) -> Request:
        lines = dict.fromkeys({**self._now, **changes}.values())
        conda = tuple(line for line in lines if isinstance(line, CondaSpec))
        pip = tuple(line for line in lines if isinstance(line, PipRequirement))
        return replace(self._request, conda=conda, pip=pip)

    def _attempt(self, changes: Mapping[Line, Line | None]) -> Answer:
        return self._ask(self._asking(changes))

    def _refusal(self, answer: Answer) -> Answer:
        """In terms of the authors' torch, if freeing it changed nothing but the versions in the message."""
        if family := {line: line for line in self._taken if _is_family(line)}:
            other = self._attempt(family)
            if other.failure and set(_suspects(self._request, other)) == set(
                _suspects(self._request, answer)
            ):
                return other
        return answer

    def _free_some(self, answer: Answer) -> bool:
        if not isinstance(error := answer.failure, NoSolutionError) or error.is_final:
            return False
        suspects = blamed(self._request, error)
        if isinstance(error, WheelConflictError) and error.lacks_wheels and answer.records:
            # uv names one at a time.
            suspects += [
                line for line in self._request.pip if self._published.lacks_wheel(line, answer.python)
            ]
        if any(map(_has_label, suspects)):  # extensions come in sets, from one page of links
            suspects += filter(_has_label, self._now)
        if any(map(_is_family, suspects)):  # they are released together, so one pin holds the others
            suspects += filter(_is_family, self._now)
        if not (steps := {line: step for line in suspects if (step := self._next_step(line))}):
            return False
        family = list(filter(_is_family, steps))
        if family and any(each.code == "no-mps" for each in answer.question.notes):
            # No patch of that series has MPS, and each solve to learn so takes seconds.
            for member in family:
                self._taken[member], self._now[member] = len(list(self._steps(member))), _at(member, "")
            return True
        line = min(steps, key=lambda line: steps[line][1].cost)
        least = steps[line][1]
        # Looser pins are soon brought back, so equals give way together. Lines are left out one at a time.
        equals = [other for other, (_, step) in steps.items() if step.cost == least.cost]
        for each in [line] if least.cost == Cost.EXPORTED else equals:
            self._taken[each], self._now[each] = steps[each][0], steps[each][1].line
        if least.cost == Cost.PYTHON and _anchor(least.line or line):
            # The authors' torch may well suit this Python, and the newest would upset every other pin.
            for member in filter(_is_family, list(self._taken)):
                self._now[member] = member
                del self._taken[member]
        return True

    def _next_step(self, line: Line) -> tuple[int, Step] | None:
        """With how many the line will then have taken."""
        if self._now[line] is None:
            return None
        steps = islice(enumerate(self._steps(line), 1), self._taken.get(line, 0), None)
        return next((each for each in steps if each[1].line != self._now[line]), None)

    def _steps(self, line: Line) -> Iterator[Step]:
        """Ever looser forms of a line. Lazy, as the later ones ask the registries."""
        if isinstance(line, PipRequirement) and line.url:
            return
        if line.name == "python" or _is_family(line):
            patch = Cost.PYTHON_PATCH if line.name == "python" else Cost.TORCH_PATCH
            release = {"": Cost.PYTHON, "torch": Cost.TORCH}.get(names.pypi_name(line.name), Cost.COMPANION)
            if _is_one_release(line):
                yield Step(patch, _at(line, nearest.series(_anchor(line))))
            if line.name == "python" and _is_one_release(line):
                # Old pins have wheels only for old Pythons, and a build of each would take minutes.
                later = (minor for minor in sorted(PYTHON_MINORS) if minor > tags.minor_of(_anchor(line)))
                yield from (
                    Step(release, _at(line, f"3.{minor}.*")) for minor in islice(later, _PYTHONS_TRIED)
                )
            yield Step(release, _at(line, ""))
            return
        is_condas = isinstance(line, CondaSpec) and not names.needs_torch(line.name)
        from_pypi = (
            _from_pypi(line, "") if is_condas and self._published.is_python_package(line.name) else None
        )
        if self._published.is_elsewhere_only(line):
            yield Step(Cost.ABSENT, from_pypi)
            return
        if _has_label(line):
            yield Step(Cost.BUILD, _plain(line))
        yield Step(Cost.PIN, _at(line, ""))
        if from_pypi:
            yield Step(Cost.FROM_PYPI, from_pypi)
        if self._export and is_condas and line.name != "pip":
            yield Step(Cost.EXPORTED, None)

    def _tighten_together(self, lines: list[Line], answer: Answer) -> tuple[Answer, list[Line]]:
        """One solve moves all to their nearest forms. Also returns those that it leaves to go one by one."""
        found = parallel.each(lambda line: self._forms(line, _version_in(answer, line)), lines)
        waiting = {line: [form for form, _ in forms] for line, forms in zip(lines, found, strict=True)}
        left: list[Line] = []
        while len(changes := {line: forms[0] for line, forms in waiting.items() if forms}) > 1:
            attempt = self._attempt(changes)
            if not attempt.failure:
                self._now |= changes
                return attempt, left
            if not (suspects := [line for line in _suspects(self._request, attempt) if line in changes]):
                break
            if len(suspects) == 1:
                waiting[suspects[0]].pop(0)
            else:
                left += suspects
                waiting = {line: forms for line, forms in waiting.items() if line not in suspects}
        return answer, [line for line in lines if line in left or waiting[line]]

    def _tighten(self, line: Line, answer: Answer) -> Answer:
        now, found = self._now[line], _version_in(answer, line)
        for form, version in self._forms(line, found):
            is_met = type(form) is type(now) and found is not None and nearest.admits(version, found)
            if form != now and not is_met:
                if (attempt := self._attempt({line: form})).failure:
                    continue
                answer = attempt
            self._now[line] = form
            break
        return answer

    def _forms(self, line: Line, found: str | None) -> list[tuple[Line, str]]:
        """The line and its neighbours, nearest first, each with the version or series that it asks for."""
        wanted, registries = _anchor(line), self._published
        forms: list[tuple[Line, str]] = [(line, ""), (_plain(line), "")]
        is_wheel = isinstance(line, PipRequirement) or _is_family(line) or names.needs_torch(line.name)
        published = (
            registries.of_pip(names.pypi_name(line.name)) if is_wheel else registries.of_conda(line.name)
        )
        may_move = not is_wheel and registries.is_python_package(line.name)
        on_pypi = registries.of_pip(names.pypi_name(line.name)) if may_move else []
        if wanted:
            forms += [(_at(line, version), version) for version in nearest.patches_near(wanted, published)]
        if may_move and isinstance(line, CondaSpec) and names.specifier_of(line) is not None:
            forms.append((names.as_pip(line), ""))
        if wanted:
            forms += [(_from_pypi(line, v), v) for v in nearest.patches_near(wanted, on_pypi)]
            forms += [(_at(line, v), v) for v in nearest.series_towards(wanted, published, found)]
            if not isinstance(self._now[line], type(line)):
                forms += [(_from_pypi(line, v), v) for v in nearest.series_towards(wanted, on_pypi, found)]
        return [(form, version) for form, version in dict.fromkeys(forms) if registries.may_have(form)]


def _suspects(request: Request, answer: Answer) -> list[Line]:
    return blamed(request, answer.failure) if isinstance(answer.failure, NoSolutionError) else []


def _is_family(line: Line) -> bool:
    return names.pypi_name(line.name) in FAMILY


def _has_label(line: Line) -> bool:
    return isinstance(line, PipRequirement) and "+" in line.specifier and not _is_family(line)


def _precedence(line: Line) -> tuple[int, str]:
    """Python, then torch, get first claim on staying as they were."""
    first = ("", *FAMILY)
    name = names.pypi_name(line.name)
    return (first.index(name) if name in FAMILY or line.name == "python" else len(first), str(line))


def _constraint(line: Line) -> str:
    return line.version if isinstance(line, CondaSpec) else line.specifier


def _anchor(line: Line) -> str:
    return nearest.anchor(_constraint(line))


def _is_one_release(line: Line) -> bool:
    return not set(_constraint(line)) & set("<>~!|") and "." in _anchor(line)


def _at(line: Line, version: str) -> Line:
    """The line asking for a version, a series such as 1.2.*, or with neither for any."""
    if isinstance(line, PipRequirement):
        return replace(line, specifier=version and f"=={version}", hashes=())
    exact = version if not version or version.endswith("*") else f"=={version}"
    return replace(line, version=exact, build=line.build if _is_family(line) else "")


def _plain(line: Line) -> Line:
    """The same release, in any build."""
    if isinstance(line, PipRequirement):
        return replace(line, specifier=names.without_local(line.specifier), hashes=())
    return line if _is_family(line) else replace(line, build="")


def _from_pypi(line: Line, version: str) -> Line:
    return _at(PipRequirement(names.pypi_name(line.name), origin=line.origin), version)


def _version_in(answer: Answer, line: Line) -> str | None:
    spellings = {line.name, names.pypi_name(line.name)}
    found = (
        p
        for p in answer.packages
        if p.name in spellings or (_is_family(line) and names.pypi_name(p.name) in spellings)
    )
    return next((package.version.partition("+")[0] for package in found), None)


def _change(old: Line, new: Line | None, answer: Answer) -> Note:
    platform, version = answer.question.target.platform, _version_in(answer, old) or "any version"
    if new is None:
        return note("dropped", old, platform=platform)
    if type(new) is not type(old) and any(package.name == new.name for package in answer.pip_packages):
        return note("relaxed-to-pypi", old, version=version, platform=platform)
    return note("relaxed-build" if new == _plain(old) else "relaxed", old, version=version)
