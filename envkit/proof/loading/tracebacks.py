"""Explain a failed command from what it printed, as `causes` explains a failed import."""

import re
from collections.abc import Mapping

from envkit.proof.loading.causes import explain
from envkit.proof.loading.model import LoadFailure, ObservedError, Owner, Wanted

_INSTALLED_FRAME = re.compile(r'File "[^"]*site-packages[/\\](\w+)')
_MODULE_THAT_LACKS = re.compile(
    r"cannot import name .* from '(\w+)|module '(\w+)[\w.]*' has no attr|named '(\w+)\."
)
_EXCEPTION_LINE = re.compile(r"^[\w.]*(?:Error|Exception)\b.*", re.MULTILINE)
_LONGEST_ERROR = 600


def explain_output(name: str, output: str, exit_code: int, owners: Mapping[str, Owner]) -> LoadFailure:
    """Return the kind of a command's failure, the package at fault and the cure.

    `name` stands for the command in the result. `owners` maps each top-level module to its installed package.
    """
    # A lazy loader wraps the real error with `raise ... from`.
    cause = output.partition("The above exception was the direct cause")[0]
    traceback = cause.rpartition("Traceback (most recent call last)")[2]
    error = _error_line(traceback, output) or f"exit {exit_code}"
    absent = re.search(r"No module named '([\w.]+)'", error)
    lacking = _MODULE_THAT_LACKS.search(error)
    frames = [owners[module] for module in _INSTALLED_FRAME.findall(traceback) if module in owners]
    observed = ObservedError(
        "script",
        name,
        error[:_LONGEST_ERROR],
        traceback,
        absent_module=absent[1] if absent else "",
        raiser=frames[-1] if frames else None,
        lacking=owners.get("".join(lacking.groups(""))) if lacking else None,
        versions={owner.name: owner.version for owner in owners.values()},
    )
    return explain(Wanted(name), observed)


def _error_line(traceback: str, output: str) -> str:
    """Return the traceback's exception, or else the last line that the command printed."""
    if exception := _EXCEPTION_LINE.search(traceback):
        return exception[0].strip()
    return output.strip().rpartition("\n")[2].strip()
