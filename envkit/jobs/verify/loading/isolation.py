"""Keep the packages away from the terminal, the network, other ranks and the user's files."""

from __future__ import annotations

import io
import os
import re
import socket
import sys
from typing import Any

from ...channel import SCRATCH

refused_hosts: list[str] = []
"""The hosts that were asked for. A failure that follows says nothing against the environment."""
# Hugging Face's libraries read these as they are imported.
_VARIABLES = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(SCRATCH / "huggingface")}
# Lightning and accelerate would take these for the orders of a launcher, and wait for other ranks.
_SCHEDULER_VARIABLE = re.compile(r"(SLURM|PMI|MV2|OMPI_COMM_WORLD|JSM|ACCELERATE|FSDP)_\w+")
_PROXY_VARIABLE = re.compile(r"(https?|all)_proxy", re.IGNORECASE)
_usual_getaddrinfo = socket.getaddrinfo


def isolate() -> None:
    """Make a prompt and a download fail at once, and hide this job's arguments and the scheduler's."""
    sys.stdin = io.TextIOWrapper(io.BytesIO())
    del sys.argv[1:]
    for name in list(os.environ):
        if _SCHEDULER_VARIABLE.fullmatch(name) or _PROXY_VARIABLE.fullmatch(name):
            del os.environ[name]
    os.environ.update(_VARIABLES)
    socket.getaddrinfo = _only_this_machine


def _only_this_machine(host: Any, *arguments: Any, **options: Any) -> Any:
    """Look up a host as usual if it is this machine, and refuse any other."""
    name = os.fsdecode(host or "")
    if name not in ("", "localhost", "127.0.0.1", "::1", "0.0.0.0", socket.gethostname()):
        refused_hosts.append(name)
        raise socket.gaierror(socket.EAI_NONAME, f"envkit's proof does not use the network ({name})")
    return _usual_getaddrinfo(host, *arguments, **options)
