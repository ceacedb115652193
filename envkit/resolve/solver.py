"""One solution for conda packages and wheels together.

Conda is solved first and shown to uv. What either then reveals (a package that needs torch, a torch that
needs old NumPy, a wheel that needs another version of a conda package) revises the question, which is
asked again. The common case takes one round.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from envkit.errors import InputError, NoSolutionError
from envkit.lock.model import Package
from envkit.manifest.model import CondaSpec
from envkit.resolve import conda, mixtures, names
from envkit.resolve.best_torch import solve_wheels
from envkit.resolve.conda import Record
from envkit.resolve.intent import Intent, settled_pythons
from envkit.resolve.pins import Pins
from envkit.resolve.route import Route
from envkit.resolve.torch_builds import Catalogue, Pages
from envkit.resolve.torch_options import TorchOptions, torch_options
from envkit.resolve.wheels import Problem
from envkit.targets import facts
from envkit.targets.choice import Build
from envkit.targets.facts import FAMILY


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


@dataclass(frozen=True)
class _Round:
    intent: Intent
    caps: tuple[mixtures.Cap, ...] | None = None
    """None until a torch has been chosen; then those of that torch."""
    bounds: tuple[str, ...] = ()
    """Constraints on conda packages that wheels turned out to need."""
    pinned: frozenset[str] = frozenset()
    """Conda packages that wheels must now take as they are."""


class Solver:
    def __init__(self, registries: Registries, pins: Pins) -> None:
        self._registries, self._pins = registries, pins

    def solve(self, intent: Intent) -> Solution:
        outcome: _Round | Solution = _Round(intent)
        while isinstance(outcome, _Round):
            outcome = self._round(outcome)
        return outcome

    def _round(self, state: _Round) -> _Round | Solution:
        intent = state.intent
        catalogue = Catalogue(intent, self._registries.pages, self._pins.previous)
        self._registries.channels.prefetch(intent.target, intent.channels)
        options = torch_options(intent, catalogue) if intent.family and not intent.conda_torch else None
        likely = str(options.ranked[0].version) if options else None
        caps = state.caps if state.caps is not None else mixtures.caps_for(likely, intent.target, False)
        constraints = [*map(str, caps), *state.bounds]

        records = self._conda(intent, options, constraints)
        if not intent.conda_torch:
            needing = conda.needing(records, ["pytorch"])
            if moved := [spec for spec in intent.conda if spec.name in needing]:
                return replace(state, intent=intent.moving_to_pip(moved, "it needs torch").needing(()))
        if options and mixtures.openmp_blas(records, intent.target):
            without_openmp = self._without_openmp(intent, options, constraints, records)
            if isinstance(without_openmp, Intent):
                return replace(state, intent=without_openmp)
            intent, records = without_openmp
        provided = _provided(records)
        if intent.conda_torch and state.caps is None and "torch" in provided:
            return replace(state, caps=mixtures.caps_for(provided["torch"], intent.target, True))

        problem = self._problem(intent, records, provided, caps, state.pinned)
        if not problem:
            return Solution(intent.noting(*_cap_notes(caps, records, [])), records, [], None, None, None)
        try:
            chosen = solve_wheels(problem, options, catalogue, self._pins)
        except NoSolutionError as error:
            if (
                intent.family
                or intent.conda_torch
                or _has_own_torch(intent)
                or "torch" not in _words(error.why)
            ):
                raise
            return replace(state, intent=intent.needing(()))

        solved = chosen.solved
        routed = (
            {line.name for line in intent.family} if intent.conda_torch or not intent.family else set(FAMILY)
        )
        strays = {p.name for p in solved.packages if p.name in FAMILY and p.name not in provided} - routed
        if strays and not _has_own_torch(intent):
            return replace(state, intent=state.intent.needing(strays), caps=None)
        final_caps = mixtures.caps_for(
            solved.version("torch") or provided.get("torch"), intent.target, intent.conda_torch
        )
        if not set(final_caps) <= set(caps):
            return replace(state, caps=final_caps)
        if clashes := {
            p.name: p.version for p in solved.packages if _differ(provided.get(p.name), p.version)
        }:
            return self._reconcile(state, options, constraints, records, clashes)
        packages = [package for package in solved.packages if package.name not in _provided_names(records)]
        intent = intent.noting(*solved.notes, *_cap_notes(caps, records, packages))
        return Solution(intent, records, packages, chosen.problem, options, chosen.build)

    def _conda(self, intent: Intent, options: TorchOptions | None, constraints: list[str]) -> list[Record]:
        specs = [*intent.conda, *(_conda_family(intent) if intent.conda_torch else ())]

        def solve(extra: Sequence[str], keep: Sequence[Package]) -> list[Record]:
            limit = intent.options.exclude_newer
            return self._registries.channels.solve(
                intent.target, intent.channels, specs, [*constraints, *extra], keep, limit
            )

        def with_python(keep: Sequence[Package], extra: Sequence[str]) -> list[Record]:
            *preferences, last = _python_choices(intent, options, keep)
            for preference in preferences:
                with suppress(NoSolutionError):
                    return solve([*preference, *extra], keep)
            return solve([*last, *extra], keep)

        return self._pins.solve_conda(with_python)

    def _without_openmp(
        self, intent: Intent, options: TorchOptions, constraints: list[str], records: list[Record]
    ) -> Intent | tuple[Intent, list[Record]]:
        """Another BLAS; failing that, an intent in which the packages that need one come as wheels."""
        for blas, choice in mixtures.BLAS_WITHOUT_OPENMP[intent.target.system].items():
            with suppress(NoSolutionError):
                others = self._conda(intent, options, [*constraints, *choice])
                if not mixtures.openmp_blas(others, intent.target):
                    return intent.noting(f"conda's BLAS is {blas}: {mixtures.OPENMP_REASON}"), others
        needing = conda.needing(records, mixtures.openmp_blas(records, intent.target))
        pythonic = {record.package.name for record in records if _is_pythonic(record)}
        if moved := [spec for spec in intent.conda if spec.name in needing & pythonic]:
            return intent.moving_to_pip(moved, mixtures.OPENMP_REASON)
        return intent.noting(
            f"the manifest asks for a BLAS with OpenMP, although {mixtures.OPENMP_REASON}"
        ), records

    def _problem(
        self,
        intent: Intent,
        records: list[Record],
        provided: dict[str, str],
        caps: Sequence[mixtures.Cap],
        pinned: frozenset[str],
    ) -> Problem | None:
        if intent.conda_torch:
            intent = replace(intent, family=())
        if not intent.family and all(line.is_constraint for line in intent.pip):
            return None
        python = next(record.package for record in records if record.package.name == "python")
        if python.build.endswith("t") or facts.numbers(python.version) < (3, 6):
            why = "Wheels are locked for ordinary builds of Python 3.6 and later."
            raise InputError(
                f"cannot lock wheels for Python {python.version} ({python.build})",
                why,
                "Ask for another Python.",
            )
        # The rest are only preferred: pinning all of conda's choices would let one of them drag a wheel
        # back by years without a word.
        versioned = {names.pypi_name(spec.name) for spec in intent.conda if spec.version}
        firm = (versioned | pinned | set(FAMILY)) & provided.keys()
        return Problem(
            intent=replace(intent, pip=tuple(map(self._pins.at_locked_commit, intent.pip))),
            python=python.version,
            route=Route(),
            provided=provided,
            constraints=[
                *(str(cap) for cap in caps if not cap.conda_only),
                *(f"{n}=={provided[n]}" for n in sorted(firm)),
            ],
            preferred=self._pins.wheel_versions() | provided,
            first=self._pins.updated_wheels(),
        )

    def _reconcile(
        self,
        state: _Round,
        options: TorchOptions | None,
        constraints: list[str],
        records: list[Record],
        clashes: dict[str, str],
    ) -> _Round:
        """Move conda's packages to the versions that the wheels need, as far as conda can."""
        bounds: list[str] = []
        notes = []
        for package in (record.package for record in records if _is_pythonic(record)):
            if not (needed := clashes.get(names.pypi_name(package.name))):
                continue
            direction = "<=" if Version(needed) < Version(package.version) else ">="
            for bound in (f"{package.name} {operator}{needed}" for operator in ("==", direction)):
                with suppress(NoSolutionError):
                    self._conda(state.intent, options, [*constraints, *bounds, bound])
                    bounds.append(bound)
                    break
            else:
                notes.append(
                    f"pip's packages are fitted to conda's {package.name} {package.version}, not {needed}"
                )
        intent = state.intent.noting(*notes)
        return replace(
            state, intent=intent, bounds=(*state.bounds, *bounds), pinned=state.pinned | clashes.keys()
        )


def _python_choices(intent: Intent, options: TorchOptions | None, keep: Sequence[Package]) -> list[list[str]]:
    """Constraints on Python to try in turn: the one that gets the best torch first."""
    possible = best = intent.want.pythons
    if options:
        top = options.ranked[0]
        possible = possible & frozenset().union(*(build.pythons for build in options.ranked))
        best = possible & frozenset().union(*(b.pythons for b in options.ranked if b.version == top.version))
    if len(intent.want.pythons) < 2:
        return [[]]
    kept = {int(package.version.split(".")[1]) for package in keep if package.name == "python"} & possible
    choices = dict.fromkeys(
        filter(None, (frozenset(kept), settled_pythons(best), settled_pythons(possible), possible))
    )
    return [["python " + "|".join(f"3.{minor}.*" for minor in sorted(minors))] for minors in choices]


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


def _has_own_torch(intent: Intent) -> bool:
    return any(line.name == "torch" and line.url for line in intent.pip)


def _words(text: str) -> set[str]:
    return set(names.WORD.findall(text))


def _is_pythonic(record: Record) -> bool:
    return bool(record.needs & {"python", "python_abi"})


def _provided_names(records: Sequence[Record]) -> dict[str, str]:
    return {
        name: r.package.version
        for r in records
        if _is_pythonic(r)
        for name in names.pypi_names(r.package.name)
    }


def _provided(records: Sequence[Record]) -> dict[str, str]:
    """The Python distributions that conda installs, where pip can read their versions."""
    provided = {}
    for name, version in _provided_names(records).items():
        with suppress(InvalidVersion):
            provided[name] = str(Version(version))
    return provided


def _differ(provided: str | None, solved: str) -> bool:
    return provided is not None and Version(provided) != Version(solved)


def _cap_notes(
    caps: Sequence[mixtures.Cap], records: Sequence[Record], packages: Sequence[Package]
) -> list[str]:
    present = {package.name for package in (*packages, *(record.package for record in records))}
    return [f"{cap.name} is held below {cap.below}: {cap.reason}" for cap in caps if cap.name in present]
