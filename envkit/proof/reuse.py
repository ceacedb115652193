"""Find the part of an earlier environment's proof that still holds for a new one on the same host."""

import configparser
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import PackagePath, PathDistribution
from pathlib import Path
from typing import Any, NamedTuple

from envkit.graph import reached
from envkit.install import inventory
from envkit.install.contents import info_folders
from envkit.install.layout import STATE_FOLDER, site_packages
from envkit.lock.model import Lock, Package
from envkit.proof import history
from envkit.proof.clashes import may_clash
from envkit.proof.evidence import Evidence
from envkit.proof.imports import Imports
from envkit.proof.loading.model import CHECK_PREFIX, USE_PREFIX
from envkit.proof.plan import DEVICE, IMPORT, KERNEL, PROJECT, QUICK, Kept
from envkit.proof.report import Check

_TRAINING = (*(step.name for step in QUICK), "mps.fallback")
_SETUP = (IMPORT.name, DEVICE.name, KERNEL.name)
_TORCH = "(training)"
"""The key under which `looked_for` holds the modules of the training checks."""
_ANYTHING = "*"
"""What a package has looked for if it listed all that is installed, or started one of its programs."""
_START_UP_FILES = ("*.pth", "sitecustomize.py", "sitecustomize/__init__.py")
_READ_BY_TOOLS = ("console_scripts", "gui_scripts", "pytest11", "pyinstaller40", "babel.extractors")
"""The groups of entry points that no library reads as it loads."""


class Environment(NamedTuple):
    prefix: Path
    lock: Lock


def kept_from(old: Environment, new: Environment, imports: Imports) -> Kept | None:
    """Return the checks that need not run again in the new environment, or None if all must."""
    record = history.covering_record(old.prefix / STATE_FOLDER, history.ProofKey.here(old.lock.digest))
    with suppress(KeyError, TypeError, OSError, ValueError, configparser.Error):  # in any doubt, train
        if record and _can_be_kept(record["report"]["outcome"], new.lock) and _trains_alike(old, new):
            return _kept(record, old, new, imports)
    return None


def _can_be_kept(outcome: str, lock: Lock) -> bool:
    """Return whether a proof with this outcome would end the same way on this machine today."""
    return outcome == "proved" or history.is_still_absent(outcome, lock.target.accelerator)


def _kept(record: dict[str, Any], old: Environment, new: Environment, imports: Imports) -> Kept | None:
    """Return the checks that the change cannot touch, or None if it can touch the training itself."""
    report, facts, change = record["report"], record["facts"], _change(old, new)
    by_training = facts["looked_for"][_TORCH]
    has_other_path = facts["pythonpath"] != history.pythonpath_digest()
    if has_other_path or change.has_plugin or change.touches(_TORCH, by_training):
        return None
    looked_for = {_TORCH: by_training}
    if not change.may_clash and list(imports.skip) == report["imports"]["skip"]:
        due = _due_whatever_changed(report, old.lock, new.lock, imports)
        looked_for |= {
            name: names
            for name, names in facts["looked_for"].items()
            if name not in due and not change.touches(name, names)
        }

    def is_kept(check: Check) -> bool:
        if check.name.startswith((CHECK_PREFIX, USE_PREFIX)):
            return check.name.split(".")[1] in looked_for
        return check.name.startswith(_TRAINING) or (check.name in _SETUP and not change.may_clash)

    checks = filter(is_kept, (replace(Check(**each), kept=True) for each in report["checks"]))
    statements = facts["passed_statements"] if PROJECT in looked_for else ()
    when = report.get("kept_from") or report["when"]
    return Kept(when, tuple(checks), facts["device"], change.may_clash, looked_for, statements)


def _due_whatever_changed(report: dict[str, Any], old: Lock, new: Lock, imports: Imports) -> set[str]:
    """Return the packages whose results may no longer hold, even if no wheel that they use has changed."""
    own_code = {*imports.also, *(package.name for package in new.packages if package.is_local)}
    # A package that is asked for gets more checks than one that another brings in.
    asked_or_unasked = {key.partition(":")[2] for key in old.direct_keys ^ new.direct_keys}
    # A script that does not load only gives a warning, until a task runs it.
    programs = imports.entries(new).programs() if imports.root else set()
    skipped = (check["name"].split(".", 2) for check in report["checks"] if check["status"] == "skipped")
    with_needed_script = {parts[1] for parts in skipped if len(parts) == 3 and parts[2] in programs}
    return own_code | asked_or_unasked | with_needed_script


def lasting_facts(evidence: Evidence, kept: Kept | None) -> dict[str, object]:
    """Return what a later proof needs to build on this one."""
    looked_for = {name: set(modules) for name, modules in (kept.looked_for if kept else {}).items()}
    now = {**evidence.looked_for, _TORCH: evidence.facts.get("looked_for_by_torch", ())}
    for name, modules in now.items():
        looked_for.setdefault(name, set()).update(modules)
    return {
        "device": evidence.device,
        "looked_for": {
            name: sorted(modules - sys.stdlib_module_names) for name, modules in looked_for.items()
        },
        "pythonpath": history.pythonpath_digest(),
        "passed_statements": evidence.passed_statements,
    }


def _trains_alike(old: Environment, new: Environment) -> bool:
    """Return whether both environments have the same packages, variables and hooks for training."""

    def training_inputs(each: Environment) -> tuple[object, ...]:
        lock, site = each.lock, site_packages(each.prefix)
        start_up = {path.name: path.read_bytes() for name in _START_UP_FILES for path in site.glob(name)}
        return _used_in_training(lock), lock.target, lock.variables, lock.run_variables, start_up

    has_own_torch = any(package.is_local for package in new.lock.family().values())
    return (
        not has_own_torch and training_inputs(old) == training_inputs(new) and _winners(old) == _winners(new)
    )


def _used_in_training(lock: Lock) -> set[tuple[str, str]]:
    """Return torch, NumPy and their dependencies, and all conda packages.

    Any conda package may bring a library or an activation script.
    """
    edges = {package.name: [name for name, _ in package.depends] for package in lock.of("pip")}
    needed = reached([*lock.family(), "numpy"], edges)
    return {_file_of(p) for p in lock.packages if p.manager == "conda" or p.name in needed}


def _file_of(package: Package) -> tuple[str, str]:
    return package.key, package.sha256


def _winners(each: Environment) -> dict[str, tuple[str, str]]:
    return inventory.file_facts(each.prefix).winners


class _Change(NamedTuple):
    """The wheels that were added, removed or replaced."""

    names: set[str]
    """Their names, and those of their top-level modules and programs."""
    dependents: set[str]
    """They themselves, and the packages that require them, however indirectly."""
    has_plugin: bool
    """Whether a new one is a plugin, which any library could load without having looked for it before."""
    may_clash: bool
    """Whether a new one could break any package that is loaded beside it."""

    def touches(self, package: str, looked_for: Collection[str]) -> bool:
        return package in self.dependents or not self.names.isdisjoint(looked_for)


def _change(old: Environment, new: Environment) -> _Change:
    """Compare the wheels of the two environments."""
    removed, added = _wheels_only_in(old, new), _wheels_only_in(new, old)
    names = {package.name for package in (*removed, *added)}
    wheels = [*removed.values(), *added.values()]
    modules = {_name_looked_for(file) for wheel in wheels for file in wheel.files or ()}
    groups = {point.group for wheel in added.values() for point in wheel.entry_points}
    required_by: dict[str, list[str]] = {}
    for package in (*old.lock.of("pip"), *new.lock.of("pip")):
        for name, _ in package.depends:
            required_by.setdefault(name, []).append(package.name)
    return _Change(
        names | modules | ({_ANYTHING} if names else set()),
        set(reached(names, required_by)),
        has_plugin=not groups.issubset(_READ_BY_TOOLS),
        # An editable project's compiled files are not among those that it lists.
        may_clash=any(package.is_local or may_clash(wheel) for package, wheel in added.items()),
    )


def _name_looked_for(file: PackagePath) -> str:
    """Return the name that the proof's watcher gives a wheel's file. A slash marks one such as a script."""
    name = f"/{file.name}" if file.parts[0] == ".." else file.parts[0]
    return name.partition(".")[0]


def _wheels_only_in(one: Environment, other: Environment) -> dict[Package, PathDistribution]:
    """Return the packages of one environment that the other lacks, each with its installed metadata."""
    others = set(map(_file_of, other.lock.packages))
    infos = info_folders(one.prefix)
    return {
        package: PathDistribution(infos[package.name])
        for package in one.lock.packages
        if _file_of(package) not in others
    }
