"""Choose a torch build from those that exist, given the target and the manifest. It does no I/O."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.origin import NOWHERE, Origin
from envkit.targets import facts
from envkit.targets.fit import Shortfall, shortfalls
from envkit.targets.needs import Needs, needs_of_build
from envkit.targets.target import Target

PYTHON_MINORS = frozenset(range(6, 21))


@dataclass(frozen=True)
class Build:
    """The wheels of one release and variant, for the target's platform."""

    version: Version
    """The version without its local tag, such as +cu126."""
    variant: str
    source: str
    pythons: frozenset[int]
    """The minor versions of Python 3."""
    os_floor: str | None = None

    def needs(self, target: Target) -> Needs:
        return needs_of_build(target, str(self.version), self.variant, self.os_floor)

    def label(self, target: Target) -> str:
        tagged = self.source == "pytorch" and target.system != "osx"
        return f"{self.version}+{self.variant}" if tagged else str(self.version)


@dataclass(frozen=True)
class TorchFilter:
    """The builds of torch that the manifest admits."""

    specifier: SpecifierSet = field(default_factory=SpecifierSet)
    pythons: frozenset[int] = PYTHON_MINORS
    variant: str | None = None
    """The variant that is required, by the target's name or a pin such as ==2.4.1+cu118."""
    hint: str | None = None
    """The variant that is preferred, because of a cudatoolkit line or an index URL."""
    origin: Origin = NOWHERE


@dataclass(frozen=True)
class Objection:
    """The reason why some variants of a release cannot be used."""

    version: str
    variants: tuple[str, ...]
    shortfalls: tuple[Shortfall, ...]
    pythons: tuple[int, int] | None
    """The first and last Python that they support, if the problem is that the manifest allows none."""

    def __str__(self) -> str:
        subject = self.version
        if self.variants != ("cpu",):
            subject += f" for {', '.join(self.variants)}"
        if self.pythons:
            first, last = self.pythons
            return f"{subject} is built for Python 3.{first} to 3.{last}, which the manifest rules out"
        return f"{subject} {' and '.join(map(str, self.shortfalls))}"


def sources_for(target: Target, channel: str) -> tuple[str, ...]:
    """Return where the target's wheels may come from, the preferred source first."""
    if channel != "stable":
        return ("pytorch",)
    if target.source:
        return (target.source,)
    if target.system == "osx" or (target.system, target.accelerator) == ("win", "cpu"):
        return ("pypi",)
    return ("pypi", "pytorch") if (target.system, target.accelerator) == ("linux", "cuda") else ("pytorch",)


def known_builds(target: Target, source: str) -> list[Build]:
    """Return the stable builds that the bundled data lists for this target and source."""
    builds = []
    for series, release in facts.data("torch")["releases"].items():
        after_intel = facts.numbers(series) > facts.numbers(facts.data("torch")["last_intel_mac_release"])
        if target.platform == "osx-64" and after_intel:
            continue
        if source == "pypi":
            variants = [facts.pypi_variant(series, target.platform)]
        elif target.platform == "linux-aarch64" and facts.is_before(series, "first_arm_cuda_release"):
            variants = ["cpu"]
        else:
            variants = ["cpu", *release["variants"]]
        old_glibc = facts.is_before(series, "first_glibc_2_28_release")
        pythons = frozenset(range(release["python"][0], release["python"][1] + 1))
        for variant in variants:
            floor = ("2.17" if old_glibc and variant != "cu126" else "2.28") if target.glibc else None
            builds += [
                Build(Version(f"{series}.{p}"), variant, source, pythons, floor) for p in release["patches"]
            ]
    return builds


def is_of_kind(build: Build, target: Target, wanted: TorchFilter) -> bool:
    """Return whether the build is for the target's accelerator, or for the required variant."""
    if wanted.variant:
        return build.variant == wanted.variant
    if target.accelerator in ("cpu", "mps"):
        # With `source: pypi`, Linux has only the CUDA build, which also runs on the CPU.
        return build.variant == "cpu" or build.source == "pypi"
    return facts.accelerator_of(build.variant) == target.accelerator


def shortfalls_on(target: Target, build: Build) -> list[Shortfall]:
    """Return what the build needs and the target lacks. A variant with no data cannot suit a named GPU."""
    needs = build.needs(target)
    if (target.gpu and not needs.gpus) or (target.driver and not needs.driver):
        of_system = [found for found in shortfalls(needs, build.variant, target) if not found.is_of_gpu]
        return [*of_system, Shortfall("unknown")]
    return shortfalls(needs, build.variant, target)


def is_wanted(build: Build, wanted: TorchFilter) -> bool:
    """Return whether the manifest allows the build's version."""
    return wanted.specifier.contains(build.version, prereleases=True)


def rank(builds: Iterable[Build], target: Target, wanted: TorchFilter) -> list[Build]:
    """Return the builds that suit the target and the manifest, best first."""

    def preference(build: Build) -> tuple[object, ...]:
        usual = facts.nearest_release(str(build.version)).get("pypi")
        return (
            build.variant == wanted.hint,
            build.version,
            build.source == "pypi",
            build.variant == usual,
            facts.variant_order(build.variant),
        )

    usable = (
        build
        for build in builds
        if is_of_kind(build, target, wanted)
        and is_wanted(build, wanted)
        and build.pythons & wanted.pythons
        and not shortfalls_on(target, build)
    )
    return sorted(usable, key=preference, reverse=True)


def objections(builds: list[Build], target: Target) -> list[Objection]:
    """Return one objection for each reason why builds of this one release cannot be used."""
    variants: dict[Objection, dict[str, None]] = {}
    for build in sorted(builds, key=lambda build: facts.variant_order(build.variant)):
        found = tuple(shortfalls_on(target, build))
        pythons = None if found else (min(build.pythons), max(build.pythons))
        variants.setdefault(Objection(str(build.version), (), found, pythons), {})[build.variant] = None
    return [replace(objection, variants=tuple(names)) for objection, names in variants.items()]


def kind_of(target: Target, wanted: TorchFilter) -> str:
    """Describe the platform and accelerator for a message, as in "linux-64 with cuda"."""
    variant = wanted.variant or (target.accelerator if target.accelerator != "mps" else None)
    return f"{target.platform} with {variant}" if variant else target.platform


def refusal(builds: list[Build], target: Target, wanted: TorchFilter) -> NoSolutionError:
    """Return the error that says why no build suits, and names the nearest release that does."""
    asked = [build for build in builds if is_of_kind(build, target, wanted) and is_wanted(build, wanted)]
    working = rank(builds, target, TorchFilter(pythons=wanted.pythons, variant=wanted.variant))
    why = f"No torch{wanted.specifier} is published for {kind_of(target, wanted)}"
    later, packages = [], ["torch"]
    if asked:
        # When no release at all will do, the oldest asks the least of the machine.
        usable = [build.version for build in asked if build.pythons & wanted.pythons]
        closest = min(usable) if usable and not working else max(build.version for build in asked)
        found = objections([build for build in asked if build.version == closest], target)
        why = "; ".join(map(str, found))
        later = [build for build in working if build.version > closest]
        if any(objection.pythons for objection in found):
            packages.append("python")
    elif bounds := [facts.numbers(clause.version) for clause in wanted.specifier]:
        later = [build for build in working if facts.numbers(str(build.version)) > max(bounds)]
    if later:
        first = next(build for build in later if build.version == later[-1].version)
        hint = f"The first release that works is {first.label(target)}: ask for torch=={first.version}."
    elif working:
        hint = f"The newest release that works is {working[0].label(target)}: ask for that."
    else:
        hint = "Choose another Python, variant or target; `envkit targets` lists them."
    what = f"no build of torch{wanted.specifier} suits {target.name}"
    return NoSolutionError(what, f"{why}.", hint, packages=packages, origin=wanted.origin)
