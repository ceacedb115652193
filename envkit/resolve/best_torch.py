"""Choose among the indexes that have a torch for the target, by solving with each while it could win."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.manifest import names
from envkit.resolve import wheels
from envkit.resolve.intent import Intent
from envkit.resolve.pins import Pins
from envkit.resolve.route import route_to, routes
from envkit.resolve.torch_builds import Catalogue
from envkit.resolve.torch_options import NotBuiltError, TorchOptions, other_days, widened
from envkit.targets.choice import Build
from envkit.targets.facts import FAMILY


@dataclass(frozen=True)
class Chosen:
    problem: wheels.Problem
    """With the route that won."""
    solved: wheels.Wheels
    build: Build | None


def solve_wheels(
    problem: wheels.Problem, options: TorchOptions | None, catalogue: Catalogue, pins: Pins
) -> Chosen:
    try:
        chosen = (
            _best(problem, options, catalogue, pins)
            if options
            else Chosen(problem, wheels.solve(problem), None)
        )
    except NoSolutionError as error:
        if not (
            options and _is_about_torch(error) and (wider := widened(problem.intent, catalogue, options))
        ):
            raise
        chosen = _best(problem, wider, catalogue, pins)
    return _without_leftovers(chosen)


def _without_leftovers(chosen: Chosen) -> Chosen:
    """Names that were put first to be updated became requirements, though nothing may need them now."""
    problem = chosen.problem
    asked = {line.name for line in (*problem.intent.family, *problem.intent.pip) if not line.is_constraint}
    if set(problem.first) <= asked:
        return chosen
    reached = {package.name: package.version for package in chosen.solved.packages}
    plain = replace(problem, first=(), preferred=problem.preferred | reached)
    return replace(chosen, solved=wheels.solve(plain))


def _is_about_torch(error: NoSolutionError) -> bool:
    return bool(set(names.WORD.findall(error.why)) & set(FAMILY))


def _best(problem: wheels.Problem, options: TorchOptions, catalogue: Catalogue, pins: Pins) -> Chosen:
    minor = int(problem.python.split(".")[1])
    ranked = [build for build in options.ranked if minor in build.pythons]

    def attempt(builds: list[Build]) -> tuple[int, Chosen]:
        routed = replace(problem, route=route_to(builds, catalogue))
        solved = wheels.solve(routed)
        version = Version((solved.version("torch") or "0").partition("+")[0])
        build = next(build for build in builds if build.version == version)
        return ranked.index(build), Chosen(routed, solved, build)

    def newest_attempt(builds: list[Build]) -> tuple[int, Chosen]:
        """uv may settle for the newest torchvision, though a later nightly of torch goes with another."""
        rank, chosen = attempt(builds)
        later = [build for build in builds if ranked.index(build) < rank]
        if later and problem.intent.channel == "nightly":
            with suppress(NoSolutionError):
                return newest_attempt(later)
        return rank, chosen

    groups = routes(ranked)
    if kept := pins.kept_build(ranked, problem.intent.want.hint):
        # uv keeps the pin within its index unless something forces it to move.
        own = next(builds for builds in groups if kept in builds)
        with suppress(NoSolutionError):  # the failure shows again below if no other index will do
            _, chosen = attempt(own)
            if chosen.build == kept:
                return chosen

    found: dict[int, Chosen] = {}
    failures = []
    for builds in groups:
        if found and ranked.index(builds[0]) > min(found):
            break
        try:
            rank, chosen = newest_attempt(builds)
            found[rank] = chosen
        except NoSolutionError as error:
            failures.append(error)
            if not _is_about_torch(error):
                break
    if not found:
        raise _with_other_days(failures[0], options, problem.intent)
    return found[min(found)]


def _with_other_days(error: NoSolutionError, options: TorchOptions, intent: Intent) -> NoSolutionError:
    if intent.nightly and re.search("torchvision|torchaudio|triton", error.why):
        what = f"the nightly of {intent.nightly} lacks a companion for {intent.target.name}"
        return NotBuiltError(what, error.why, other_days(options.builds, intent))
    return error
