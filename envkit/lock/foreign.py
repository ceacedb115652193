"""A lock that conda-lock itself wrote, to a Lock for this machine."""

import re
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.errors import InputError, UnfitMachineError
from envkit.lock.model import Lock, Package, Torch
from envkit.lock.reader import ForeignLockError, load_document, read_lock, read_package
from envkit.notes import Note
from envkit.targets import facts
from envkit.targets.needs import needs_of_build
from envkit.targets.target import Target, built_in, name_for

NAME = "lockfile"


def read_any_lock(path: Path, platform: str) -> Lock:
    try:
        return read_lock(path)
    except ForeignLockError:
        document = load_document(path)
    try:
        platforms = list(document["metadata"]["platforms"])
        entries = [
            e
            for e in document["package"]
            if e["platform"] == platform and e.get("category", "main") == "main"
        ]
        packages = tuple(map(_package, entries))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        why = f"An entry cannot be read ({error})."
        raise InputError(
            f"{path} is not a whole conda-lock file", why, "Write it again with conda-lock."
        ) from None
    if platform not in platforms:
        why = f"It holds {', '.join(platforms)}."
        raise UnfitMachineError(
            f"{path} has no packages for {platform}", why, f"Lock it with `-p {platform}`."
        )
    lock = Lock(_target(platform, "cpu"), packages)
    _check_whole(path, lock)
    if not (torch := lock.family().get("torch")):
        return lock
    variant = _variant(torch, platform)
    target = _target(platform, facts.accelerator_of(variant))
    source = "conda-forge" if torch.manager == "conda" else "pytorch" if "+" in torch.version else "pypi"
    return replace(
        lock,
        target=target,
        torch=Torch(torch.version, variant, source, None, Note("locked-in", path.name)),
        needs=needs_of_build(target, torch.version, variant, None),
        variables=target.variables,
    )


def _package(entry: dict[str, str]) -> Package:
    package = read_package(entry)
    if package.manager == "conda":
        return package
    url = package.url.partition("#sha256=")[0]
    if package.is_git and not url.partition("#")[0].endswith(f"@{package.sha256}"):
        url = re.sub(r"(@[^/@#]+)?(#.*)?$", rf"@{package.sha256}\2", url, count=1)
    return replace(package, name=canonicalize_name(package.name), url=url, depends=())


def _check_whole(path: Path, lock: Lock) -> None:
    """It has no digest, but a cut usually leaves a dependency without its package."""
    names = {package.name for package in lock.of("conda")}
    needed = {name for p in lock.of("conda") for name, _ in p.depends if not name.startswith("__")} | {
        "python"
    }
    if missing := sorted(needed - names):
        raise InputError(
            f"{path} is not whole", f"It lacks {', '.join(missing)}.", "Write it again with conda-lock."
        )
    if unhashed := [package.name for package in lock.packages if not package.sha256]:
        why = "envkit installs only what it can check."
        raise InputError(
            f"{path} has no sha256 for {', '.join(unhashed)}", why, "Lock it again with conda-lock."
        )


def _target(platform: str, accelerator: str) -> Target:
    target = built_in(name_for(platform, accelerator))
    assert target is not None
    return replace(target, name=NAME)


def _variant(torch: Package, platform: str) -> str:
    if torch.manager == "conda":
        return facts.variant_of_conda_build(torch.build)
    return torch.version.partition("+")[2] or facts.pypi_variant(torch.version, platform)
