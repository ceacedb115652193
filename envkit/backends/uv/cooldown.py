"""Solve wheels under a cooldown.

uv has one cutoff for each package. It applies that to locked versions too, and drops a file that has no
upload time. So a solve that shows either is repeated, with a later cutoff for those packages.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from packaging.utils import is_normalized_name
from packaging.version import Version

from envkit import parallel
from envkit.backends.indexes import Indexes
from envkit.backends.uv import solve as uv
from envkit.backends.uv.failures import WheelConflictError
from envkit.backends.uv.problem import Problem
from envkit.errors import NoSolutionError

_ON_EVERY_MIRROR = "pip"
"""A project whose page shows whether an index gives upload times."""


def solve(problem: Problem) -> tuple[Problem, uv.Solution]:
    """Return uv's solution, and the problem with the cutoffs that gave it."""
    if not problem.cooldown:
        return problem, uv.solve(problem)
    exempt = dict.fromkeys(sorted(name for name in problem.cooldown.exempt if is_normalized_name(name)))
    problem = replace(problem, cutoffs=exempt, undated_indexes=_undated_mirror(problem.indexes))
    locked = {
        key.removeprefix("pip:"): versions
        for key, versions in problem.cooldown.locked.items()
        if key.startswith("pip:")
    }
    while True:
        try:
            solution = uv.solve(problem)
        except NoSolutionError as error:
            wanted = {name: locked[name] for name in error.packages if name in locked}
            undated: Collection[str] = ()
            if isinstance(error, WheelConflictError):
                wanted |= {name: frozenset({version}) for name, version in error.pinned_too_new.items()}
                undated = error.undated
            revised = _letting_in(problem, wanted, undated)
            if revised == problem:
                raise
        else:
            revised = _letting_in(problem, _lost(locked, solution), solution.undated)
            if revised == problem:
                return problem, solution
        problem = revised


def _undated_mirror(indexes: Indexes) -> tuple[str, ...]:
    """Return the default index if it gives no upload times, which spares a solve for each of its packages."""
    if indexes.default not in indexes.in_order() or indexes.default_is_pypi_itself:
        return ()
    files = indexes.on_default(_ON_EVERY_MIRROR)
    return (indexes.default,) if files and not any(file.link.uploaded for file in files) else ()


def _lost(locked: Mapping[str, frozenset[str]], solution: uv.Solution) -> dict[str, frozenset[str]]:
    """Return the locked versions that the solution went back from, and if there are any, those it lacks."""
    chosen = {package.name: Version(package.version) for package in solution.packages}
    earlier = {name for name in locked.keys() & chosen if chosen[name] < max(map(Version, locked[name]))}
    absent = locked.keys() - chosen.keys() - solution.conda_versions.keys()
    return {name: locked[name] for name in earlier | absent} if earlier else {}


def _letting_in(problem: Problem, wanted: Mapping[str, frozenset[str]], undated: Collection[str]) -> Problem:
    """Return the problem in which those releases and the undated packages pass, but nothing else young."""
    cutoffs, excluded = dict(problem.cutoffs), list[str]()
    names = sorted({*wanted, *undated} - cutoffs.keys() - problem.routed.keys())
    for name, files in zip(names, parallel.each(problem.indexes.releases, names), strict=True):
        young = [file for file in files if problem.cooldown.waits_until(file.link.uploaded)]
        versions = set(map(Version, wanted.get(name, ())))
        times = [datetime.fromisoformat(file.link.uploaded) for file in young if file.version in versions]
        if not times and name not in undated:
            continue
        # uv takes only what came before its cutoff.
        cutoffs[name] = None if name in undated else max(times) + timedelta(seconds=1)
        old_enough = {file.version for file in files if not problem.cooldown.waits_until(file.link.uploaded)}
        others = {file.version for file in young} - versions - old_enough
        excluded += [f"{name}!={version}" for version in sorted(others)]
    if cutoffs == problem.cutoffs:
        return problem
    return replace(problem, cutoffs=cutoffs, constraints=[*problem.constraints, *excluded])
