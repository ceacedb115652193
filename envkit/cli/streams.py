"""What envkit's own process does about output that nobody takes."""

import errno
import io
import os
import sys
from typing import Any


class _Forgiving(io.FileIO):
    """Drops what cannot be written, so that a failure to print never undoes the work."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            return len(data)


def guard_streams() -> None:
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        stream = getattr(sys, name)
        if stream is None:
            # It was closed. The next file to be opened would take its number, and what is printed.
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif name != "stdin" and not (sys.platform == "win32" and stream.isatty()):
            # Into a pipe or a file, Windows would write a code page that lacks most characters.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            buffer = io.BufferedWriter(_Forgiving(descriptor, "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(buffer, encoding, stream.errors, line_buffering=True))


def lost_output() -> OSError | None:
    """Why a result did not reach stdout, such as a full disk. A reader that has left is no fault."""
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    failure = raw.failure if isinstance(raw, _Forgiving) else None
    reader_left = (errno.EPIPE, errno.EIO, errno.EBADF, errno.EINVAL)
    return failure if failure and failure.errno not in reader_left else None
