"""Read a lock that conda-lock itself wrote."""

from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.errors import InputError, UnfitMachineError
from envkit.lock.model import Lock, Package, Torch
from envkit.lock.reader import ForeignLockError, load_document, read_lock, read_package
from envkit.manifest.source import FileSource, GitSource
from envkit.notes import Note
from envkit.targets import facts
from envkit.targets.needs import needs_of_build
from envkit.targets.target import Target, built_in, cpu_target, name_for

NAME = "lockfile"
"""The name of the target of such a lock."""


def read_any_lock(path: Path, platform: str) -> Lock:
    """Read one of envkit's locks, or one platform's main packages from one of conda-lock's."""
    try:
        return read_lock(path)
    except ForeignLockError:
        document = load_document(path)
    try:
        platforms = list(document["metadata"]["platforms"])
        packages = tuple(
            _package(entry)
            for entry in document["package"]
            if entry["platform"] == platform and entry.get("category", "main") == "main"
        )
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
    torch = lock.family().get("torch")
    if not torch:
        return lock
    variant = _variant(torch, platform)
    target = _target(platform, facts.accelerator_of(variant))
    return replace(
        lock,
        target=target,
        torch=Torch(torch.version, variant, _torch_source(torch), None, Note("locked-in", path.name)),
        needs=needs_of_build(target, torch.version, variant, None),
        variables=target.variables,
    )


def _package(entry: dict[str, str]) -> Package:
    """Read an entry. A pip package gets the URL that envkit would have locked: a commit, and no hash."""
    package = read_package(entry)
    if package.manager == "conda":
        return package
    source = package.source
    if isinstance(source, GitSource):
        source = source.at(package.sha256)
    elif isinstance(source, FileSource):
        source = replace(source, sha256="")
    return replace(package, name=canonicalize_name(package.name), url=str(source), depends=())


def _check_whole(path: Path, lock: Lock) -> None:
    """Refuse a lock that lacks a package or a hash. It has no digest, so this is how a cut one is found."""
    names = {package.name for package in lock.of("conda")}
    dependencies = {name for package in lock.of("conda") for name, _ in package.depends}
    needed = {"python", *(name for name in dependencies if not name.startswith("__"))}  # __glibc is virtual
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
    """Return the target for a torch's accelerator. One that envkit does not know is proved on the CPU."""
    target = built_in(name_for(platform, accelerator)) or cpu_target(platform)
    return replace(target, name=NAME)


def _torch_source(torch: Package) -> str:
    if torch.manager == "conda":
        return "conda-forge"
    return "pytorch" if "+" in torch.version else "pypi"


def _variant(torch: Package, platform: str) -> str:
    """Return the variant of a torch package, such as cpu or cu126."""
    if torch.manager == "conda":
        return facts.variant_of_conda_build(torch.build)
    return facts.variant_of_wheel(torch.version, platform)
