"""One solution for conda packages and wheels together.

Conda is solved first and shown to uv. What either then reveals (a package that needs torch, a torch that
needs old NumPy, a wheel that needs another version of a conda package) revises the question, which is
asked again. The common case takes one round.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.errors import NetworkError, NoSolutionError
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, Setting
from envkit.resolve import conda, locations, mixtures, provided, pythons
from envkit.resolve.best_torch import Chosen, solve_wheels
from envkit.resolve.conda import Record
from envkit.resolve.intent import Intent
from envkit.resolve.pins import Pins
from envkit.resolve.rounds import FITTED, Round, revised, ways_round, with_pythons
from envkit.resolve.route import Route
from envkit.resolve.torch_builds import Catalogue, Pages
from envkit.resolve.torch_options import TorchOptions, torch_options
from envkit.resolve.wheels import Problem
from envkit.resolve.workarounds import Workarounds
from envkit.targets import facts
from envkit.targets.choice import Build
from envkit.targets.facts import FAMILY

_WITH_MPS = "torch>=1.12"


@dataclass
class Registries:
    """What the targets of one run share."""

    channels: conda.Channels = field(default_factory=conda.Channels)
    pages: Pages = field(default_factory=Pages)


@dataclass(frozen=True)
class Solution:
    intent: Intent
    records: list[Record]
    wheels: list[Package]
    problem: Problem | None
    options: TorchOptions | None
    build: Build | None


class Solver:
    def __init__(self, registries: Registries, pins: Pins) -> None:
        self._registries, self._pins = registries, pins
        self._workarounds = Workarounds()
        self._chosen: dict[str, Chosen] = {}
        """--relax solves many times over, often changing only what uv never sees."""

    def solve(self, intent: Intent) -> Solution:
        if intent.family and not intent.want.pythons:
            asked = " and ".join(str(spec) for spec in intent.conda if spec.name == "python")
            raise NoSolutionError("no Python that torch runs on fits", f"The manifest asks for {asked}.")
        try:
            return self._settle(Round(intent))
        except NetworkError as error:
            channels = [Setting("channel", c.name, origin=c.origin) for c in intent.request.channels]
            urls = re.findall(r"\w+://[^\s')]+", error.why)
            is_placed = not urls or re.match(r".*:\d+: ", error.what)
            raise error if is_placed else locations.with_option(error, urls[0], channels) from None

    def _settle(self, state: Round) -> Solution:
        while isinstance(outcome := self._round(state), Round):
            state = outcome
        return outcome

    def _round(self, state: Round) -> Round | Solution:
        intent = state.intent
        catalogue = Catalogue(intent, self._registries.pages, self._pins.previous)
        self._registries.channels.prefetch(intent.target, intent.channels)
        options = torch_options(intent, catalogue) if intent.family and not intent.conda_torch else None
        likely = str(options.ranked[0].version) if options else None
        caps = state.caps if state.caps is not None else mixtures.caps_for(likely, intent)
        try:
            return self._round_with(state, caps, options, catalogue)
        except NoSolutionError as error:
            mixtures.explain(error, caps)
            raise

    def _round_with(
        self,
        state: Round,
        caps: tuple[mixtures.Cap, ...],
        options: TorchOptions | None,
        catalogue: Catalogue,
    ) -> Round | Solution:
        intent, constraints = state.intent, [*map(str, caps), *state.bounds]
        records = self._conda(intent, options, constraints)
        if not intent.conda_torch:
            needing = conda.needing(records, ["pytorch"])
            if moved := [spec for spec in intent.conda if spec.name in needing]:
                return replace(state, intent=intent.moving_to_pip(moved, "it needs torch").needing(()))
        if (options or intent.has_own_torch) and mixtures.openmp_blas(records, intent.target):
            without_openmp = self._without_openmp(intent, options, constraints, records)
            if isinstance(without_openmp, Intent):
                return replace(state, intent=without_openmp)
            intent, records = without_openmp
        have = provided.versions(records)
        if (
            intent.conda_torch
            and state.caps is None
            and (own := mixtures.caps_for(have.get("torch"), intent))
        ):
            return replace(state, caps=own)

        problem = self._problem(intent, records, have, caps, state.pinned)
        if not problem:
            return Solution(
                intent.noting(*mixtures.notes(caps, _names(records))), records, [], None, None, None
            )
        try:
            chosen = self._wheels(problem, options, catalogue)
        except NoSolutionError as error:
            has_torch = intent.family or intent.conda_torch or intent.has_own_torch
            if not has_torch and "torch" in names.WORD.findall(error.why):
                return replace(state, intent=intent.needing(()))
            for other in ways_round(error, state, records, problem):
                with suppress(NoSolutionError):
                    return self._settle(other)
            raise

        solved = chosen.solved
        if again := revised(state, caps, records, chosen):
            return again
        of_conda = provided.distributions(records)
        clashes = {
            p.name: p.version
            for p in solved.packages
            if p.name in have and Version(have[p.name]) != Version(p.version)
        }
        if clashes:
            return self._reconcile(state, options, constraints, records, clashes)
        packages = [package for package in solved.packages if package.name not in of_conda]
        if others := pythons.sparing_a_compiler(packages, intent) - {pythons.minor_of(problem.python)}:
            with suppress(NoSolutionError):
                return self._settle(with_pythons(state, others))
        present = _names(records) | {package.name for package in packages}
        intent = intent.noting(*solved.notes, *mixtures.notes(caps, present))
        return Solution(intent, records, packages, chosen.problem, options, chosen.build)

    def _wheels(self, problem: Problem, options: TorchOptions | None, catalogue: Catalogue) -> Chosen:
        intent = problem.intent
        asked = (intent.pip, intent.family, intent.want, intent.channel)
        key = repr((asked, problem.python, problem.provided, problem.constraints))
        if key not in self._chosen:
            self._chosen[key] = self._hinted_first(problem, options, catalogue)
        return self._chosen[key]

    def _hinted_first(self, problem: Problem, options: TorchOptions | None, catalogue: Catalogue) -> Chosen:
        """PyPI is one index for several variants, and uv would take its newest whatever the hint."""
        hinted = [b for b in options.ranked if b.variant == problem.intent.want.hint] if options else []
        minor = pythons.minor_of(problem.python)
        if options and any(build.source == "pypi" and minor in build.pythons for build in hinted):
            with suppress(NoSolutionError):
                return solve_wheels(problem, replace(options, ranked=hinted), catalogue, self._pins)
        return solve_wheels(problem, options, catalogue, self._pins)

    def _conda(self, intent: Intent, options: TorchOptions | None, constraints: list[str]) -> list[Record]:
        specs = [*intent.conda, *(_conda_family(intent) if intent.conda_torch else ())]

        def solve(extra: Sequence[str], keep: Sequence[Package]) -> list[Record]:
            limit = intent.options.exclude_newer
            return self._registries.channels.solve(
                intent.target, intent.channels, specs, [*constraints, *extra], keep, limit
            )

        def with_python(keep: Sequence[Package], extra: Sequence[str]) -> list[Record]:
            *preferences, last = pythons.choices(intent, options, keep)
            for preference in preferences:
                with suppress(NoSolutionError):
                    return solve([*preference, *extra], keep)
            return solve([*last, *extra], keep)

        return self._pins.solve_conda(with_python)

    def _without_openmp(
        self, intent: Intent, options: TorchOptions | None, constraints: list[str], records: list[Record]
    ) -> Intent | tuple[Intent, list[Record]]:
        """Another BLAS; failing that, an intent in which the packages that need one come as wheels."""
        for blas, choice in mixtures.BLAS_WITHOUT_OPENMP[intent.target.system].items():
            with suppress(NoSolutionError):
                others = self._conda(intent, options, [*constraints, *choice])
                if not mixtures.openmp_blas(others, intent.target):
                    return intent.noting(f"conda's BLAS is {blas}: {mixtures.OPENMP_REASON}"), others
        unwanted = mixtures.openmp_blas(records, intent.target)
        if moved := provided.movable(intent, records, unwanted):
            return intent.moving_to_pip(moved, mixtures.OPENMP_REASON)
        if selectors := [spec for spec in intent.conda if mixtures.selects_blas(spec.name)]:
            notes = (f"{spec} is left out: {mixtures.OPENMP_REASON}" for spec in selectors)
            return replace(intent, conda=tuple(s for s in intent.conda if s not in selectors)).noting(*notes)
        needing = ", ".join(s.name for s in intent.conda if s.name in conda.needing(records, unwanted))
        return intent.noting(f"{needing} cannot do without it, but {mixtures.OPENMP_REASON}"), records

    def _problem(
        self,
        intent: Intent,
        records: list[Record],
        have: dict[str, str],
        caps: Sequence[mixtures.Cap],
        pinned: frozenset[str],
    ) -> Problem | None:
        if intent.conda_torch:
            intent = replace(intent, family=())
        if not intent.family and all(line.is_constraint for line in intent.pip):
            return None
        python = next(record.package for record in records if record.package.name == "python")
        if python.build.endswith("t") or facts.numbers(python.version) < (3, 6):
            why = f"It is Python {python.version} ({python.build}), not an ordinary build of 3.6 or later."
            raise NoSolutionError("cannot lock wheels for this Python", why)
        # The rest are only preferred: pinning all of conda's choices would let one of them drag a wheel
        # back by years without a word.
        versioned = {names.pypi_name(spec.name) for spec in intent.conda if spec.version}
        firm = (versioned | pinned | set(FAMILY)) & have.keys()
        return Problem(
            intent=replace(intent, pip=tuple(map(self._pins.at_locked_commit, intent.pip))),
            python=python.version,
            route=Route(),
            provided=have,
            constraints=[
                *(str(cap) for cap in caps if not cap.conda_only),
                *(f"{name}=={have[name]}" for name in sorted(firm)),
                *[_WITH_MPS] * (intent.options.relax and intent.target.accelerator == "mps"),
            ],
            preferred=self._pins.wheel_versions() | have,
            first=self._pins.updated_wheels(),
            workarounds=self._workarounds,
        )

    def _reconcile(
        self,
        state: Round,
        options: TorchOptions | None,
        constraints: list[str],
        records: list[Record],
        clashes: dict[str, str],
    ) -> Round:
        """Move conda's packages to the versions that the wheels need, as far as conda can."""
        bounds: list[str] = []
        notes = []
        for name, needed in clashes.items():
            package = provided.distributions(records)[name].package
            direction = "<=" if Version(needed) < Version(package.version) else ">="
            for bound in (f"{package.name} {operator}{needed}" for operator in ("==", direction)):
                with suppress(NoSolutionError):
                    self._conda(state.intent, options, [*constraints, *bounds, bound])
                    bounds.append(bound)
                    break
            else:
                notes.append(f"{FITTED} {package.name} {package.version}, not {needed}")
        intent = state.intent.noting(*notes)
        return replace(
            state, intent=intent, bounds=(*state.bounds, *bounds), pinned=state.pinned | clashes.keys()
        )


def _conda_family(intent: Intent) -> list[CondaSpec]:
    variant = intent.want.variant or ""
    build = f"cuda{variant.removeprefix('cu')}*" if intent.target.accelerator == "cuda" else "cpu*"
    return [
        CondaSpec(
            "pytorch" if line.name == "torch" else line.name,
            names.conda_range(SpecifierSet(line.specifier)),
            build if line.name == "torch" else "",
            origin=line.origin,
        )
        for line in intent.family
    ]


def _names(records: Sequence[Record]) -> set[str]:
    return {record.package.name for record in records}
