"""Which Python to take where the manifest leaves a choice."""

import re
from collections.abc import Iterable, Sequence

from envkit.lock.model import Package
from envkit.resolve import ages, tags
from envkit.resolve.intent import Intent, settled_pythons
from envkit.resolve.torch_options import TorchOptions


def minor_of(version: str) -> int:
    return int(version.split(".")[1])


def constraint(minors: Iterable[int]) -> str:
    return "python " + "|".join(f"3.{minor}.*" for minor in sorted(minors))


def choices(intent: Intent, options: TorchOptions | None, keep: Sequence[Package]) -> list[list[str]]:
    """Constraints on Python to try in turn: the one that gets the best torch first."""
    possible = best = intent.want.pythons
    if len(possible) < 2:
        return [[]]
    if options:
        top = options.ranked[0]
        possible = possible & frozenset().union(*(build.pythons for build in options.ranked))
        best = possible & frozenset().union(*(b.pythons for b in options.ranked if b.version == top.version))
    kept = frozenset(minor_of(package.version) for package in keep if package.name == "python") & possible
    ordered = dict.fromkeys(filter(None, (kept, settled_pythons(best), settled_pythons(possible), possible)))
    return [[constraint(minors)] for minors in ordered]


def named_in(failure: str, intent: Intent) -> set[int]:
    """The allowed ones for which uv says that the missing wheels do exist."""
    listed = " ".join(re.findall(r"with the following Python \w+ tags?: (.*)", failure))
    return {int(minor) for minor in re.findall(r"`cp3(\d+)m?`", listed)} & intent.want.pythons


def sparing_a_compiler(packages: Iterable[Package], intent: Intent) -> set[int]:
    """The allowed ones that have wheels of what would otherwise be compiled; none when nothing would."""
    found = [
        {minor for minor in intent.want.pythons if tags.best_wheel(wheels, intent.target, minor)}
        for package in packages
        if len(intent.want.pythons) > 1 and (wheels := ages.compiled_wheels(package, intent))
    ]
    return set.intersection(*filter(None, found)) if any(found) else set()
