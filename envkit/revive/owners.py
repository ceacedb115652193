"""Find the installed package that a module belongs to, and so the one at fault when it fails."""

import re
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.install.layout import site_packages
from envkit.proof.loading.model import LoadFailure, Owner
from envkit.revive.reading.imports import top_module_of


def owners_in(prefix: Path) -> dict[str, Owner]:
    """Return the package that installed each top-level module."""
    owners: dict[str, Owner] = {}
    for found in distributions(path=[str(site_packages(prefix))]):
        if "Name" in found.metadata:
            owner = Owner(canonicalize_name(found.name), found.version, found.requires or [])
            listed = (found.read_text("RECORD") or "") + (found.read_text("top_level.txt") or "")
            owners |= dict.fromkeys(re.findall(r"(?m)^(\w+)(?:/|\.py,|$)", listed), owner)
    return owners


def comparable(failure: LoadFailure, prefix: Path, owners: Mapping[str, Owner]) -> LoadFailure:
    """Return the failure without this trial's paths, so that it compares equal across trials.

    If the traceback blames no package, the one that was imported is taken to be at fault.
    """
    error = re.sub(r" \([^()]*site-packages[^()]*\)", "", failure.error).replace(str(prefix), "")
    # What is absent from a namespace, as google.colab may be, is no fault of the others in it.
    top = top_module_of(failure.package)
    is_absent = failure.kind == "missing-module" and top_module_of(failure.missing or "") == top
    owner = None if is_absent or failure.part == "entry" else owners.get(top)
    if failure.at_fault or not (owner or failure.version):
        return replace(failure, error=error)
    name, version = (owner.name, owner.version) if owner else (failure.package, failure.version)
    return replace(failure, error=error, at_fault=name, at_fault_version=version)
