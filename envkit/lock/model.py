"""Define a Lock and its parts."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from envkit.manifest.names import pypi_names
from envkit.manifest.source import FileSource, GitSource, LocalSource, Source, filename_of, parse_source
from envkit.notes import Note
from envkit.secrets import NOT_STORED
from envkit.targets.miniforge import Installer
from envkit.targets.needs import Needs
from envkit.targets.target import Target

FORMAT = 3
FORMAT_WITHOUT_BUILD_TOOLS = 2
"""Format 3 adds only the build tools. A lock that has none is written as 2, which earlier envkits read."""
PORTABLE_CONDA = "envkit-conda://"
PORTABLE_PYPI = "envkit-pypi://"
NO_VERSION = "0"
"""The version that a lock gives a folder, and a source whose version is unknown until it is built."""


@dataclass(frozen=True)
class Package:
    """One locked package, with exactly one file, commit or path."""

    manager: str
    """conda or pip."""
    name: str
    version: str
    url: str
    """A file's URL, its portable form, git+URL@commit, or path: and a path from the project's folder."""
    sha256: str = ""
    """For a git requirement, the commit. A local folder has none."""
    md5: str = ""
    depends: tuple[tuple[str, str], ...] = ()
    """The name and the range of versions of each package that it needs."""
    editable: bool = False

    @cached_property
    def source(self) -> Source:
        """The parsed `url`."""
        return parse_source(self.url)

    @property
    def label(self) -> str:
        """Its name and version, for messages."""
        return f"{self.name} {self.version}"

    @property
    def key(self) -> str:
        """Its manager and name, as pip:torch, which is unique within a lock."""
        return f"{self.manager}:{self.name}"

    @cached_property
    def filename(self) -> str:
        return filename_of(self.url)

    @property
    def build(self) -> str:
        """A conda package's build string."""
        stem = self.filename.removesuffix(".conda").removesuffix(".tar.bz2")
        return stem.rpartition("-")[2] if self.manager == "conda" else ""

    @property
    def channel(self) -> str:
        """The last part of a conda package's channel, such as conda-forge."""
        return PurePosixPath(self.url).parent.parent.name if self.manager == "conda" else ""

    @property
    def is_git(self) -> bool:
        return isinstance(self.source, GitSource)

    @property
    def is_local(self) -> bool:
        return isinstance(self.source, LocalSource)

    @property
    def is_project(self) -> bool:
        """Whether it is a folder of the user's, and not an archive on disk."""
        return self.is_local and not self.sha256

    @property
    def is_download(self) -> bool:
        return isinstance(self.source, FileSource)

    @property
    def needs_building(self) -> bool:
        """Whether a wheel has to be built from it before it can be installed."""
        return self.manager == "pip" and not self.filename.endswith(".whl")


@dataclass(frozen=True)
class Torch:
    """The build of torch that a lock has, and why."""

    version: str
    """As the package states it: 2.16.0 from PyPI or conda-forge, 2.14.1+cu126 from a PyTorch index."""
    variant: str
    """cpu, xpu, cu126, rocm7.2. Mac builds are cpu."""
    source: str
    """pytorch, pypi or conda-forge."""
    index: str | None
    """The PyTorch index, when that is the source."""
    reason: Note
    """Why it comes from that source."""
    held_back: Note | None = None
    """Why it is not the newest release, if it is not."""

    @property
    def channel(self) -> str:
        """stable, nightly or rc."""
        folder = (self.index or "").rpartition("/")[0].rpartition("/")[2]
        return {"nightly": "nightly", "test": "rc"}.get(folder, "stable")


@dataclass(frozen=True)
class Options:
    """The command-line options that shaped a solve. A lock stores them for the next one."""

    relax: bool = False
    nightly: str | None = None
    exclude_newer: str | None = None


@dataclass(frozen=True)
class Lock:
    """Every package of one target's environment, and all that is needed to tell whether it is still right."""

    target: Target
    packages: tuple[Package, ...]
    channels: tuple[str, ...] = ()
    asked: dict[str, Any] = field(default_factory=dict)
    """What the manifest asked of this target; see `Request.summary`."""
    options: Options = field(default_factory=Options)
    torch: Torch | None = None
    needs: Needs = field(default_factory=Needs)
    miniforge: Installer | None = None
    variables: dict[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    """Every way in which the lock departs from the manifest's words."""
    no_build_isolation: tuple[str, ...] = ()
    build_index: str | None = None
    """The manifest's --index-url, from which builds take their own requirements."""
    named: tuple[str, ...] = ()
    """The packages that the manifest names, as manager:name."""
    overrules: dict[str, list[str]] = field(default_factory=dict)
    """The manifest's constraints, overrides and exclude. `rivals` lists packages that others replace."""
    compilers: dict[str, str] = field(default_factory=dict)
    """What each source package is known to compile: cuda or c++ against torch, or else rust or c."""
    build_tools: tuple[Package, ...] = ()
    """The conda packages that source packages are built with. They are not in the environment."""
    groups: dict[str, list[str]] = field(default_factory=dict)
    """For each group, the keys of the packages that it needs beyond the main ones."""
    left_out: tuple[str, ...] = ()
    """The groups that `without` took out of the project's lock to make this one."""
    format: int = field(default=FORMAT, compare=False)
    stored: bytes | None = field(default=None, init=False, compare=False, repr=False)
    """The file that it was read from. `replace` drops it, so only an unchanged lock keeps its bytes."""

    @cached_property
    def digest(self) -> str:
        """A hash that identifies the set of files. Locks store it, so never change what goes into it."""
        rows = sorted([p.manager, p.name, p.version, p.url, p.sha256, p.editable] for p in self.packages)
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()

    def same(self, other: "Lock") -> bool:
        """Return whether two locks are equal, whatever the order of their packages."""
        return self.digest == other.digest and replace(self, packages=()) == replace(other, packages=())

    def find(self, name: str, manager: str | None = None) -> Package | None:
        """Return the package of that name, from one manager or from either."""
        return next((p for p in self.packages if p.name == name and manager in (None, p.manager)), None)

    def family(self) -> dict[str, Package]:
        """Return torch, torchvision and torchaudio by their import names, from whichever manager has them."""
        found = {
            "torch": self.find("torch", "pip") or self.find("pytorch", "conda"),
            "torchvision": self.find("torchvision"),
            "torchaudio": self.find("torchaudio"),
        }
        return {name: package for name, package in found.items() if package}

    def direct(self) -> list[Package]:
        """Return the packages that the user asked for: in the manifest, or through a local project."""
        return [package for package in self.packages if package.key in self.direct_keys]

    @cached_property
    def direct_keys(self) -> frozenset[str]:
        """The keys of the packages that `direct` returns."""
        projects = [package for package in self.packages if package.is_project]
        return frozenset([*self.named, *(need.key for each in projects for need in self.needs_of(each))])

    def needs_of(self, package: Package) -> list[Package]:
        """Return the locked packages that one requires. A wheel's requirement may be met by conda's."""
        found = (self._providers.get(f"{package.manager}:{name}") for name, _ in package.depends)
        return list(dict.fromkeys(filter(None, found)))

    @cached_property
    def _providers(self) -> dict[str, Package]:
        of_conda = {
            f"pip:{name}": package for package in self.of("conda") for name in pypi_names(package.name)
        }
        return of_conda | {package.key: package for package in self.packages}

    def without(self, groups: Collection[str]) -> "Lock":
        """Return the lock without those groups, and without the packages that only they need."""
        leaving = self.groups.keys() & groups
        if not leaving:
            return self
        kept = {name: keys for name, keys in self.groups.items() if name not in leaving}
        gone = {key for name in leaving for key in self.groups[name]}.difference(*kept.values())
        packages = tuple(package for package in self.packages if package.key not in gone)
        return replace(
            self, packages=packages, groups=kept, left_out=tuple(sorted({*self.left_out, *leaving}))
        )

    @property
    def torch_extensions(self) -> list[str]:
        """The names of the source packages that compile against torch."""
        return [name for name, compiler in self.compilers.items() if compiler in ("cuda", "c++")]

    @property
    def literal_variables(self) -> dict[str, str]:
        """The variables whose values the lock holds."""
        return {name: value for name, value in self.variables.items() if value != NOT_STORED}

    @property
    def secret_variables(self) -> list[str]:
        """The names of the variables whose values only the manifest holds."""
        return sorted(name for name, value in self.variables.items() if value == NOT_STORED)

    @property
    def run_variables(self) -> dict[str, str]:
        """The run-variables as they were written, with no ${NAME} filled in."""
        return dict(line.partition("=")[::2] for line in self.asked.get("run-variables", []))

    def of(self, manager: str) -> list[Package]:
        """Return the packages of one manager, conda or pip."""
        return [package for package in self.packages if package.manager == manager]

    def conda_in_install_order(self) -> list[Package]:
        """Return the conda packages, each after those that it needs."""
        waiting = {package.name: package for package in self.of("conda")}
        ordered = []

        def place(name: str) -> None:
            if package := waiting.pop(name, None):
                for dependency, _ in package.depends:
                    # Python and pip need each other, and Python must be first.
                    if (name, dependency) != ("python", "pip"):
                        place(dependency)
                ordered.append(package)

        for name in ["python", *sorted(waiting)]:
            place(name)
        return ordered

    @cached_property
    def python(self) -> str:
        """Python's version, or nothing if the lock has no Python."""
        package = self.find("python", "conda")
        return package.version if package else ""
