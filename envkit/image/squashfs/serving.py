"""Serve an image's environment to a FUSE device that is already mounted, with the image's own squashfuse.

Apptainer runs this module with the image's path in hexadecimal, and the device as /dev/fd/N.
"""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from envkit.image import places
from envkit.image.squashfs import format as image_format

_SIGNALS_FOR_THE_JOB = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGXCPU")
"""Slurm sends these to every process of a step. The job may still need its files, to save a checkpoint."""


def become_squashfuse(image: image_format.ImageFile, device: int, log: int) -> None:
    """Run the image's own squashfuse from memory, which leaves no file behind."""
    for name in _SIGNALS_FOR_THE_JOB:
        signal.signal(signal.Signals[name], signal.SIG_IGN)
    for standard in (0, 1, 2):
        os.dup2(log, standard)
    for name in os.listdir("/proc/self/fd"):  # noqa: PTH208
        with suppress(OSError):  # a pipe of the caller's must not stay open
            os.set_inheritable(int(name), int(name) in (0, 1, 2, device))
    files = {name: memory_file(name, content) for name, content in image.mounter.items()}
    for descriptor in files.values():
        os.set_inheritable(descriptor, True)
    program = f"/proc/self/fd/{files.pop(image_format.MOUNTER)}"
    libraries = ":".join(f"/proc/self/fd/{descriptor}" for descriptor in files.values())
    os.chdir("/")
    os.execve(
        program,
        [
            image_format.MOUNTER,
            "-f",
            "-o",
            f"subdir={places.PREFIX.name}",
            str(image.path),
            f"/dev/fd/{device}",
        ],
        {"LD_PRELOAD": libraries},
    )


def memory_file(name: str, content: bytes) -> int:
    """Return a descriptor of a file that is only in memory. conda's Pythons lack os.memfd_create."""
    descriptor = call_libc("memfd_create", name.encode(), 0)
    with open(descriptor, "wb", closefd=False) as file:
        file.write(content)
    return descriptor


def call_libc(function: str, *arguments: object) -> int:
    """Call a function of the C library, and raise OSError if it fails."""
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function}: {os.strerror(number)}")
    return result


if __name__ == "__main__":
    path, device = Path(os.fsdecode(bytes.fromhex(sys.argv[1]))), sys.argv[2]
    become_squashfuse(image_format.read(path), int(Path(device).name), memory_file("log", b""))
