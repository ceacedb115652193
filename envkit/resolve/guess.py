"""Fetch what solving the wheels will need while conda's repodata is still arriving.

uv needs conda's solution, so it is first given a guess at it. That fills its cache, and decides nothing.
"""

from contextlib import suppress
from dataclasses import replace
from subprocess import TimeoutExpired

from envkit.backends.rattler.solutions import Record
from envkit.backends.uv import solve as uv
from envkit.backends.uv.problem import Problem
from envkit.errors import EnvkitError
from envkit.lock.model import Package
from envkit.resolve.answer import Answer
from envkit.resolve.inputs import wheel_problem
from envkit.resolve.rules.python import allowed_minors, python_choices
from envkit.resolve.torch.preview import sources_of
from envkit.targets.facts import FAMILY

_LONGEST_SECONDS = 3
"""Without sdists, uv may go through every release of a package that needs one."""


def solve_a_guess(unsolved: Answer) -> None:
    """Solve the wheels for the likeliest Python. Nothing is built."""
    question, indexes = unsolved.question, unsolved.indexes
    minors = python_choices(unsolved)[0] or allowed_minors(unsolved)
    # --relax is for pins that cannot be met. Only PyPI's own pages are sure to stay in uv's cache.
    if not minors or question.options.relax or question.pip_options or indexes.session.offline:
        return
    with suppress(EnvkitError, TimeoutExpired):  # the real solve reports its own failure
        problem = _problem(unsolved, max(minors))
        if problem.lines and indexes.default_is_pypi_itself:
            uv.solve(problem)


def _problem(unsolved: Answer, python_minor: int) -> Problem:
    """Return what to ask of PyPI's wheels, leaving out the packages that are known to come from elsewhere."""
    question = unsolved.question
    python = Record(Package("conda", "python", f"3.{python_minor}.99", url=""))
    problem = wheel_problem(replace(unsolved, records=[python]))
    lines = [*question.family, *problem.lines]
    elsewhere = {name for spec in question.conda for name in question.pypi_names(spec.name)}
    elsewhere |= {line.name for line in lines if line.url and line.name}
    elsewhere |= {package.name for package in unsolved.pins.kept("pip") if package.needs_building}
    if question.conda_torch or sources_of(question)[0] != "pypi":
        elsewhere |= set(FAMILY)
    return replace(
        problem,
        lines=[line for line in lines if not line.url and line.name not in elsewhere],
        excluded=sorted({*problem.excluded, *elsewhere}),
        wheels_only=[":all:"],
        timeout=_LONGEST_SECONDS,
    )
