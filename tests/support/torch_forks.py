"""Wrap the Python that has real torch, so that envkit's jobs fork from one import of it."""

import os
import shlex
from functools import cache

from support import forking

_IMPORTED = ("torch", "torch._dynamo", "torch.distributed.launcher", "torchvision")
_SCRIPT = """\
#!/bin/sh
export {variables}
case "$*" in
{forked}
esac
exec {python} "$@"
"""


def write_wrapper(path, python, fresh=False, **variables):
    """Write a script to pass as --python, which sets the variables and runs `python`, and return its path.

    Jobs and torchrun start with torch already imported, unless `fresh`. Other programs always start afresh.
    """
    forked = ""
    if forking.CAN_FORK and not fresh:
        client = _server(python).stand_in(path)
        forked = f'*/start.py\\ *) exec {shlex.join(client)} "$@" ;;'
    settings = shlex.join(
        f"{name}={value}" for name, value in {"PYTHONDONTWRITEBYTECODE": "", **variables}.items()
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_SCRIPT.format(variables=settings, forked=forked, python=shlex.quote(str(python))))
    path.chmod(0o755)
    return path


@cache
def _server(python):
    # Torch's threads would not survive a fork.
    settings = {"OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    return forking.ForkServer(python, _IMPORTED, os.environ | settings)
