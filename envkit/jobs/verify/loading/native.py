"""Open compiled files without importing them, and start the OpenMP runtimes that are loaded."""

from __future__ import annotations

import ctypes
import json
import os
import re
import signal
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Callable

from . import records

_NATIVE = re.compile(r"\.(so(\.\d+)*|dylib|pyd|dll)$")
_ABSENT = re.compile(r"([^\s:/]+): cannot open shared object file|Library not loaded: \S*?([^\s/]+)\s")
# GNU's runtime tolerates a second one. These abort when it starts.
_OPENMP = re.compile(r"libi?omp")
_SECONDS_PER_FILE = 20
_started: set[str] = set()


def is_native(name: str) -> bool:
    """Return whether a file name is that of a shared library or an extension module."""
    return bool(_NATIVE.search(name))


def absent_library(error: str) -> str:
    """Return the library that the loader's message says is missing, or an empty string."""
    found = _ABSENT.search(error)
    return (found.group(1) or found.group(2)) if found else ""


if sys.platform == "win32":

    def loaded_libraries() -> set[str]:
        handles, size, name = (ctypes.c_void_p * 4096)(), ctypes.c_ulong(), ctypes.create_unicode_buffer(4096)
        kernel, this_process = ctypes.WinDLL("kernel32"), ctypes.c_void_p(-1)
        kernel.K32EnumProcessModules(this_process, handles, ctypes.sizeof(handles), ctypes.byref(size))
        return {
            name.value
            for handle in filter(None, handles)
            if kernel.GetModuleFileNameW(ctypes.c_void_p(handle), name, len(name))
        }

    def errors_of(paths: list[str], pulse: Callable[[], None]) -> dict[str, str]:
        """Open nothing: Windows names neither the missing library nor the missing symbol."""
        return {}

else:

    def loaded_libraries() -> set[str]:
        if sys.platform == "darwin":
            system = ctypes.CDLL(None)
            image_name = system._dyld_get_image_name
            image_name.restype = ctypes.c_char_p
            return {os.fsdecode(image_name(index) or b"") for index in range(system._dyld_image_count())}
        with suppress(OSError):
            return set(re.findall(r" r-xp [^/\n]*(/.*)", os.fsdecode(Path("/proc/self/maps").read_bytes())))
        return set()

    def errors_of(paths: list[str], pulse: Callable[[], None]) -> dict[str, str]:
        """Return the loader's error for each file, which is empty for one that loads.

        They are opened in a forked process, since alternatives that are never loaded together may clash.
        """
        errors: dict[str, str] = {}
        while len(errors) < len(paths):
            waiting = paths[len(errors) :]
            answers, status = _in_fork(waiting, pulse)
            errors.update(zip(waiting, answers))
            if not answers:
                # macOS ends a forked process that loads some of its frameworks.
                is_crash = sys.platform == "linux" and os.WTERMSIG(status) not in (0, signal.SIGALRM)
                errors[waiting[0]] = f"{waiting[0]}: crashed while loading" if is_crash else ""
        return errors

    def _in_fork(paths: list[str], pulse: Callable[[], None]) -> tuple[list[str], int]:
        """Open the files in a child process, and return the errors that it reported and its status."""
        reading, writing = os.pipe()
        child = os.fork()
        if not child:
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                for path in paths:
                    signal.alarm(_SECONDS_PER_FILE)
                    os.write(writing, json.dumps(_open(path, set())).encode() + b"\n")
            finally:
                os._exit(0)
        os.close(writing)
        answers = []
        with os.fdopen(reading) as lines:
            for line in lines:
                answers.append(json.loads(line))
                pulse()
        return answers, os.waitpid(child, 0)[1]


def _open(path: str, tried: set[str]) -> str:
    """Open a library, after any that it needs from other wheels, and return the loader's error."""
    try:
        ctypes.CDLL(path)
    except OSError as error:
        # Packages load the libraries of other wheels by path, before the file that needs them.
        absent = absent_library(str(error))
        if not absent or absent in tried or absent not in _shipped():
            return str(error)
        tried.add(absent)
        return _open(_shipped()[absent], tried) or _open(path, tried)
    return ""


@lru_cache(maxsize=None)
def _shipped() -> dict[str, str]:
    """Return the path of every library that an installed package holds, by file name."""
    return {
        file.rpartition("/")[2]: str(each.site / file)
        for each in records.distributions().values()
        for file in each.files()
        if is_native(file) and (each.site / file).exists()
    }


def start_openmp() -> None:
    """Start each OpenMP runtime that has been loaded.

    A second runtime aborts the process only when it starts, which an import seldom makes it do.
    """
    loaded = loaded_libraries()
    for path in sorted(loaded - _started):
        if _OPENMP.match(Path(path).name):
            _started.add(path)
            if _address(path) and not _is_bypassed(path, loaded):
                ctypes.CDLL(path).omp_get_max_threads()


def _is_bypassed(runtime: str, loaded: set[str]) -> bool:
    """Return whether another runtime takes this one's calls, as one loaded globally does on Linux."""
    if sys.platform != "linux" or _address(None) in (None, _address(runtime)):
        return False
    return any(_address(path) == _address(runtime) for path in loaded - {runtime} if is_native(path))


def _address(library: str | None) -> int | None:
    """Return where a library, or with None the whole process, finds OpenMP's functions."""
    try:
        return ctypes.cast(ctypes.CDLL(library).omp_get_max_threads, ctypes.c_void_p).value
    except (OSError, AttributeError):
        return None
