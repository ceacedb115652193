"""Load packages one after another in this process, and tell envkit how each went."""

from __future__ import annotations

import importlib
import inspect
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..exercises import EXERCISES
from ..job import Job, Skipped
from . import blame, entry, extensions, isolation, lazy_names, native, records
from .wanted import Wanted
from .watcher import ImportWatcher


def load_all(job: Job, watcher: ImportWatcher, wanted: list[Wanted], before: list[Wanted]) -> None:
    """Load each of `wanted` and report on it. `before` are only imported first, to reveal clashes."""
    isolation.isolate()
    for each in before:
        with suppress(BaseException):
            for statement in _statements(each):
                _run(statement)
            native.start_openmp()
    for each in wanted:
        if not each.get("is_skipped") and not each.get("is_kept"):
            _Loading(job, each).run()
            job.emit("loaded", name=each["name"], looked_for=watcher.new_names())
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


class _Loading:
    """The steps for one package. Each is announced first, so that envkit can tell which one crashed."""

    def __init__(self, job: Job, wanted: Wanted) -> None:
        self.job, self.wanted = job, wanted

    def run(self) -> None:
        """Import the package and use it, then open its compiled files and load its scripts."""
        try:
            if self.wanted.get("entry"):
                self._begin("entry", self.wanted["name"])
                self.job.emit("not-used", name=self.wanted["name"], detail=entry.start(self.wanted["entry"]))
                return
            self._import()
            if self.wanted.get("is_statement"):
                return
            asker = _turned_torch_off(self.wanted)
            if asker:
                self._begin("torch-off", asker.__name__)
                answer = f"{asker.__name__}.is_torch_available() is False"
                self._failed(error=answer, raiser=blame.package_of(asker.__file__ or ""))
                return
            self._use()
            self._open_compiled_files()
        except BaseException as error:
            self._failed(**blame.describe(error))
            return
        self._load_scripts()

    def _begin(self, part: str, what: str) -> None:
        isolation.refused_hosts.clear()
        self.job.emit("loading", name=self.wanted["name"], part=part, what=what)

    def _failed(self, **fields: Any) -> None:
        versions = {name: each.version for name, each in records.distributions().items()}
        self.job.emit(
            "not-loaded",
            name=self.wanted["name"],
            versions=versions,
            **fields,
            refused_hosts=isolation.refused_hosts,
        )

    def _import(self) -> None:
        known, statements = len(sys.modules), _statements(self.wanted)
        for statement in statements:
            self._begin("import", statement)
            try:
                self._run_after_torch(statement)
            except Exception as error:
                # A second module may be for an extra, and the rest must still be checked.
                if statement == statements[0]:
                    raise
                self._failed(**blame.describe(error))
        if len(sys.modules) > known or self.wanted["modules"]:
            self._begin("import", "starting its OpenMP runtime")
            native.start_openmp()

    def _run_after_torch(self, statement: str) -> None:
        """Run the statement. Where torch's checks were kept, import torch only if the statement needs it."""
        try:
            _run(statement)
        except (ImportError, OSError) as error:
            lacks_torch = re.search("libtorch|libc10|DLL load failed", str(error))
            if not lacks_torch or not self.job.request["load"].get("kept"):
                raise
            _run(f"import torch; {statement}")

    def _use(self) -> None:
        """Run the package's exercise. If it has none that runs here, load a sample of its lazy names."""
        wanted = self.wanted
        is_own = wanted["is_editable"] or wanted.get("root")
        if is_own or not wanted["modules"] or wanted["name"] == "torch" or wanted.get("skips_use"):
            return
        main_module = wanted["modules"][0]
        module, exercise = sys.modules[main_module], EXERCISES.get(main_module)
        if exercise:
            self._begin("use", exercise.did)
            try:
                exercise.run(module, self.job.device)
            except Skipped as reason:
                self.job.emit("not-used", name=wanted["name"], detail=str(reason))
            except BaseException as error:
                self._failed(**blame.describe(error))
                return
            else:
                self.job.emit("used", name=wanted["name"], detail=exercise.did)
                return
        self._load_lazy_names(module)

    def _load_lazy_names(self, module: Any) -> None:
        try:
            names = lazy_names.sample(module, "torch" in map(records.name_in, self.wanted["requirements"]))
        except Exception:  # a module may be any object, and need not list its names
            return
        self.job.emit("sampled", name=self.wanted["name"], count=len(names))
        for name in names:
            self._begin("lazy-name", name.text)
            try:
                name.load()
            except BaseException as error:
                self._failed(**blame.describe(error))

    def _open_compiled_files(self) -> None:
        self._begin("extension", "its compiled files")
        broken = _broken_extension(self.job, self.wanted)
        if broken and "torch" not in sys.modules and self.job.request["load"].get("kept"):
            with suppress(ImportError):
                importlib.import_module("torch")
                broken = _broken_extension(self.job, self.wanted)
        if broken:
            self._begin("extension", Path(broken[0]).name)
            # Without an exercise to go by, the authors' own `try` says that the package works without it.
            has_exercise = any(module in EXERCISES for module in self.wanted["modules"])
            is_optional = not has_exercise and extensions.is_only_tried(broken[0], _sources(self.wanted))
            self._failed(error=broken[1], is_optional=is_optional)
            self._use_if_indirect()

    def _use_if_indirect(self) -> None:
        """Run the exercise of a package that another brought in, to learn whether it needs a broken file."""
        name = self.wanted["name"]
        exercise = EXERCISES.get(name.replace("-", "_"))
        if exercise and self.wanted.get("is_indirect"):
            with suppress(Exception):
                exercise.run(importlib.import_module(name.replace("-", "_")), self.job.device)
                self.job.emit("used", name=name, detail=exercise.did)

    def _load_scripts(self) -> None:
        for script, target in self.wanted["scripts"].items():
            self._begin("script", script)
            module, _, attributes = target.replace(" ", "").partition(":")
            first = attributes.partition(".")[0]
            try:
                _run(f"from {module} import {first}; {attributes}" if first else f"import {module}")
            except BaseException as error:
                self._failed(**blame.describe(error))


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


def _sources(wanted: Wanted) -> list[Path]:
    """Return the folders and files of the package's Python code."""
    sources = list(map(Path, wanted.get("folders", [])))
    if wanted["natives"] or wanted["is_editable"]:
        for module in filter(None, map(sys.modules.get, wanted["modules"])):
            places = getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
            sources += [Path(place) for place in places if place]
    return sources


def _broken_extension(job: Job, wanted: Wanted) -> tuple[str, str] | None:
    """Return the path and the loader's message of a compiled file that the package needs and cannot load."""
    paths, sources = list(wanted["natives"]), _sources(wanted)
    if wanted["is_editable"]:
        paths += [
            str(path) for source in sources for path in source.rglob("*") if native.is_native(path.name)
        ]
    return extensions.first_needed_error(paths, sources, job.pulse, wanted.get("is_indirect", False))
