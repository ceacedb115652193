"""--relax: loosen only the pins that cannot be met, each as little as it can.

Lines that a failure names are set free, the least costly first, until there is a solution. Then each is
brought back as near to what was written as still solves, so a line that was wrongly suspected ends unchanged.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from envkit import progress
from envkit.backends.rattler.solve import Channels, MissingChannelError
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
from envkit.targets.facts import FAMILY

Ask = Callable[[Request], Answer]


class Cost(IntEnum):
    """What gives way first."""

    ABSENT = auto()
    """The target has no such conda package or wheel at all."""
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
        self._costs: dict[Line, Cost] = {}
        """How far each line that has been set free has given way."""

    def run(self, answer: Answer) -> Answer:
        with progress.task(f"Relaxing pins for {self._request.target.name}") as advance:
            while answer.failure:
                if not isinstance(answer.failure, NoSolutionError) or not self._free_one(answer.failure):
                    return answer
                answer = self._attempt({})
            advance(more=len(self._costs))
            for line in sorted(self._costs, key=_precedence):
                answer = self._tighten(line, answer)
                advance(1)
            return self._attempt({})

    def changes(self, answer: Answer) -> list[Note]:
        return [_change(old, new, answer) for old, new in self._now.items() if new != old]

    def _attempt(self, changes: dict[Line, Line | None]) -> Answer:
        lines = dict.fromkeys((self._now | changes).values())
        conda = tuple(line for line in lines if isinstance(line, CondaSpec))
        pip = tuple(line for line in lines if isinstance(line, PipRequirement))
        return self._ask(replace(self._request, conda=conda, pip=pip))

    def _free_one(self, error: NoSolutionError) -> bool:
        suspects = [] if error.is_final else blamed(self._request, error)
        if any(map(_is_family, suspects)):  # they are released together, so one pin holds the others
            suspects += filter(_is_family, self._now)
        if steps := {line: step for line in suspects if (step := self._next_step(line))}:
            line = min(steps, key=lambda line: steps[line].cost)
            self._now[line], self._costs[line] = steps[line].line, steps[line].cost
        return bool(steps)

    def _next_step(self, line: Line) -> Step | None:
        if self._now[line] is None:
            return None
        reached = self._costs.get(line, 0)
        return next((s for s in self._steps(line) if s.cost > reached and s.line != self._now[line]), None)

    def _steps(self, line: Line) -> Iterator[Step]:
        """Ever looser forms of a line. Lazy, as the later ones ask the registries."""
        if isinstance(line, PipRequirement) and line.url:
            return
        if line.name == "python" or _is_family(line):
            patch = Cost.PYTHON_PATCH if line.name == "python" else Cost.TORCH_PATCH
            release = {"": Cost.PYTHON, "torch": Cost.TORCH}.get(names.pypi_name(line.name), Cost.COMPANION)
            if _is_one_release(line):
                yield Step(patch, _at(line, nearest.series(_anchor(line))))
            yield Step(release, _at(line, ""))
            return
        is_condas = isinstance(line, CondaSpec) and not names.needs_torch(line.name)
        from_pypi = (
            _from_pypi(line, "") if is_condas and self._published.is_python_package(line.name) else None
        )
        if self._published.is_elsewhere_only(line):
            yield Step(Cost.ABSENT, from_pypi)
            return
        yield Step(Cost.PIN, _at(line, ""))
        if from_pypi:
            yield Step(Cost.FROM_PYPI, from_pypi)
        if self._export and is_condas and line.name != "pip":
            yield Step(Cost.EXPORTED, None)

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
        return list(dict.fromkeys(forms))


def _is_family(line: Line) -> bool:
    return names.pypi_name(line.name) in FAMILY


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
