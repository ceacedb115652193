"""`envkit list` and `envkit tree`: what a lock holds, and which package needs which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from envkit import advice, progress
from envkit.errors import EnvkitError, InputError, did_you_mean
from envkit.graph import reached
from envkit.lock.model import Lock, Package
from envkit.manifest import names
from envkit.workspace import locks
from envkit.workspace.project import Project

Edges = Mapping[Package, Sequence[Package]]


@dataclass(frozen=True)
class Branch:
    package: Package
    branches: "Sequence[Branch]" = ()
    is_repeat: bool = False
    """Whether its branches are left out, since they are given earlier."""


def lock_of(project: Project, given: str | None) -> Lock:
    """Return the lock of the named target, else of the installed one, else of the first that is locked."""
    locked = [target.name for target in project.targets() if project.lock_path(target.name).exists()]
    name = project.named_target(given) or next(iter(locked), None)
    if not name:
        raise EnvkitError("nothing is locked", hint=f"Run {advice.command('lock')}.")
    target = project.target(name)
    lock = saved_lock(project, name)
    if project.has_manifest:
        locks.warn_if_stale(project, target)
    return lock


def saved_lock(project: Project, name: str) -> Lock:
    """Return the target's lock, fresh or not. Fail if it has none."""
    lock = project.lock(name)
    if not lock:
        raise EnvkitError(f"{name} is not locked", hint=f"Run {advice.command(f'lock --target {name}')}.")
    return lock


def groups_of(lock: Lock, package: Package) -> list[str]:
    """Return the groups that need this package. A main package has none."""
    return [group for group, keys in lock.groups.items() if package.key in keys]


def needs_of(lock: Lock) -> dict[Package, list[Package]]:
    """Return each package's dependencies. A wheel's requirement may be met by a conda package."""
    if lock.format == 1 and lock.of("pip"):
        progress.warn(
            "this lock is of an earlier envkit, and does not record what each wheel needs. "
            f"{advice.command(f'lock --target {lock.target.name} --update NAME')} writes that, and "
            f"moves only NAME; so does the next {advice.command('add')}."
        )
    return {package: lock.needs_of(package) for package in sorted(lock.packages, key=lambda p: p.name)}


def tree(lock: Lock, name: str | None) -> list[Branch]:
    """Return the named package's tree, or those of the manifest's packages and of any that nothing needs."""
    edges = needs_of(lock)
    if name:
        return _branches(_called(lock, name), edges)
    direct = [package for package in edges if package.key in lock.direct_keys]
    covered = reached((p.key for p in direct), {p.key: [n.key for n in needs] for p, needs in edges.items()})
    needed = {need for needs in edges.values() for need in needs}
    return _branches([*direct, *(p for p in edges if p.key not in covered and p not in needed)], edges)


def inverted_tree(lock: Lock, name: str) -> list[Branch]:
    """Return the tree of the packages that need the named one."""
    edges = needs_of(lock)
    users: dict[Package, list[Package]] = {package: [] for package in edges}
    for package, needs in edges.items():
        for need in needs:
            users[need].append(package)
    return _branches(_called(lock, name), users)


def _called(lock: Lock, name: str) -> list[Package]:
    """Return the packages of this name, as conda or pip spells it. Fail if there is none."""
    wanted = canonicalize_name(name)
    if found := [p for p in lock.packages if wanted in (canonicalize_name(p.name), names.pypi_name(p.name))]:
        return found
    hint = (
        did_you_mean(name, (package.name for package in lock.packages))
        + f"{advice.command('list')} shows its packages."
    )
    raise InputError(f"the lock of {lock.target.name} holds no {name}", hint=hint)


def _branches(roots: Sequence[Package], edges: Edges) -> list[Branch]:
    """Grow a tree from each root. A package's dependencies are listed once; a root's, under the root."""
    seen = set(roots)

    def grown(package: Package) -> Branch:
        seen.add(package)
        return Branch(
            package,
            [
                Branch(each, is_repeat=bool(edges[each])) if each in seen else grown(each)
                for each in edges[package]
            ],
        )

    return list(map(grown, roots))
