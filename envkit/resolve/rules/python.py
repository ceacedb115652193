"""Which Python to take where the manifest leaves a choice."""

from collections.abc import Iterator
from dataclasses import replace

from envkit.backends.rattler.solve import CondaConflictError
from envkit.backends.uv.failures import WheelConflictError
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.reading.first_question import settled_pythons
from envkit.resolve.rules.sources import compiled_wheels
from envkit.targets import tags

OLDEST_PYTHON = 7
"""The proof runs from Python 3.7 up."""


def python_choices(answer: Answer) -> list[frozenset[int]]:
    """Sets of minor versions to offer conda in turn: the one that gets the best torch first."""
    possible = best = _allowed(answer)
    if len(answer.question.torch_filter.pythons) < 2:
        return [frozenset()]
    if answer.torches:
        ranked = [build for build in answer.torches.ranked if build.pythons & possible]
        possible &= frozenset().union(*(build.pythons for build in ranked))
        best = possible & frozenset().union(*(b.pythons for b in ranked if b.version == ranked[0].version))
    kept = possible & {tags.minor_of(answer.pins.python)} if answer.pins.python else None
    choices = dict.fromkeys(filter(None, (kept, settled_pythons(best), settled_pythons(possible), possible)))
    return [*choices] or [_allowed(answer)]


def next_python(answer: Answer) -> Iterator[Revision]:
    question, choices = answer.question, python_choices(answer)
    following = question.python_choice + 1
    if isinstance(answer.failure, CondaConflictError) and following < len(choices):
        yield Revision(
            replace(question, python_choice=following), [note("more-pythons", _listed(choices[following]))]
        )


def python_with_the_missing_wheels(answer: Answer) -> Iterator[Revision]:
    """Those that uv names. Where it names none, older ones are tried in turn."""
    failure = answer.failure
    if isinstance(failure, WheelConflictError) and (failure.pythons or failure.lacks_wheels):
        yield from _narrowed(
            answer, failure.pythons or frozenset(range(OLDEST_PYTHON, tags.minor_of(answer.python)))
        )


def free_threaded_python(answer: Answer) -> Iterator[Revision]:
    question = answer.question
    python = next(record.package for record in answer.records if record.package.name == "python")
    if python.build.endswith("t") and not question.target.free_threaded:
        request = replace(question.request, target=replace(question.target, free_threaded=True))
        yield Revision(replace(question, request=request), [note("free-threaded", python.version)])


def python_that_spares_a_compiler(answer: Answer) -> Iterator[Revision]:
    if len(allowed := _allowed(answer)) < 2:
        return
    found = [
        frozenset(minor for minor in allowed if tags.best_wheel(wheels, answer.question.target, minor))
        for package in answer.pip_packages
        if (wheels := compiled_wheels(package, answer))
    ]
    if any(found):
        yield from _narrowed(answer, frozenset.intersection(*filter(None, found)))


def _narrowed(answer: Answer, minors: frozenset[int]) -> Iterator[Revision]:
    if others := minors & _allowed(answer) - {tags.minor_of(answer.python)}:
        question = replace(answer.question.afresh(), pythons=others, torch_caps=None)
        yield Revision(question, [note("python-for-wheels", _listed(others))], if_it_solves, departs=True)


def _allowed(answer: Answer) -> frozenset[int]:
    return answer.question.pythons or answer.question.torch_filter.pythons


def _listed(minors: frozenset[int]) -> str:
    return ", ".join(f"3.{minor}" for minor in sorted(minors))
