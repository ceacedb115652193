"""Run the user's `--check`, and read its traceback for the package at fault."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from envkit.errors import InputError
from envkit.install.runtime import Runtime
from envkit.proof.loading.model import LoadFailure, Owner
from envkit.proof.loading.tracebacks import explain_output

CHECK = "--check"
"""Stands for the command among the imports that fail."""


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
    return [explain_output(CHECK, output, code, owners)] if code else []
