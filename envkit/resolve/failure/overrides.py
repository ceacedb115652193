"""Find the `overrides:` that get past a conflict between the user's line and another package's bound."""

from dataclasses import replace

from envkit.backends.uv.failures import WheelConflictError
from envkit.manifest.model import PipRequirement
from envkit.manifest.request import Request
from envkit.resolve.answer import Answer, Solve
from envkit.targets.facts import FAMILY

_MOST_OVERRIDES = 4


def overrides_that_lock(request: Request, answer: Answer, solve: Solve) -> list[PipRequirement]:
    """Return the manifest's overrides plus those with which it solves, or none if it still fails."""
    overrides = list(request.overrides)
    for _ in range(_MOST_OVERRIDES):
        failure = answer.failure
        if not isinstance(failure, WheelConflictError):
            break
        question, overridden = answer.question, {line.name for line in overrides}
        ranges = {line.name: line.specifier for line in (*question.pip, *question.family) if line.specifier}
        # A torch from conda is as firm as a pin.
        held = [
            name
            for name in failure.required
            if name in ranges or name in (*FAMILY, *question.for_pip.pinned_to_conda)
        ]
        name = next((name for name in held if name not in overridden), None)
        if not name:
            break
        overrides.append(PipRequirement(name, ranges.get(name, "")))
        answer = solve(replace(request, overrides=tuple(overrides)))
    return [] if answer.failure else overrides
