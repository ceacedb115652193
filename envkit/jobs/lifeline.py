"""End this process and its children when envkit ends, even by kill -9.

envkit holds the other end of standard input and never writes to it, so a read returns only then.
"""

from __future__ import annotations

import os
import shutil
import signal
import sys
from pathlib import Path

if sys.platform == "win32":
    import _winapi
    import msvcrt
    import subprocess
    import threading
    import time

    def die_with_envkit(scratch: Path) -> None:
        def watch() -> None:
            try:
                # A blocked read of standard input would deadlock the loading of DLLs that touch it.
                while True:
                    _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
                    time.sleep(0.5)
            except OSError:
                subprocess.call(["taskkill", "/T", "/F", "/PID", str(os.getpid())])

        threading.Thread(target=watch, daemon=True).start()

else:

    def die_with_envkit(scratch: Path) -> None:
        # A process, not a thread: a kernel that hangs may hold the interpreter's lock.
        if os.fork():
            return
        try:
            os.read(0, 1)
            shutil.rmtree(scratch, ignore_errors=True)
            os.killpg(0, signal.SIGKILL)
        finally:
            os._exit(0)
