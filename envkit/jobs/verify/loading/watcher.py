"""Watch which modules, packages and programs this process looks for."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from contextlib import suppress
from types import FrameType
from typing import Any

from ..job import Job
from .records import normalized

ANYTHING = "*"
"""Stands among the names if any change of packages could matter. `proof/reuse.py` reads the names."""
_SITE = os.path.join(sysconfig.get_path("purelib"), "")
_SCRIPTS = sysconfig.get_path("scripts")
_PREFIX = os.path.join(sys.prefix, "")
_STARTING_EVENTS = {"subprocess.Popen": 1, "os.posix_spawn": 1, "os.exec": 1, "os.system": 0}
"""Where each of these audit events has the command."""
_EVENTS = frozenset({"open", "ctypes.dlopen", "os.listdir", "os.scandir", *_STARTING_EVENTS})
_FILE_HELPERS = ("pathlib", "glob", "os", "ctypes", "subprocess")
_LOOKUP_TABLES = ("entry_points", "packages_distributions")
"""These functions list every package, to find plugins or the name to ask for. Both are seen in other ways."""
_SKIP_LISTS = ("torch._dynamo.trace_rules", "torch._dynamo.skipfiles")
"""Their function `add` finds pandas, ONNX and others only to note the folders not to compile."""


class ImportWatcher:
    """A finder that finds nothing, and notes each name.

    On a cold network disk an import takes minutes, so each new module also tells envkit that it is no hang.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._seen: set[str] = set()
        self._names = {name.partition(".")[0] for name in sys.modules}
        self._reported: set[str] = set()

    def start(self) -> None:
        """Watch imports, and also the files that are opened and the programs that are sought or started."""
        sys.meta_path.insert(0, self)
        usual_which = shutil.which

        def which(cmd: Any, *arguments: Any, **options: Any) -> Any:
            self._names.add(_outside_name(cmd))
            return usual_which(cmd, *arguments, **options)

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS:
                with suppress(Exception):  # it would be raised in the package's own code
                    if _is_a_packages_doing(sys._getframe().f_back):
                        self._names.update(_names_in(event, arguments))

        shutil.which = which
        if hasattr(sys, "addaudithook"):
            sys.addaudithook(hook)
        else:  # Python 3.7
            self._names.add(ANYTHING)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self._seen and not _is_for_a_skip_list(sys._getframe(1)):
            self._seen.add(name)
            self._names.add(name.partition(".")[0])
            self._job.pulse()

    def find_distributions(self, context: Any = None) -> list[Any]:
        """Note a package whose metadata is asked for by name, as `importlib.metadata.version` does."""
        if getattr(context, "name", None):
            self._names.add(normalized(context.name))
        elif _callers(sys._getframe(1)).isdisjoint(_LOOKUP_TABLES):
            self._names.add(ANYTHING)
        return []

    def names(self) -> list[str]:
        """Return the top-level modules, packages and programs that were looked for so far, found or not."""
        return sorted(self._names)

    def new_names(self) -> list[str]:
        """Return those of `names` that this method has not returned before."""
        new = self._names - self._reported
        self._reported |= new
        return sorted(new)


def _names_in(event: str, arguments: tuple[Any, ...]) -> list[str]:
    """Return what an audit event looks for."""
    if event in _STARTING_EVENTS:
        command = arguments[_STARTING_EVENTS[event]]
        parts = command if isinstance(command, (list, tuple)) else [command]
        programs = [_outside_name(word) for part in parts for word in _text(part).split()]
        # What the environment's own programs go on to use cannot be seen from here.
        return [ANYTHING] if any(map(_is_of_environment, programs)) else programs[:1]
    path = os.path.normpath(_text(arguments[0]))
    if os.path.join(path, "") == _SITE:
        return [ANYTHING]
    if path.startswith(_SITE):
        top = path[len(_SITE) :].partition(os.sep)[0]
        return [] if top.endswith("-info") else [top.partition(".")[0]]
    return [_outside_name(path)] if path.startswith(_PREFIX) else []


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, (str, bytes, os.PathLike)) else ""


def _outside_name(path: object) -> str:
    """Return the name for a program, or for any other file outside site-packages."""
    return "/" + os.path.basename(_text(path).strip("\"'")).partition(".")[0]


def _is_of_environment(program: str) -> bool:
    path = _SCRIPTS + program
    return program.startswith("/python") or os.path.isfile(path) or os.path.isfile(f"{path}.exe")


def _is_a_packages_doing(frame: FrameType | None) -> bool:
    """Return whether the frame works for a package, and not for the import system or for envkit."""
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _FILE_HELPERS:
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "") if frame else ""
    return "importlib" not in module and not module.startswith("envkit_jobs")


def _callers(frame: FrameType | None) -> set[str]:
    """Return the names of the functions that run in this frame and above it."""
    names = set()
    while frame:
        names.add(frame.f_code.co_name)
        frame = frame.f_back
    return names


def _is_for_a_skip_list(frame: FrameType) -> bool:
    """Return whether the import system, which runs in this frame, was called by one of the skip lists."""
    while frame.f_back and frame.f_globals.get("__package__") == "importlib":
        frame = frame.f_back
    return frame.f_code.co_name == "add" and frame.f_globals.get("__name__") in _SKIP_LISTS
