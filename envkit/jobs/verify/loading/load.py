"""Load packages one after another in this process, and tell envkit how each went."""

from __future__ import annotations

import importlib
import inspect
import io
import sys
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from ..job import Job
from . import blame, extensions, native, records
from .wanted import Wanted


def load_all(job: Job, wanted: list[Wanted], before: list[Wanted]) -> None:
    """Load each of `wanted` and report on it. `before` are only imported first, to reveal clashes."""
    sys.stdin = io.TextIOWrapper(io.BytesIO())  # a prompt must fail, not wait
    del sys.argv[1:]
    for each in before:
        with suppress(BaseException):
            for statement in _statements(each):
                _run(statement)
            native.start_openmp()
    for each in wanted:
        if not each.get("is_skipped"):
            _load(job, each)
            job.emit("loaded", name=each["name"])
    job.emit("all-loaded")


def _run(statement: str) -> None:
    exec(statement, {"check_keyword": _check_keyword})


def _check_keyword(called: Any, keyword: str) -> None:
    """Raise TypeError if a plain function or class does not take the keyword. Nothing is called.

    No other kind of object says for certain what it takes, so those pass.
    """
    maker = getattr(type(called), "__call__", None), called.__new__  # noqa: B004
    function = called.__init__ if maker == (type.__call__, object.__new__) else called
    if inspect.isfunction(function):
        code = function.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        if keyword not in names and not code.co_flags & inspect.CO_VARKEYWORDS:
            raise TypeError(f"{called.__name__}() takes no argument {keyword!r}")


def _statements(wanted: Wanted) -> list[str]:
    """Return the statements that load a package, and put its project's folder on sys.path."""
    # Last, so that the project's files hide nothing that is installed.
    if wanted.get("root") and wanted["root"] not in sys.path:
        sys.path.append(wanted["root"])
    return [*(f"import {module}" for module in wanted["modules"]), *wanted.get("statements", [])]


def _load(job: Job, wanted: Wanted) -> None:
    """Import a package, open its compiled files and load its scripts, announcing each step first."""

    def begin(part: str, what: str) -> None:
        job.emit("loading", name=wanted["name"], part=part, what=what)

    def failed(**fields: Any) -> None:
        versions = {name: each.version for name, each in records.distributions().items()}
        job.emit("not-loaded", name=wanted["name"], versions=versions, **fields)

    try:
        for statement in _statements(wanted):
            begin("import", statement)
            try:
                _run(statement)
            except ImportError as error:
                # A second module may be for an extra, and the rest must still be checked.
                if statement == _statements(wanted)[0]:
                    raise
                failed(**blame.describe(error))
        begin("import", "starting its OpenMP runtime")
        native.start_openmp()
        asker = _turned_torch_off(wanted)
        if asker:
            begin("torch-off", asker.__name__)
            answer = f"{asker.__name__}.is_torch_available() is False"
            failed(error=answer, raiser=blame.package_of(asker.__file__ or ""))
            return
        begin("extension", "its compiled files")
        broken = _broken_extension(job, wanted)
        if broken:
            begin("extension", Path(broken[0]).name)
            failed(error=broken[1])
            return
    except BaseException as error:
        failed(**blame.describe(error))
        return
    for script, target in wanted["scripts"].items():
        begin("script", script)
        module, _, attributes = target.replace(" ", "").partition(":")
        try:
            reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))
        except BaseException as error:
            failed(**blame.describe(error))


def _turned_torch_off(wanted: Wanted) -> Any:
    """Return the module, of this package or one that it requires, that says torch is unavailable."""
    if "torch" not in sys.modules:
        return None
    required = [records.name_in(line) for line in wanted["requirements"] if "extra" not in line]
    tops = [*wanted["modules"], *(name.replace("-", "_") for name in required)]
    for name in [name for top in tops for name in (top, f"{top}.utils")]:
        with suppress(Exception):
            # Not getattr, which would make a lazy module import more.
            if not object.__getattribute__(sys.modules[name], "__dict__")["is_torch_available"]():
                return sys.modules[name]
    return None


def _broken_extension(job: Job, wanted: Wanted) -> tuple[str, str] | None:
    """Return the path and the loader's message of a compiled file that the package needs and cannot load."""
    paths, sources = list(wanted["natives"]), []
    if paths or wanted["is_editable"]:
        for module in filter(None, map(sys.modules.get, wanted["modules"])):
            places = getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
            sources += [Path(place) for place in places if place]
    sources += map(Path, wanted.get("folders", []))
    if wanted["is_editable"]:
        paths += [
            str(path) for source in sources for path in source.rglob("*") if native.is_native(path.name)
        ]
    return extensions.first_needed_error(paths, sources, job.pulse, wanted.get("is_indirect", False))
