"""Choose the Python, where the manifest allows several."""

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
    """Return the sets of minor versions to offer conda in turn, starting with those that get the best torch.

    An empty set leaves the choice to the manifest.
    """
    possible = best = allowed_minors(answer)
    if len(answer.question.torch_filter.pythons) < 2:
        return [frozenset()]
    if answer.torches:
        ranked = [build for build in answer.torches.ranked if build.pythons & possible]
        possible &= frozenset().union(*(build.pythons for build in ranked))
        best = possible & frozenset().union(*(b.pythons for b in ranked if b.version == ranked[0].version))
    kept = possible & {tags.minor_of(answer.pins.python)} if answer.pins.python else None
    choices = dict.fromkeys(filter(None, (kept, settled_pythons(best), settled_pythons(possible), possible)))
    return [*choices] or [allowed_minors(answer)]


def next_python(answer: Answer) -> Iterator[Revision]:
    """Offer conda the next, wider set of Pythons after a conflict."""
    question, choices = answer.question, python_choices(answer)
    following = question.for_conda.python_choice + 1
    if isinstance(answer.failure, CondaConflictError) and following < len(choices):
        yield Revision(
            question.with_conda_choices(python_choice=following),
            [note("more-pythons", _listed(choices[following]))],
        )


def python_with_the_missing_wheels(answer: Answer) -> Iterator[Revision]:
    """Try the Pythons for which uv says that the missing wheels exist, or else the older ones."""
    failure = answer.failure
    if isinstance(failure, WheelConflictError) and (failure.pythons or failure.lacks_wheels):
        yield from with_python_among(
            answer, failure.pythons or frozenset(range(OLDEST_PYTHON, tags.minor_of(answer.python)))
        )


def free_threaded_python(answer: Answer) -> Iterator[Revision]:
    """Make the target free-threaded if conda's Python is, so that it gets wheels for that ABI."""
    question = answer.question
    python = answer.conda_packages["python"]
    if python.build.endswith("t") and not question.target.free_threaded:
        request = replace(question.request, target=replace(question.target, free_threaded=True))
        yield Revision(replace(question, request=request), [note("free-threaded", python.version)])


def python_that_spares_a_compiler(answer: Answer) -> Iterator[Revision]:
    """Try the Pythons for which the compiled source packages have wheels."""
    allowed, target = allowed_minors(answer), answer.question.target
    if len(allowed) < 2:
        return
    with_wheels = []
    for package in answer.pip_packages:
        wheels = compiled_wheels(package, answer)
        minors = frozenset(minor for minor in allowed if wheels and tags.best_wheel(wheels, target, minor))
        if minors:
            with_wheels.append(minors)
    if with_wheels:
        yield from with_python_among(answer, frozenset.intersection(*with_wheels))


def with_python_among(answer: Answer, minors: frozenset[int]) -> Iterator[Revision]:
    """Offer those of the minor versions that are allowed, other than the current one."""
    others = (minors & allowed_minors(answer)) - {tags.minor_of(answer.python)}
    if others:
        question = replace(
            answer.question.without_fitting().with_conda_choices(pythons=others), torch_caps=None
        )
        yield Revision(question, [note("python-for-wheels", _listed(others))], if_it_solves, is_noted=True)


def allowed_minors(answer: Answer) -> frozenset[int]:
    """Return the minor versions of Python that the manifest and the earlier revisions allow."""
    return answer.question.for_conda.pythons or answer.question.torch_filter.pythons


def _listed(minors: frozenset[int]) -> str:
    return ", ".join(f"3.{minor}" for minor in sorted(minors))
