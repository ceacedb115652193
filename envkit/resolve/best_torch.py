"""Choose among the indexes that have a torch for the target, by solving with each while it could win."""

from dataclasses import dataclass, replace

from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.resolve import names, wheels
from envkit.resolve.pins import Pins
from envkit.resolve.route import route_to, routes
from envkit.resolve.torch_builds import Catalogue
from envkit.resolve.torch_options import TorchOptions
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
    if not options:
        return Chosen(problem, wheels.solve(problem), None)
    minor = int(problem.python.split(".")[1])
    ranked = [build for build in options.ranked if minor in build.pythons]

    def attempt(builds: list[Build]) -> tuple[int, Chosen]:
        routed = replace(problem, route=route_to(builds, catalogue))
        solved = wheels.solve(routed)
        version = Version((solved.version("torch") or "0").partition("+")[0])
        build = next(build for build in builds if build.version == version)
        return ranked.index(build), Chosen(routed, solved, build)

    groups = routes(ranked)
    if kept := pins.kept_build(ranked, problem.intent.want.hint):
        # uv keeps the pin within its index unless something forces it to move.
        own = next(builds for builds in groups if kept in builds)
        try:
            _, chosen = attempt(own)
            if chosen.build == kept:
                return chosen
        except NoSolutionError:
            pass  # another index may still do, and the failure shows again below if none does

    found: dict[int, Chosen] = {}
    failures = []
    for builds in groups:
        if found and ranked.index(builds[0]) > min(found):
            break
        try:
            rank, chosen = attempt(builds)
            found[rank] = chosen
        except NoSolutionError as error:
            failures.append(error)
            if not set(names.WORD.findall(error.why)) & set(FAMILY):
                break
    if not found:
        raise failures[0]
    return found[min(found)]
