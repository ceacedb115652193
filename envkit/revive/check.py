"""Run the user's `--check`, and read its traceback for the package at fault."""

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from envkit.errors import InputError
from envkit.install.runtime import Runtime
from envkit.proof.loading.causes import explain
from envkit.proof.loading.model import LoadFailure, Mishap, Owner, Wanted

CHECK = "--check"
"""Stands for the command among the imports that fail."""
_FRAME = re.compile(r'File "[^"]*site-packages[/\\](\w+)')
_LACKING = re.compile(r"cannot import name .* from '(\w+)|module '(\w+)[\w.]*' has no attr|named '(\w+)\.")
_ERROR = re.compile(r"^[\w.]*(?:Error|Exception)\b.*", re.MULTILINE)


def run_check(
    command: Sequence[str], runtime: Runtime, root: Path, seconds: float, owners: Mapping[str, Owner]
) -> list[LoadFailure]:
    """Run the command in `root`, and return its failure if it has one. `owners` are by top-level module."""
    if (root / command[0]).is_file() and not shutil.which(command[0], path=runtime.environ["PATH"]):
        command = [str(root / command[0]), *command[1:]]
    with tempfile.TemporaryFile() as log:
        try:
            code = runtime.run(command, cwd=root, stdout=log, stderr=log, timeout=seconds)
        except (InputError, OSError) as error:
            return [LoadFailure(CHECK, "", "missing-library", "script", CHECK, f"{command[0]}: {error}")]
        if code is None:
            return [LoadFailure(CHECK, "", "hung", "script", CHECK, "it had not ended when the time was up")]
        log.seek(0)
        output = log.read()[-100_000:].decode(errors="replace")
    return [explain(Wanted(CHECK), _mishap(output, code, owners))] if code else []


def _mishap(output: str, code: int, owners: Mapping[str, Owner]) -> Mishap:
    """Read the failed command's output for its error, and for the packages that the traceback names."""
    # A lazy loader wraps the real error with `raise ... from`.
    cause = output.partition("The above exception was the direct cause")[0]
    traceback = cause.rpartition("Traceback (most recent call last)")[2]
    error = [f"exit {code}", *output.strip().splitlines()[-1:], *_ERROR.findall(traceback)[:1]][-1].strip()
    absent, lacking = re.search(r"No module named '([\w.]+)'", error), _LACKING.search(error)
    return Mishap(
        "script",
        CHECK,
        error[:600],
        traceback,
        absent_module=absent[1] if absent else "",
        raiser=next(filter(None, map(owners.get, reversed(_FRAME.findall(traceback)))), None),
        lacking=owners.get("".join(lacking.groups(""))) if lacking else None,
        versions={owner.name: owner.version for owner in owners.values()},
    )
