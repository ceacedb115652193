"""The torch that a solution holds: where it came from, why, and what kept it from being newer."""

import re
from dataclasses import replace

from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.lock.model import Lock, Package, Torch
from envkit.resolve import wheels
from envkit.resolve.intent import Intent
from envkit.resolve.pins import Pins
from envkit.resolve.preview import describe
from envkit.resolve.solver import Solution
from envkit.secrets import redact
from envkit.targets import choice, facts
from envkit.targets.choice import Build

FALLBACK_REASON = "the PyTorch index could not be reached when the target was first locked"
_KEPT = "the previous lock's pin is kept until `envkit lock --update torch`"
_NOTHING_NEWER = "conda-forge has nothing newer that fits"
_MOST_CULPRITS = 3


def torch_of(lock: Lock, solution: Solution, pins: Pins) -> Torch | None:
    package, build = lock.family().get("torch"), solution.build
    if package is None:
        return None
    if package.manager == "conda":
        return _from_conda(package, solution.intent, pins)
    if build is None:
        variant = package.version.partition("+")[2] or facts.pypi_variant(
            package.version, lock.target.platform
        )
        return Torch(package.version, variant, "url", None, "the manifest names the file itself")
    held_back = _held_back(solution, pins)
    return replace(describe(_with_variant(build, lock), solution.intent, held_back), version=package.version)


def _from_conda(package: Package, intent: Intent, pins: Pins) -> Torch:
    newest, limit = facts.newest_series(), intent.options.exclude_newer
    kept = {locked.sha256 for locked in pins.kept("conda")}
    before = pins.previous.torch if pins.previous and package.sha256 in kept else None
    if intent.want.specifier and not intent.want.specifier.contains(newest):
        cause = f"the manifest asks for torch{intent.want.specifier}"
    elif before and _NOTHING_NEWER not in (before.held_back or ""):
        cause = _KEPT
    else:
        cause = f"{_NOTHING_NEWER}{f' up to {limit}' if limit else ''}"
    is_behind = facts.numbers(facts.series(package.version)) < facts.numbers(newest)
    return Torch(
        package.version,
        facts.variant_of_conda_build(package.build),
        "conda-forge",
        index=None,
        reason="the target says source: conda-forge" if intent.target.source else FALLBACK_REASON,
        held_back=f"{newest} is out, but {cause}" if is_behind else None,
    )


def _with_variant(build: Build, lock: Lock) -> Build:
    """A release on PyPI that is newer than the data shows its CUDA by the runtime that it needs."""
    runtime = next((p for p in lock.of("pip") if p.name.startswith("nvidia-cuda-runtime")), None)
    if build.variant != "cuda" or not runtime:
        return build
    return replace(build, variant="cu" + facts.series(runtime.version).replace(".", ""))


def _held_back(solution: Solution, pins: Pins) -> str | None:
    intent, options, build, problem = solution.intent, solution.options, solution.build, solution.problem
    assert options and build and problem
    if intent.nightly:
        return f"the nightly of {intent.nightly} was asked for" if build.version < options.newest else None
    if build.version >= options.newest:
        limit = intent.options.exclude_newer
        return f"nothing published after {limit} is taken (--exclude-newer)" if limit else None
    if cause := choice.held_back(build.version, options.newest, options.builds, intent.target, intent.want):
        return cause
    is_kept = pins.kept_build(options.ranked, intent.want.hint) == build
    if not any(b.version > build.version and _minor(problem.python) in b.pythons for b in options.ranked):
        cause = f"nothing later is built for Python {facts.series(problem.python)}"
    elif intent.channel == "nightly":
        cause = _KEPT if is_kept else "no later torch has all its companions for this platform and Python"
    else:
        otherwise = _KEPT if is_kept else "the newest versions of other packages need this one"
        cause = _other_packages(problem, build.version) or otherwise
    return f"{options.newest} is out, but {cause}"


def _minor(python: str) -> int:
    return int(python.split(".")[1])


def _other_packages(problem: wheels.Problem, version: Version) -> str | None:
    """How they rule out a later torch, if they do."""
    newer = replace(
        problem, constraints=[*problem.constraints, f"torch>{version}"], preferred=problem.provided
    )
    try:
        wheels.solve(newer)
    except NoSolutionError as error:
        why = " ".join(redact(error.why).split())
        needs = re.findall(r"([\w.-]+)(?:[=<>]\S+)? depends? on (torch[=<>~][^\s]*\w)", why)
        culprits = list(dict.fromkeys(f"{name} needs {torch}" for name, torch in needs))[-_MOST_CULPRITS:]
        return "; ".join(culprits) or "no later one goes with the other packages"
    return None
