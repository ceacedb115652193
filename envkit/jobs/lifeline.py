"""End this process and its children when envkit ends, even by kill -9.

envkit holds the other end of standard input and never writes to it, so a read returns only then.
On Windows, envkit's job object does this.
"""

from __future__ import annotations

import os
import shutil
import signal
import sys
from pathlib import Path


def die_with_envkit(scratch: Path) -> None:
    # A process, not a thread: a kernel that hangs may hold the interpreter's lock.
    if sys.platform != "win32" and not os.fork():
        try:
            os.read(0, 1)
            shutil.rmtree(scratch, ignore_errors=True)
            os.killpg(0, signal.SIGKILL)
        finally:
            os._exit(0)
