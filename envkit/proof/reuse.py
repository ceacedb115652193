"""Find the part of an earlier environment's proof that still holds for a new one on the same host."""

import configparser
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from envkit.graph import reached
from envkit.install import inventory
from envkit.install.layout import STATE_FOLDER, site_packages
from envkit.lock.model import Lock, Package
from envkit.proof import history
from envkit.proof.loading.model import CHECK_PREFIX
from envkit.proof.plan import DEVICE, IMPORT, KERNEL, QUICK, Kept
from envkit.proof.report import Check

_TRAINING = (*(step.name for step in QUICK), "mps.fallback")
_SETUP = (IMPORT.name, DEVICE.name, KERNEL.name)
_START_UP_FILES = ("*.pth", "sitecustomize.py", "sitecustomize/__init__.py")


class Environment(NamedTuple):
    prefix: Path
    lock: Lock


def kept_from(old: Environment, new: Environment, imports: history.Imports) -> Kept | None:
    """Return the checks that need not run again in the new environment, or None if all must."""
    record = history.covering_record(old.prefix / STATE_FOLDER, history.ProofKey.here(old.lock.digest).bare())
    with suppress(KeyError, TypeError, OSError, ValueError, configparser.Error):  # in any doubt, train
        if record and _can_be_kept(record["report"]["outcome"], new.lock) and _trains_alike(old, new):
            return _kept(record, old, new, imports)
    return None


def _can_be_kept(outcome: str, lock: Lock) -> bool:
    """Return whether a proof with this outcome would end the same way on this machine today."""
    return outcome == "proved" or history.is_still_absent(outcome, lock.target.accelerator)


def _kept(record: dict[str, Any], old: Environment, new: Environment, imports: history.Imports) -> Kept:
    """Keep the training checks, and the loading ones too if only unrelated wheels were added."""
    report, facts = record["report"], record.get("facts", {})
    checks = [replace(Check(**each), kept=True) for each in report["checks"]]
    wanted = [check for check in checks if check.name.startswith(_TRAINING)]
    is_untouched = "looked_for" in facts and _only_adds_unrelated_wheels(old, new, set(facts["looked_for"]))
    if is_untouched:
        # The user's own code may have changed.
        own = {*imports.also, *imports.skip, *(p.name for p in new.lock.packages if p.is_local)}
        loaded = [c for c in checks if c.name.startswith(CHECK_PREFIX) and c.status == "passed"]
        wanted += [check for check in checks if check.name in _SETUP]
        wanted += [check for check in loaded if check.name.removeprefix(CHECK_PREFIX) not in own]
    return Kept(report.get("kept_from") or report["when"], tuple(wanted), facts, not is_untouched)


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


def _only_adds_unrelated_wheels(old: Environment, new: Environment, looked_for: set[str]) -> bool:
    """Return whether the new lock differs only by pure wheels that no check would load."""
    before = set(map(_file_of, old.lock.packages))
    if not before <= set(map(_file_of, new.lock.packages)):
        return False
    if not set(old.lock.named) <= set(new.lock.named):
        return False
    infos = {
        str(canonicalize_name(path.name.partition("-")[0])): path
        for path in site_packages(new.prefix).glob("*.dist-info")
    }
    added = [package for package in new.lock.packages if _file_of(package) not in before]
    return all(
        package.filename.endswith("-none-any.whl") and _is_unrelated_wheel(infos[package.name], looked_for)
        for package in added
    )


def _is_unrelated_wheel(info: Path, looked_for: set[str]) -> bool:
    """Return whether the earlier proof never looked for this wheel, and it does not use torch."""
    wheel = PathDistribution(info)
    modules = {file.parts[0].partition(".")[0] for file in wheel.files or () if file.parts[0] != info.name}
    return (
        modules.isdisjoint(looked_for)
        and all(point.group in ("console_scripts", "gui_scripts") for point in wheel.entry_points)
        and not any("torch" in line.partition(";")[0] for line in wheel.requires or ())
    )
