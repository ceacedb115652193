"""What the solvers said to a Question."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from packaging.version import InvalidVersion, Version

from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solutions import Record
from envkit.backends.uv.solve import Wheels
from envkit.errors import EnvkitError
from envkit.lock.model import Package
from envkit.manifest.model import CondaSpec
from envkit.resolve.pins import Pins
from envkit.resolve.question import Cap, Question
from envkit.resolve.torch.candidates import Candidates
from envkit.resolve.torch.route import Route
from envkit.targets import facts
from envkit.targets.choice import Build
from envkit.targets.facts import FAMILY


@dataclass(frozen=True)
class Answer:
    question: Question
    indexes: Indexes
    pins: Pins
    torches: Candidates | None = None
    """None where torch is not taken from an index."""
    torch_caps: tuple[Cap, ...] = ()
    records: Sequence[Record] = ()
    """Conda's solution; empty where it has none."""
    route: Route | None = None
    wheels: Wheels | None = None
    failure: EnvkitError | None = None

    @property
    def caps(self) -> tuple[Cap, ...]:
        return (*self.torch_caps, *self.question.caps)

    @property
    def python(self) -> str:
        return next(record.package.version for record in self.records if record.package.name == "python")

    @cached_property
    def of_conda(self) -> dict[str, Package]:
        """The Python distributions that conda installs, by their names on PyPI."""
        pythonic = (record.package for record in self.records if record.needs & {"python", "python_abi"})
        return {name: package for package in pythonic for name in self.question.pypi_names(package.name)}

    @cached_property
    def conda_versions(self) -> dict[str, str]:
        """Of those, the ones whose versions pip can read."""
        found = {}
        for name, package in self.of_conda.items():
            with suppress(InvalidVersion):
                found[name] = str(Version(package.version))
        return found

    @property
    def pip_packages(self) -> Sequence[Package]:
        return self.wheels.packages if self.wheels else ()

    @property
    def packages(self) -> list[Package]:
        return [*(record.package for record in self.records), *self.pip_packages]

    @property
    def versions(self) -> dict[str, str]:
        """Of every Python distribution, by its name on PyPI."""
        return self.conda_versions | {package.name: package.version for package in self.pip_packages}

    @cached_property
    def named(self) -> set[str]:
        """The packages that the manifest names, as either manager spells them."""
        question, request = self.question, self.question.request
        found = {name for spec in request.conda for name in (spec.name, *question.pypi_names(spec.name)[:1])}
        found |= {line.name for line in (*request.pip, *question.pip) if line.name and not line.is_constraint}
        if self.wheels:  # URLs and paths may have been given without a name
            found |= self.wheels.graph.roots - {*FAMILY, *self.pins.updated_wheels(), *question.undeclared}
            found |= {package.name for package in self.wheels.packages if not package.is_download}
        return found | {package.name for name, package in self.of_conda.items() if name in found}

    @property
    def torch_variant(self) -> str | None:
        """cpu, cu126 or the like; None without torch, or with one that the manifest names by URL."""
        if torch := self.of_conda.get("torch"):
            return facts.variant_of_conda_build(torch.build)
        return build.variant if (build := self.torch_build) else None

    @property
    def torch_version(self) -> str | None:
        return (self.wheels and self.wheels.versions.get("torch")) or self.conda_versions.get("torch")

    @property
    def torch_build(self) -> Build | None:
        """The one that uv chose among those on the route."""
        if not (self.route and self.wheels and self.torch_version):
            return None
        version = Version(Version(self.torch_version).public)
        return next(build for build in self.route.builds if build.version == version)

    def lines_bringing(self, conda_names: Collection[str]) -> list[CondaSpec]:
        """The conda lines that are, or however indirectly need, one of those packages."""
        found = {record.package.name for record in self.records if record.package.name in conda_names}
        while more := {record.package.name for record in self.records if record.needs & found} - found:
            found |= more
        return [spec for spec in self.question.conda if spec.name in found]

    def movable_lines(self, conda_names: Collection[str]) -> list[CondaSpec]:
        """Of those, the ones that pip could supply instead."""
        pythonic = {package.name for package in self.of_conda.values()} - {"pip"}
        return [spec for spec in self.lines_bringing(conda_names) if spec.name in pythonic]
