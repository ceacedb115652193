"""Run the user's `--check`, and read its traceback for the package at fault."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from envkit.install.runtime import Runtime
from envkit.processes import Family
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
    """`owners` are by top-level module."""
    environ = runtime.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    program = shutil.which(command[0], path=environ["PATH"]) or root / command[0]
    with tempfile.TemporaryFile() as log:
        try:
            process = Family(
                [program, *command[1:]],
                cwd=root,
                env=environ,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        except OSError as error:
            return [
                LoadFailure(CHECK, "", "missing-library", "script", CHECK, f"{command[0]}: {error.strerror}")
            ]
        try:
            code = process.wait(seconds)
        except subprocess.TimeoutExpired:
            return [LoadFailure(CHECK, "", "hung", "script", CHECK, "it had not ended when the time was up")]
        finally:
            process.stop()
        log.seek(0)
        output = log.read()[-100_000:].decode(errors="replace")
    return [explain(Wanted(CHECK), _mishap(output, code, owners))] if code else []


def _mishap(output: str, code: int, owners: Mapping[str, Owner]) -> Mishap:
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
