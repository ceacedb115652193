"""Keep a closed pipe or a full disk on stdout from stopping envkit half-way through its work."""

import errno
import io
import os
import sys
from typing import Any


class _FailureTolerantFile(io.FileIO):
    """A file that remembers a failure to write, and does not raise it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            return len(data)


def guard_streams() -> None:
    """Replace closed standard streams, and make stdout and stderr tolerate failures."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        stream = getattr(sys, name)
        if stream is None:
            # It was closed. The next file to be opened would take its number, and what is printed.
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif name != "stdin" and not (sys.platform == "win32" and stream.isatty()):
            # Into a pipe or a file, Windows would write a code page that lacks most characters.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            buffer = io.BufferedWriter(_FailureTolerantFile(descriptor, "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(buffer, encoding, stream.errors, line_buffering=True))


def lost_output() -> OSError | None:
    """Return why a result did not reach stdout, such as a full disk. A reader that left is no fault."""
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    failure = raw.failure if isinstance(raw, _FailureTolerantFile) else None
    reader_left = (errno.EPIPE, errno.EIO, errno.EBADF, errno.EINVAL)
    return failure if failure and failure.errno not in reader_left else None
