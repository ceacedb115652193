"""A Request, and perhaps the previous Lock, to a Lock."""

from dataclasses import replace

from envkit import progress
from envkit.errors import InputError, NoSolutionError, UnreachableError
from envkit.legacy import credentials, http, mirrors
from envkit.lock.model import Lock, Options
from envkit.manifest.pip_lines import MISSING_FILE
from envkit.manifest.request import Request
from envkit.resolve.assemble import assemble
from envkit.resolve.blame import with_lines
from envkit.resolve.intent import read_intent
from envkit.resolve.pins import Pins
from envkit.resolve.relax import relaxed
from envkit.resolve.solver import Registries, Solution, Solver
from envkit.resolve.torch_options import NotBuiltError
from envkit.resolve.torch_story import FALLBACK_REASON
from envkit.targets.target import TORCH_INDEX, Target


def resolve(
    request: Request, registries: Registries, pins: Pins, options: Options, may_fall_back: bool = False
) -> Lock:
    """With `may_fall_back`, a stable CPU target takes conda-forge's torch when its index is unreachable."""
    for missing in request.option(MISSING_FILE):
        raise InputError(
            f"{missing.origin}: there is no {missing.value}",
            hint="Run envkit in a full checkout, or remove the line.",
        )
    for url in request.urls():
        credentials.register(url)
    target, previous = request.target, pins.previous
    fell_back = bool(
        previous and previous.torch and previous.torch.reason == FALLBACK_REASON and not target.source
    )
    try:
        return _resolve(request, registries, pins, options, fell_back or target.source == "conda-forge")
    except UnreachableError as error:
        index = mirrors.served(TORCH_INDEX)
        is_stable = read_intent(request, options, False).channel == "stable"
        if f"{index}/" not in error.why or target.accelerator != "cpu" or target.source or not is_stable:
            raise
        if not may_fall_back or previous:
            error.hint += f" Or take torch from conda-forge:\n{_source_line(target, 'conda-forge')}"
            raise
    host = http.host_of(index)
    progress.warn(f"{host} cannot be reached, so {target.name} takes conda-forge's CPU build of torch")
    try:
        return _resolve(request, registries, pins, options, conda_torch=True)
    except NoSolutionError as error:
        error.what = f"{host} cannot be reached, and with conda-forge's torch in its place {error.what}"
        error.hint += "\nOr take PyPI's torch, which is larger but runs on the CPU too:\n"
        error.hint += _source_line(target, "pypi")
        raise


def _source_line(target: Target, source: str) -> str:
    base = f"base: {target.base}, " * (target.base != target.name)
    return f"envkit:\n  targets:\n    {target.name}: {{{base}source: {source}}}"


def _resolve(
    request: Request, registries: Registries, pins: Pins, options: Options, conda_torch: bool
) -> Lock:
    solver = Solver(registries, pins)

    def solve(request: Request) -> Solution:
        return solver.solve(read_intent(request, options, conda_torch))

    try:
        solution, notes = relaxed(request, solve, registries) if options.relax else (solve(request), [])
    except NotBuiltError:
        raise
    except NoSolutionError as error:
        raise with_lines(error, request, options.relax) from None
    return assemble(request, replace(solution, intent=solution.intent.noting(*notes)), pins, registries)
