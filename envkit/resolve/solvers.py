"""Put a Question to rattler and to uv, once each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from packaging.utils import canonicalize_name

from envkit import parallel
from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solutions import Record
from envkit.backends.rattler.solve import Channels
from envkit.backends.uv.problem import Problem
from envkit.backends.wheel_metadata import MetadataReader
from envkit.errors import NetworkError, NoSolutionError
from envkit.graph import reached
from envkit.lock.model import Package
from envkit.net.session import Session
from envkit.resolve.answer import Answer
from envkit.resolve.guess import solve_a_guess
from envkit.resolve.inputs import conda_constraints, conda_specs, wheel_problem
from envkit.resolve.pins import Pins
from envkit.resolve.question import Question
from envkit.resolve.rules.caps import caps_for
from envkit.resolve.torch.candidates import candidates
from envkit.resolve.torch.catalogue import Catalogue
from envkit.resolve.torch.route import Route, route_to, with_extensions
from envkit.resolve.wheels import solve_wheels
from envkit.targets import facts, tags
from envkit.targets.facts import FAMILY

T = TypeVar("T")


class Solvers:
    """Runs the solvers for one target. A conflict is returned in the Answer, for the rules to look at."""

    def __init__(
        self, session: Session, channels: Channels, reader: MetadataReader, shared: parallel.Once, pins: Pins
    ) -> None:
        """All but `pins` are common to the targets of a command."""
        self._session, self._channels, self._reader, self._pins = session, channels, reader, pins
        self._shared = shared
        self._results: dict[str, Any] = {}

    def conda(self, question: Question) -> Answer:
        """List the builds of torch that would do, and solve conda's packages."""
        indexes = Indexes(self._session, question.pip_options, question.request.root)
        answer, limit = Answer(question, indexes, self._pins), question.options.exclude_newer
        solutions = self._channels.solutions(question.target, question.channels, question.conda, limit)
        if solutions.of(self._pins.kept("conda")):
            return self._with_records(answer)
        self._channels.prefetch(question.target, question.channels)
        guessing = self._shared.future("guess", lambda: solve_a_guess(answer))
        try:
            return self._with_records(answer)
        finally:
            guessing.result()  # or each target's uv would fetch the same pages

    def _with_records(self, answer: Answer) -> Answer:
        """Return the answer with the builds of torch, their caps and conda's solution, or with a failure."""
        question = answer.question
        try:
            if question.family and not question.torch_filter.pythons:
                asked = " and ".join(str(spec) for spec in question.conda if spec.name == "python")
                why = f"The manifest asks for {asked}."
                raise NoSolutionError(
                    "no Python that torch runs on fits the manifest", why, packages=["python"]
                )
            if question.family and not question.conda_torch:
                catalogue = Catalogue(question, answer.indexes, self._pins.previous)
                answer = replace(answer, torches=candidates(question, catalogue, self._pins))
        except (NoSolutionError, NetworkError) as error:
            return replace(answer, failure=error)
        caps = question.torch_caps
        if caps is None:  # a guess, which spares a round when it is right
            caps = caps_for(str(answer.torches.ranked[0].version) if answer.torches else None, question)
        answer = replace(answer, torch_caps=caps)
        try:
            return replace(answer, records=self._records(answer))
        except NoSolutionError as error:
            return replace(answer, failure=error)

    def wheels(self, answer: Answer) -> Answer:
        """Add uv's solution to an answer that has conda's."""
        question = answer.question
        if not answer.torches and all(line.is_constraint for line in question.pip):
            return answer
        try:
            if facts.numbers(answer.python) < (3, 6):
                why = f"It is Python {answer.python}, and uv needs 3.6 or later."
                raise NoSolutionError("cannot lock wheels for this Python", why, packages=["python"])
            route = Route()
            if answer.torches:
                builds = answer.torches.to_try(question, tags.minor_of(answer.python))
                route = route_to(builds, answer.torches.catalogue)
            answer = replace(answer, route=with_extensions(route, question.prebuilt.files, self._session))
            problem = wheel_problem(answer)
            if answer.torches and question.is_overridden(*FAMILY):
                problem = self._with_family_paired(problem)
            return replace(answer, wheels=self._cached(problem, lambda: solve_wheels(problem, self._reader)))
        except NoSolutionError as error:
            return replace(answer, failure=error)

    def _cached(self, inputs: object, solve: Callable[[], T]) -> T:
        """Solve, unless these inputs were solved before. Most revisions change those of only one solver."""
        key = repr(inputs)
        if key not in self._results:
            try:
                self._results[key] = solve()
            except NoSolutionError as error:
                self._results[key] = error
        result: T = self._results[key]
        if isinstance(result, NoSolutionError):
            raise result
        return result

    def _records(self, answer: Answer) -> list[Record]:
        """Return conda's solution, which keeps the earlier pins where they fit."""
        question, limit = answer.question, answer.question.options.exclude_newer
        specs, constraints = conda_specs(question), conda_constraints(answer)

        def solve(keep: Sequence[Package], more: Sequence[str]) -> list[Record]:
            return self._channels.solve(
                question.target,
                question.channels,
                specs,
                [*constraints, *more],
                keep,
                limit,
                question.cooldown,
            )

        inputs = ([*map(str, specs)], question.channels, constraints, question.cooldown)
        return _without_excluded(self._cached(inputs, lambda: self._pins.solve_conda(solve)), question)

    def _with_family_paired(self, problem: Problem) -> Problem:
        """Pin the torch family to a set that goes together, solved without the overrides.

        An override of torch would otherwise also free torchvision of its pin on torch.
        """
        family = [line for line in problem.lines if line.name in FAMILY]
        alone = replace(problem, lines=family, first=(), overrides=())
        versions = self._cached(alone, lambda: solve_wheels(alone, self._reader)).versions
        pins = [f"{name}=={versions[name]}" for name in FAMILY if name in versions]
        return replace(problem, constraints=[*problem.constraints, *pins])


def _without_excluded(records: list[Record], question: Question) -> list[Record]:
    """Drop the excluded packages, and the dependencies that only they need."""
    excluded = {package.name for package in question.request.exclude}
    if not excluded:
        return records
    kept = {
        record.package.name: record
        for record in records
        if excluded.isdisjoint(
            [canonicalize_name(record.package.name), *question.pypi_names(record.package.name)[:1]]
        )
    }
    needed = reached([spec.name for spec in conda_specs(question)], {n: r.needs for n, r in kept.items()})
    return [record for name, record in kept.items() if name in needed]
