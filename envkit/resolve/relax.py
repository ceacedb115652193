"""--relax: loosen only the pins that cannot be met, each as little as it can."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from envkit import progress
from envkit.errors import NoSolutionError
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.request import Request
from envkit.resolve import names
from envkit.resolve.blame import Line, blamed, is_export, lines_of
from envkit.targets.facts import FAMILY

T = TypeVar("T")
Ladders = dict[Line, list[Line | None]]


def relaxed(request: Request, solve: Callable[[Request], T]) -> tuple[T, list[str]]:
    """The solution, and a sentence for each change that it took."""
    export = is_export(request)
    request, notes = _portable_lines(request)
    ladders: Ladders = {line: [line, *_looser(line, export)] for line in lines_of(request)}
    rungs = dict.fromkeys(ladders, 0)
    doubtful: dict[Line, None] = {}

    def attempt(rungs: dict[Line, int]) -> T:
        lines = [ladders[line][rung] for line, rung in rungs.items()]
        conda = tuple(line for line in lines if isinstance(line, CondaSpec))
        return solve(
            replace(
                request, conda=conda, pip=tuple(line for line in lines if isinstance(line, PipRequirement))
            )
        )

    with progress.task(f"Relaxing pins for {request.target.name}"):
        while True:
            try:
                solution = attempt(rungs)
                break
            except NoSolutionError as error:
                suspects = [line for line in blamed(request, error) if rungs[line] + 1 < len(ladders[line])]
                if not suspects or error.is_final:
                    raise
                culprit = min(suspects, key=lambda line: _cost(line, rungs[line]))
                rungs[culprit] += 1
                if len(suspects) > 1:
                    doubtful[culprit] = None
        # Where several pins were suspected, the wrong one may have been loosened first.
        for line in sorted(doubtful, key=lambda line: -_cost(line, 1)):
            for rung in range(rungs[line]):
                with suppress(NoSolutionError):
                    solution = attempt(rungs | {line: rung})
                    rungs[line] = rung
                    break
    for line, rung in rungs.items():
        if rung:
            result = ladders[line][rung]
            notes.append(
                f"relaxed {line} to {result}" if result else f"dropped {line}: the target has no such package"
            )
    return solution, notes


def _cost(line: Line, rung: int) -> float:
    """Small steps come first; torch gives way after other packages, and Python's minor version last."""
    if line.name == "python":
        return 0.5 if rung == 0 and re.search(r"\d+\.\d+\.\d", str(line)) else 100 + rung
    if names.pypi_name(line.name) in FAMILY:
        return 0.25 if rung == 0 else 50 + rung
    return rung


def _portable_lines(request: Request) -> tuple[Request, list[str]]:
    target = request.target
    elsewhere = [
        pattern
        for system, patterns in names.known("only_on").items()
        if system != target.system
        for pattern in patterns
    ]
    if (target.system, target.accelerator) != ("linux", "cuda"):
        elsewhere += names.known("cuda_only")
    toolchain = names.known("platform_only") if is_export(request) else []

    def is_foreign(line: Line) -> bool:
        patterns = elsewhere + toolchain if isinstance(line, CondaSpec) else elsewhere
        return names.matches_any(line.name, patterns) and line.name not in names.known("selects_build")

    dropped = [line.name for line in lines_of(request) if is_foreign(line)]
    kept = [spec for spec in request.conda if not is_foreign(spec)]
    built = [
        spec
        for spec in kept
        if spec.build and "*" not in spec.build and names.pypi_name(spec.name) not in FAMILY
    ]
    notes = [f"dropped packages of another platform or toolchain: {', '.join(dropped)}"] * bool(dropped)
    notes += [f"dropped the build strings of {', '.join(spec.name for spec in built)}"] * bool(built)
    conda = tuple(replace(spec, build="") if spec in built else spec for spec in kept)
    return replace(
        request, conda=conda, pip=tuple(line for line in request.pip if not is_foreign(line))
    ), notes


def _looser(line: Line, export: bool) -> list[Line | None]:
    """Ever looser forms of a line; None leaves it out."""
    if isinstance(line, CondaSpec):
        steps = [
            replace(line, version=version, build="")
            for version in (line.version, *_ranges(line.version, line.name))
        ]
        removable = export and line.name != "python" and names.pypi_name(line.name) not in FAMILY
        return [*(step for step in dict.fromkeys(steps) if step != line), *[None] * removable]
    if line.url:
        # pip freeze writes such paths for packages that conda installed on another machine.
        return (
            [replace(line, url="")]
            if line.name and re.search(r"/(croot|conda-bld|feedstock_root|ci|tmp/build)/", line.url)
            else []
        )
    public, _, local = line.specifier.partition("+")
    tagged = [f"{public}+{local}"] * bool(local)
    ranges = [public, *(version and f"=={version}" for version in _ranges(public, line.name))]
    return [
        replace(line, specifier=s, hashes=())
        for s in dict.fromkeys([*tagged, *ranges])
        if s != line.specifier
    ]


def _ranges(version: str, name: str) -> list[str]:
    """The same minor version, the next two, the same major version, then any."""
    pin = re.fullmatch(r"(?:==)?(\d+)(?:\.(\d+))?(?:[\w.*+]*)", version)
    if not pin:
        return [""] * bool(version)
    major, minor = pin[1], pin[2]
    minors = (
        [f"{major}.{int(minor) + step}.*" for step in range(4 if name == "python" else 3)] if minor else []
    )
    return minors if name == "python" else [*minors, f"{major}.*", ""]
