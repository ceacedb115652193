"""What the solvers said to a Question, and the facts that the rules read from it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from envkit.backends.indexes import Indexes, IndexFile
from envkit.backends.rattler.solutions import Record
from envkit.errors import EnvkitError, NetworkError
from envkit.lock.model import Package
from envkit.manifest.model import CondaSpec
from envkit.manifest.names import public_version
from envkit.manifest.request import Request
from envkit.net.mirrors import host_of
from envkit.net.pages import Link
from envkit.resolve.pins import Pins
from envkit.resolve.question import Cap, Question
from envkit.resolve.torch.candidates import Candidates
from envkit.resolve.torch.route import Route
from envkit.resolve.wheels import Wheels
from envkit.targets import facts
from envkit.targets.choice import Build
from envkit.targets.facts import FAMILY


@dataclass(frozen=True)
class Answer:
    """The result of one round: conda's solution, then uv's, or the failure of either."""

    question: Question
    indexes: Indexes
    pins: Pins
    torches: Candidates | None = None
    """The builds of torch to choose from. None where torch is not taken from an index."""
    torch_caps: tuple[Cap, ...] = ()
    records: Sequence[Record] = ()
    """Conda's solution; empty where it has none."""
    route: Route | None = None
    wheels: Wheels | None = None
    failure: EnvkitError | None = None

    @property
    def caps(self) -> tuple[Cap, ...]:
        return (*self.torch_caps, *self.question.caps)

    @cached_property
    def conda_packages(self) -> dict[str, Package]:
        """All of conda's packages, by conda's names."""
        return {record.package.name: record.package for record in self.records}

    @property
    def python(self) -> str:
        return self.conda_packages["python"].version

    @property
    def routed_files(self) -> Mapping[str, Link]:
        """The files that uv was shown of a PyTorch index and of prebuilt extensions, by file name."""
        return self.route.listed if self.route else {}

    @property
    def wheel_edges(self) -> Mapping[str, Mapping[str, str]]:
        """For each package that uv chose, the range that it requires of each other."""
        return self.wheels.graph.edges if self.wheels else {}

    @cached_property
    def of_conda(self) -> dict[str, Package]:
        """The Python distributions that conda installs, by their names on PyPI."""
        pythonic = (record.package for record in self.records if record.needs & {"python", "python_abi"})
        return {name: package for package in pythonic for name in self.question.pypi_names(package.name)}

    @cached_property
    def conda_versions(self) -> dict[str, str]:
        """The versions of those distributions, where they are valid for pip."""
        found = {}
        for name, package in self.of_conda.items():
            with suppress(InvalidVersion):
                found[name] = str(Version(package.version))
        return found

    @property
    def pip_packages(self) -> Sequence[Package]:
        return self.wheels.packages if self.wheels else ()

    @property
    def uploaded(self) -> Mapping[str, date]:
        """The day on which each of pip's packages was published, where the index says."""
        return self.wheels.uploaded if self.wheels else {}

    def releases_of(self, package: Package) -> list[IndexFile]:
        """Return the published files of a chosen package's project, or raise if its index now hides them.

        A server that refuses a page must not pass for a project with no other releases.
        """
        releases = self.indexes.releases(package.name)
        is_by_url = not self.question.by_url.isdisjoint(["", package.name])  # a URL may have no name
        is_routed = package.filename in self.routed_files
        is_from_index = package.name in self.uploaded and not (is_by_url or is_routed)
        if not releases and is_from_index and self.indexes.are_remote():
            index = self.indexes.default
            raise NetworkError(
                f"{host_of(index)} did not deliver the page of {package.name}",
                f"It listed {package.label} earlier, and locking needs the project's other releases.",
                self.indexes.session.mirrors.advice(index),
                url=index,
            )
        return releases

    @property
    def packages(self) -> list[Package]:
        return [*self.conda_packages.values(), *self.pip_packages]

    @cached_property
    def versions(self) -> dict[str, str]:
        """The version of every Python distribution, by its name on PyPI."""
        return self.conda_versions | {package.name: package.version for package in self.pip_packages}

    @cached_property
    def named(self) -> set[str]:
        """The packages that the manifest names, as either manager spells them."""
        question, request = self.question, self.question.request
        found = {name for spec in request.conda for name in (spec.name, *question.pypi_names(spec.name)[:1])}
        found |= {line.name for line in (*request.pip, *question.pip) if line.name and not line.is_constraint}
        if self.wheels:  # URLs and paths may have been given without a name
            added = {*FAMILY, *self.pins.updated_wheels(), *question.undeclared, *question.for_pip.first}
            found |= self.wheels.graph.roots - added
            found |= {package.name for package in self.wheels.packages if not package.is_download}
        return found | {package.name for name, package in self.of_conda.items() if name in found}

    @cached_property
    def direct(self) -> set[str]:
        """The packages that the user asked for: in the manifest, or through a local project."""
        projects = (package for package in self.pip_packages if package.is_project)
        return self.named | {name for project in projects for name, _ in project.depends}

    def asked_range(self, name: str) -> SpecifierSet:
        """Return the versions of a package that the pip lines and the local projects allow."""
        ranges = [line.specifier for line in self.question.pip if line.name == name]
        ranges += [dict(package.depends).get(name, "") for package in self.pip_packages if package.is_project]
        return SpecifierSet(",".join(ranges))

    def allowed(self, name: str) -> SpecifierSet:
        """Return the versions of a package that the user and the caps allow."""
        return self.asked_range(name) & ",".join(cap.specifier for cap in self.caps if cap.name == name)

    @property
    def torch_variant(self) -> str | None:
        """The variant, such as cpu or cu126. None without torch, or with one that comes from a URL."""
        if torch := self.of_conda.get("torch"):
            return facts.variant_of_conda_build(torch.build)
        build = self.torch_build
        return build.variant if build else None

    @property
    def torch_version(self) -> str | None:
        return (self.wheels and self.wheels.versions.get("torch")) or self.conda_versions.get("torch")

    @property
    def torch_build(self) -> Build | None:
        """The build of torch that uv chose among those on the route, unless a package gave it a URL."""
        if not (self.route and self.route.builds and self.wheels and self.torch_version):
            return None
        version = public_version(self.torch_version)
        return next((build for build in self.route.builds if build.version == version), None)

    def lines_bringing(self, conda_names: Collection[str]) -> list[CondaSpec]:
        """Return the conda lines that name one of those packages, or need one however indirectly."""
        found = self.conda_packages.keys() & conda_names
        while more := {record.package.name for record in self.records if record.needs & found} - found:
            found |= more
        return [spec for spec in self.question.conda if spec.name in found]

    def movable_lines(self, conda_names: Collection[str]) -> list[CondaSpec]:
        """Return those of `lines_bringing` that pip could supply instead."""
        pythonic = {package.name for package in self.of_conda.values()} - {"pip"}
        return [spec for spec in self.lines_bringing(conda_names) if spec.name in pythonic]


Solve = Callable[[Request], Answer]
"""Runs the whole loop for a request."""
