"""Keep every pin of the previous lock that still fits, and move only what an update forces."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.version import InvalidVersion, Version

from envkit.backends.rattler.solutions import Record
from envkit.errors import NoSolutionError
from envkit.lock.imported import Imported
from envkit.lock.model import Lock, Package
from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.manifest.source import GitSource
from envkit.secrets import strip_credentials
from envkit.targets import facts
from envkit.targets.choice import Build

CondaSolve = Callable[[Sequence[Package], Sequence[str]], list[Record]]
"""Takes the packages to favour and further constraints."""


@dataclass(frozen=True)
class Pins:
    """The versions that a new lock should keep, and the packages that it should move."""

    previous: Lock | None = None
    update: frozenset[str] = frozenset()
    """Names to move to their newest, as conda or as pip spells them."""
    update_all: bool = False
    siblings: Sequence[Lock] = ()
    """The other targets' locks. Their versions are preferred for packages that are new to this one."""
    imported: Imported | None = None
    """The versions in the lock of the project's former tool, which come after the siblings'."""

    def _locked(self, manager: str) -> list[Package]:
        return self.previous.of(manager) if self.previous and not self.update_all else []

    def _is_updated(self, package: Package) -> bool:
        return bool(self.update) and not self.update.isdisjoint([package.name, names.pypi_name(package.name)])

    def kept(self, manager: str) -> list[Package]:
        """Return this manager's packages in the previous lock, except those to be updated."""
        return [p for p in self._locked(manager) if not self._is_updated(p)]

    @property
    def python(self) -> str | None:
        """The version of Python to keep, if there is one."""
        return next((package.version for package in self._conda_pins() if package.name == "python"), None)

    @cached_property
    def of_siblings(self) -> dict[str, str]:
        """The version that most siblings have of each package, or on a tie the latest, by PyPI name."""
        own = (
            {names.shared_name(package.name) for package in self.previous.packages}
            if self.previous
            else set()
        )
        votes: dict[str, Counter[str]] = {}
        for lock in self.siblings:
            if self.update_all or _is_held_by_its_platform(lock):
                continue
            for package in lock.packages:
                if (
                    package.is_download
                    and not self._is_updated(package)
                    and names.shared_name(package.name) not in own
                ):
                    votes.setdefault(names.shared_name(package.name), Counter())[
                        package.version.partition("+")[0]
                    ] += 1
        shared = {
            name: max(count, key=lambda v: (count[v], facts.numbers(v))) for name, count in votes.items()
        }
        former = [*self._imported("conda"), *self._imported("pip")]
        forked = self.imported.forked if self.imported else frozenset()
        shared = {name: version for name, version in shared.items() if name not in forked}
        return {names.shared_name(package.name): package.version for package in former} | shared

    def _imported(self, manager: str) -> list[Package]:
        packages = self.imported.of(manager) if self.imported and not self.update_all else []
        return [package for package in packages if not self._is_updated(package)]

    def _conda_pins(self) -> list[Package]:
        """Return the conda packages to favour. A sibling's has no hash, since any build of it will do."""
        shared = [
            Package("conda", conda_name, version, "")
            for name, version in self.of_siblings.items()
            for conda_name in names.conda_names(name)
        ]
        # These have builds, and one name may be two packages, as conda's tzdata and pip's.
        held = {package.name for lock in self.siblings for package in lock.of("conda")}
        former = [package for package in self._imported("conda") if package.name not in held]
        return [*self.kept("conda"), *shared, *former]

    def has_all(self, versions: Mapping[str, str]) -> bool:
        """Return whether the previous lock, or the former tool's, has these very releases, by PyPI name."""
        packages = [each for m in ("conda", "pip") for each in (*self._imported(m), *self.kept(m))]
        held = {names.shared_name(package.name): package.version.partition("+")[0] for package in packages}
        return all(held.get(name) == version.partition("+")[0] for name, version in versions.items())

    def wheel_versions(self) -> dict[str, str]:
        """Return the version to prefer for each wheel."""
        shared = {name: version for name, version in self.of_siblings.items() if _is_for_pip(name, version)}
        return shared | {package.name: package.version for package in self.kept("pip") if package.is_download}

    def updated_wheels(self) -> list[str]:
        """Return the locked wheels that the user asked to update."""
        return sorted(p.name for p in self._locked("pip") if p.is_download and self._is_updated(p))

    def at_locked_commit(self, line: PipRequirement) -> PipRequirement:
        """Return an unchanged git requirement at its locked commit, even if its branch has moved."""
        if not isinstance(line.source, GitSource):
            return line
        commit = self.imported.commits.get(names.repository(line.url)) if self.imported else None
        if commit and not (self.update_all or line.name in self.update):
            is_same_branch = commit.ref == line.source.ref
            return replace(line, url=str(line.source.at(commit.hash))) if is_same_branch else line
        if not self.previous or strip_credentials(str(line)) not in self.previous.asked.get("pip", []):
            return line
        for package in self.kept("pip"):
            if package.is_git and names.repository(package.url) == names.repository(line.url):
                return replace(line, name=package.name, url=package.url)
        return line

    def kept_build(self, ranked: Sequence[Build], hint: str | None) -> Build | None:
        """Return the previous lock's torch, or else the siblings', unless `hint` prefers another variant."""
        fitting = [build for build in ranked if build.variant == hint or ranked[0].variant != hint]
        if shared := self.of_siblings.get("torch"):
            return next((build for build in fitting if str(build.version) == shared), None)
        before = self.previous.torch if self.previous and "torch" in self.wheel_versions() else None
        if before is None or before.source not in ("pypi", "pytorch"):
            return None
        for build in fitting:
            same_release = build.version == names.public_version(before.version)
            same_index = build.source == before.source and (
                build.source == "pypi" or build.variant == before.variant
            )
            if same_release and same_index:
                return build
        return None

    def solve_conda(self, solve: CondaSolve) -> list[Record]:
        """Solve with the pins favoured. A package to update moves as far as it can, and takes few along."""
        keep = self._conda_pins()
        if updated := {package.name for package in self._locked("conda") if self._is_updated(package)}:
            # Favoured packages would hold these back: find how far they can go, then move only what must.
            python = [package for package in keep if package.name == "python"]
            same_python = [f"python {facts.series(package.version)}.*" for package in python]
            with suppress(NoSolutionError):
                newest = [record.package for record in solve(python, same_python)]
                return solve(keep, [f"{p.name} =={p.version}" for p in newest if p.name in updated])
        return solve(keep, [])


def _is_held_by_its_platform(lock: Lock) -> bool:
    """Return whether the lock has the last torch for an old kind of machine, which nobody chose."""
    return bool(lock.torch and lock.torch.held_back and lock.torch.held_back.code == "held-by-platform")


def _is_for_pip(name: str, version: str) -> bool:
    """Return whether pip can read this name and version. conda has some that it cannot."""
    try:
        return name[0].isalnum() and bool(Version(version))
    except InvalidVersion:
        return False
