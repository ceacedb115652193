"""Put a Question to rattler and to uv, once each."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from packaging.specifiers import SpecifierSet

from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solve import Channels, Record
from envkit.backends.uv import solve as uv
from envkit.backends.uv.problem import Metadata, Problem
from envkit.backends.uv.process import NO_TORCH, OLD_SETUPTOOLS
from envkit.errors import NetworkError, NoSolutionError, UnavailableSourceError
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import LOCAL, CondaSpec, PipRequirement
from envkit.manifest.pip_lines import is_conda_leftover
from envkit.net.session import Session
from envkit.resolve.answer import Answer
from envkit.resolve.pins import Pins
from envkit.resolve.question import Question
from envkit.resolve.rules.caps import caps_for
from envkit.resolve.rules.python import python_choices
from envkit.resolve.torch.candidates import candidates
from envkit.resolve.torch.catalogue import Catalogue
from envkit.resolve.torch.route import Route, route_to
from envkit.targets import facts, tags
from envkit.targets.facts import FAMILY

T = TypeVar("T")
_WITH_MPS = "torch>=1.12"


class Solvers:
    """For one target. A failure is returned in the Answer, for the rules to look at."""

    def __init__(self, session: Session, channels: Channels, pins: Pins) -> None:
        self._session, self._channels, self._pins = session, channels, pins
        self._results: dict[str, Any] = {}

    def conda(self, question: Question) -> Answer:
        answer = Answer(
            question, Indexes(self._session, question.pip_options, question.request.root), self._pins
        )
        self._channels.prefetch(question.target, question.channels)
        try:
            if question.family and not question.torch_filter.pythons:
                asked = " and ".join(str(spec) for spec in question.conda if spec.name == "python")
                why = f"The manifest asks for {asked}."
                raise NoSolutionError("no Python that torch runs on fits", why, packages=["python"])
            if question.family and not question.conda_torch:
                catalogue = Catalogue(question, answer.indexes, self._pins.previous)
                answer = replace(answer, torches=candidates(question, catalogue, self._pins))
        except (NoSolutionError, NetworkError) as error:
            return replace(answer, failure=error)
        caps = question.torch_caps
        if caps is None:  # a guess, which spares a round when it is right
            caps = caps_for(str(answer.torches.ranked[0].version) if answer.torches else None, question)
        answer = replace(answer, caps=caps)
        try:
            return replace(answer, records=self._records(answer))
        except NoSolutionError as error:
            return replace(answer, failure=error)

    def wheels(self, answer: Answer) -> Answer:
        question = answer.question
        if not answer.torches and all(line.is_constraint for line in question.pip):
            return answer
        try:
            _check_python(answer)
            if answer.torches:
                builds = answer.torches.to_try(question, tags.minor_of(answer.python))
                answer = replace(answer, route=route_to(builds, answer.torches.catalogue))
            problem = self._problem(answer)
            return replace(answer, wheels=self._once(problem, lambda: uv.solve(problem)))
        except NoSolutionError as error:
            return replace(answer, failure=error)

    def _once(self, inputs: object, solve: Callable[[], T]) -> T:
        """Most revisions change the question for only one of the solvers."""
        if (key := repr(inputs)) not in self._results:
            try:
                self._results[key] = solve()
            except NoSolutionError as error:
                self._results[key] = error
        result: T = self._results[key]
        if isinstance(result, NoSolutionError):
            raise result
        return result

    def _records(self, answer: Answer) -> list[Record]:
        question = answer.question
        specs = [*question.conda, *(_conda_family(question) if question.conda_torch else ())]
        constraints = [*map(str, answer.caps), *question.conda_bounds, *(question.blas or ())]
        if minors := python_choices(answer)[: question.python_choice + 1][-1]:
            constraints.append("python " + "|".join(f"3.{minor}.*" for minor in sorted(minors)))

        def solve(keep: Sequence[Package], more: Sequence[str]) -> list[Record]:
            limit = question.options.exclude_newer
            return self._channels.solve(
                question.target, question.channels, specs, [*constraints, *more], keep, limit
            )

        return self._once(
            ([*map(str, specs)], question.channels, constraints), lambda: self._pins.solve_conda(solve)
        )

    def _problem(self, answer: Answer) -> Problem:
        question, sources, route = answer.question, answer.question.sources, answer.route or Route()
        lines = [replace(line, name=sources.names.get(line.url, line.name)) for line in question.pip]
        for line in lines:
            _check_present(line, answer.indexes)
        # The rest of conda's are only preferred: pinning them all would let one drag a wheel back by years.
        versioned = {names.pypi_name(spec.name) for spec in question.conda if spec.version}
        firm = (versioned | question.settled | set(FAMILY)) & answer.conda_versions.keys()
        constraints = [
            *route.constraints,
            *(str(cap) for cap in answer.caps if not cap.conda_only),
            *(f"{name}=={answer.conda_versions[name]}" for name in sorted(firm)),
        ]
        if question.options.relax and question.target.accelerator == "mps":
            constraints.append(_WITH_MPS)
        build_constraints = [] if sources.may_fetch_torch else [NO_TORCH]
        if sources.old_setuptools:
            build_constraints.append(OLD_SETUPTOOLS)
        by_url = {line.name for line in lines if line.url}
        return Problem(
            target=question.target,
            python=answer.python,
            indexes=answer.indexes,
            lines=[*(question.family if answer.torches else ()), *map(self._pins.at_locked_commit, lines)],
            constraints=constraints,
            from_conda=answer.conda_versions,
            read_anyway=question.read_anyway,
            preferred=self._pins.wheel_versions() | answer.conda_versions,
            first=self._pins.updated_wheels(),
            routed=route.offered,
            prereleases=None if question.channel == "stable" else [*route.offered],
            exclude_newer=question.options.exclude_newer,
            wheels_only=sorted({*names.known("wheels_only"), *question.wheels_only} - by_url),
            metadata=[*_missing_requirements(route), *sources.metadata],
            build_constraints=build_constraints,
        )


def _conda_family(question: Question) -> list[CondaSpec]:
    cuda = (question.torch_filter.variant or "").removeprefix("cu")
    build = f"cuda{cuda}*" if question.target.accelerator == "cuda" else "cpu*"
    return [
        CondaSpec(
            "pytorch" if line.name == "torch" else line.name,
            names.conda_range(SpecifierSet(line.specifier)),
            build if line.name == "torch" else "",
            origin=line.origin,
        )
        for line in question.family
    ]


def _missing_requirements(route: Route) -> list[Metadata]:
    locals_ = {"", *(f"+{build.variant}" for build in route.builds if build.source == "pytorch")}
    return [
        Metadata(known["name"], known["version"] + local, tuple(known["requires"]))
        for known in names.known("missing_requirements")
        for local in sorted(locals_)
    ]


def _check_python(answer: Answer) -> None:
    python = next(record.package for record in answer.records if record.package.name == "python")
    if python.build.endswith("t") or facts.numbers(python.version) < (3, 6):
        why = f"It is Python {python.version} ({python.build}), not an ordinary build of 3.6 or later."
        raise NoSolutionError("cannot lock wheels for this Python", why, packages=["python"])


def _check_present(line: PipRequirement, indexes: Indexes) -> None:
    path = indexes.path(line.url)
    if not line.url.startswith(LOCAL) or any(
        map(os.path.isfile, (path, path / "pyproject.toml", path / "setup.py"))
    ):
        return
    hint = "Run envkit in a full checkout of the project, with its submodules, or remove the line."
    if is_conda_leftover(line):
        hint = "`pip freeze` wrote this for a conda package: --relax takes it from the index."
    raise UnavailableSourceError(
        f"there is nothing to install at {line.url.removeprefix(LOCAL)}",
        f"{path} is no archive, and holds no pyproject.toml or setup.py.",
        hint,
        origin=line.origin,
    )
