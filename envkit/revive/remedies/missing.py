"""Remedies for a module that is not installed: add its package, or put the project itself on the path."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from packaging.utils import canonicalize_name

from envkit import progress
from envkit.errors import NetworkError
from envkit.install.variables import ROOT_VARIABLE
from envkit.manifest import names
from envkit.notes import note
from envkit.project_code.modules import packages_for, well_known_packages_for
from envkit.proof.loading.model import LoadFailure
from envkit.revive.changes import ChangePlan, LineEdit, Variable
from envkit.revive.reading.imports import top_module_of
from envkit.revive.remedies import facts
from envkit.revive.trials import Trial, Trials
from envkit.targets.facts import FAMILY


def undeclared(trials: Trials, trial: Trial, listed: Mapping[str, str]) -> Iterator[LineEdit]:
    """Yield a line for each missing module whose package is known and not yet installed.

    `listed` has the requirement for each package that the authors name anywhere.
    """
    assert trial.lock
    locked = {name for package in trial.lock.packages for name in names.pypi_names(package.name)}
    tried = {change.name for change in trial.plan}
    for failure in trial.failures:
        if failure.kind != "missing-module" or not failure.missing or failure.requirement:
            continue
        top = top_module_of(failure.missing)
        if _own_folder(trials, failure):
            continue
        is_imported = top_module_of(failure.package) == top and failure.part != "entry"
        packages = _holders(
            trials, trial, failure.package.replace(":", ".") if is_imported else failure.missing, listed
        )
        if packages and locked.isdisjoint(packages) and tried.isdisjoint(packages):
            name = next((each for each in packages if each in listed), packages[0])
            # The authors' torch is tried later, as one change with their Python.
            text = name if name in FAMILY else listed.get(name, name)
            yield LineEdit(name, text, note("undeclared", top, by=failure.at_fault or "the code"))


def _holders(trials: Trials, trial: Trial, module: str, listed: Mapping[str, str]) -> list[str]:
    """Return the packages that hold the module. A match that is less than certain must be in the wheel."""
    top = top_module_of(module)
    if known := well_known_packages_for(module):
        return known
    if (namesake := canonicalize_name(top)) in listed:
        return [namesake]
    alike = [name for name in listed if _squashed(top) in _squashed(name)]
    return [
        name
        for name in dict.fromkeys([*alike, *packages_for(module)])
        if _wheel_has(trials, trial, name, top)
    ][:1]


def _squashed(name: str) -> str:
    return re.sub(r"[-_.]", "", name.lower())


def _wheel_has(trials: Trials, trial: Trial, package: str, module: str) -> bool:
    """Return whether the smallest wheel of the package's latest release with wheels lists the module."""
    with_wheels = [each for each in facts.published(trials, trial, package) if not each.is_source_only]
    if not with_wheels:
        return False
    link = min(
        (file.link for file in with_wheels[-1].files if file.tags),
        key=lambda each: "-any." not in each.filename,
    )
    with suppress(NetworkError, zipfile.BadZipFile):
        path = trials.session.store.fetch([link.url], link.sha256, link.filename, progress.ignore)
        with zipfile.ZipFile(path) as wheel:
            return any(re.split(r"[/.]", name)[0] == module for name in wheel.namelist())
    return False


def project_on_the_path(trials: Trials, trial: Trial) -> Iterator[ChangePlan]:
    """Yield the ways to let a script import the project's own modules."""
    root = trials.path.parent
    is_package = any((root / name).is_file() for name in ("setup.py", "pyproject.toml"))
    for failure in trial.failures:
        module = top_module_of(failure.missing or "")
        folder = _own_folder(trials, failure)
        why = note("own-module", module or failure.package)
        install = [(LineEdit(".", "-e .", why),)] if is_package else []
        if _is_unbuilt(failure, trials):
            yield from install
        elif folder:
            # A variable needs no build, but in a src layout the authors count on an install.
            variable = [(Variable("PYTHONPATH", str(PurePosixPath(f"${{{ROOT_VARIABLE}}}", folder)), why),)]
            yield from install + variable if folder == "src" else variable + install
        elif failure.part == "entry" and "PackageNotFoundError" in failure.error:
            yield from install


def _is_unbuilt(failure: LoadFailure, trials: Trials) -> bool:
    """Return whether a script misses one of the project's own modules that its build would compile."""
    path = (failure.missing or "").replace(".", "/") if failure.part == "entry" else ""
    folders = (trials.path.parent, trials.path.parent / "src") if path else ()
    return any(
        (folder / f"{path}{suffix}").is_file() for folder in folders for suffix in (".pyx", ".cpp", ".c")
    )


def _own_folder(trials: Trials, failure: LoadFailure) -> str | None:
    """Return the folder above a script, or its src, that has the module which the script misses."""
    module, root = top_module_of(failure.missing or ""), trials.path.parent
    if failure.part != "entry" or not failure.is_absent_module or not module:
        return None
    for above in PurePosixPath(failure.package).parents:
        for folder in (above, above / "src"):
            if (root / folder / f"{module}.py").is_file() or any((root / folder / module).rglob("*.py")):
                return str(folder)
    return None
