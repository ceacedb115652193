"""The choice of torch build: a pure function of the target, what was asked, and the builds that exist."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.targets import facts
from envkit.targets.needs import Needs, gpu_shortfalls, needs_of_build, os_shortfalls
from envkit.targets.target import Target

PYTHON_MINORS = frozenset(range(6, 21))


@dataclass(frozen=True)
class Build:
    """The wheels of one release and variant, for the target's platform."""

    version: Version
    """Without the local tag."""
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
class Want:
    """What the manifest says about torch."""

    specifier: SpecifierSet = field(default_factory=SpecifierSet)
    pythons: frozenset[int] = PYTHON_MINORS
    variant: str | None = None
    """Required, by the target's name or a pin such as ==2.4.1+cu118."""
    hint: str | None = None
    """Preferred, by cudatoolkit or an index URL."""
    origin: str = ""


def sources_for(target: Target, channel: str) -> tuple[str, ...]:
    """Where the target's wheels may come from, the preferred source first."""
    if channel != "stable":
        return ("pytorch",)
    if target.source:
        return (target.source,)
    if target.system == "osx" or (target.system, target.accelerator) == ("win", "cpu"):
        return ("pypi",)
    return ("pypi", "pytorch") if (target.system, target.accelerator) == ("linux", "cuda") else ("pytorch",)


def known_builds(target: Target, source: str) -> list[Build]:
    """The stable builds that the bundled data knows."""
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


def is_of_kind(build: Build, target: Target, want: Want) -> bool:
    """Whether it is for the target's accelerator at all."""
    if want.variant:
        return build.variant == want.variant
    if target.accelerator in ("cpu", "mps"):
        # With `source: pypi`, Linux has only the CUDA build, which also runs on the CPU.
        return build.variant == "cpu" or build.source == "pypi"
    return facts.accelerator_of(build.variant) == target.accelerator


def machine_objections(build: Build, target: Target) -> list[str]:
    needs = build.needs(target)
    objections = os_shortfalls(needs, target.macos, target.glibc)
    if (target.gpu and not needs.gpus) or (target.driver and not needs.driver):
        return [*objections, "is a variant whose GPUs and driver envkit does not know"]
    return objections + gpu_shortfalls(needs, build.variant, target.driver, target.gpu)


def is_wanted(build: Build, want: Want) -> bool:
    return want.specifier.contains(build.version, prereleases=True)


def rank(builds: Iterable[Build], target: Target, want: Want) -> list[Build]:
    """The builds that will do, best first."""

    def preference(build: Build) -> tuple[object, ...]:
        usual = facts.nearest_release(str(build.version)).get("pypi")
        return (
            build.variant == want.hint,
            build.version,
            build.source == "pypi",
            build.variant == usual,
            facts.variant_order(build.variant),
        )

    usable = (
        build
        for build in builds
        if is_of_kind(build, target, want)
        and is_wanted(build, want)
        and build.pythons & want.pythons
        and not machine_objections(build, target)
    )
    return sorted(usable, key=preference, reverse=True)


def held_back(
    version: Version, newest: Version, builds: list[Build], target: Target, want: Want
) -> str | None:
    """Why `version` is not the newest. None when it is, or when the target and pins do not explain it."""
    if version >= newest:
        return None
    of_kind = [build for build in builds if is_of_kind(build, target, want) and build.version > version]
    better = rank(of_kind, target, want)
    if better and want.hint and all(build.variant != want.hint for build in better):
        cause = f"the manifest hints at {want.hint}, which has nothing newer"
    elif better:
        return None
    elif wanted := [build for build in of_kind if is_wanted(build, want)]:
        following = min(build.version for build in wanted)
        cause = _objections([build for build in wanted if build.version == following], target, want)
    elif of_kind:
        cause = f"the manifest asks for torch{want.specifier}"
    else:
        cause = f"nothing after {version} is built for {_kind(target, want)}"
    return f"{newest} is out, but {cause}"


def refusal(builds: list[Build], target: Target, want: Want) -> NoSolutionError:
    """Why none of the builds will do, and the nearest release that would."""
    of_kind = [build for build in builds if is_of_kind(build, target, want)]
    wanted = [build for build in of_kind if is_wanted(build, want)]
    asked = f"torch{want.specifier}"
    working = rank(builds, target, Want(pythons=want.pythons, variant=want.variant))
    if wanted:
        # When no release at all will do, the oldest asks the least of the machine.
        usable = [build.version for build in wanted if build.pythons & want.pythons]
        closest = min(usable) if usable and not working else max(build.version for build in wanted)
        why = _objections([build for build in wanted if build.version == closest], target, want)
    else:
        closest = None
        why = f"No {asked} is published for {_kind(target, want)}"
    later = [build for build in working if closest and build.version > closest]
    if later:
        first = max((b for b in later if b.version == later[-1].version), key=lambda b: -later.index(b))
        hint = f"The first release that works is {first.label(target)}: ask for torch>={first.version}."
    elif working:
        hint = f"The newest release that works is {working[0].label(target)}: ask for that."
    else:
        hint = "Choose another Python, variant or target; `envkit targets` lists them."
    where = f"{want.origin}: " if want.origin else ""
    return NoSolutionError(f"{where}no build of {asked} suits {target.name}", f"{why}.", hint)


def _kind(target: Target, want: Want) -> str:
    variant = want.variant or (target.accelerator if target.accelerator != "mps" else None)
    return f"{target.platform} with {variant}" if variant else target.platform


def _objections(builds: list[Build], target: Target, want: Want) -> str:
    """One clause for each cause, over the builds of one release."""
    variants_by_cause: dict[str, dict[str, None]] = {}
    for build in sorted(builds, key=lambda build: facts.variant_order(build.variant)):
        pythons = f"Python 3.{min(build.pythons)} to 3.{max(build.pythons)}"
        causes = machine_objections(build, target) or [
            f"is built for {pythons}, which the manifest rules out"
        ]
        variants_by_cause.setdefault(" and ".join(causes), {})[build.variant] = None
    return "; ".join(
        f"{builds[0].version}{'' if [*variants] == ['cpu'] else ' for ' + ', '.join(variants)} {cause}"
        for cause, variants in variants_by_cause.items()
    )


def source_reason(build: Build, target: Target, want: Want, channel: str) -> str:
    if channel != "stable":
        return f"only the PyTorch index has {'nightlies' if channel == 'nightly' else 'release candidates'}"
    if target.source:
        return f"the target says source: {target.source}"
    if want.variant:
        return f"{'the target' if target.variant else 'the manifest'} names {build.variant}"
    if build.variant == want.hint:
        return f"the manifest hints at {build.variant}, which suits the target"
    if build.source == "pypi":
        has_mps = "mps" in facts.nearest_release(str(build.version))
        kind = {"mps": "has MPS" if has_mps else "predates MPS", "cpu": "is the CPU build"}.get(
            target.accelerator, "suits the target"
        )
        return f"PyPI's wheel for {target.platform} {kind}"
    if target.accelerator == "cpu":
        return "PyPI's Linux wheel brings gigabytes of CUDA libraries"
    if target.accelerator != "cuda":
        return f"only the PyTorch index has {target.accelerator} builds"
    if target.system == "win":
        return "PyPI's Windows wheel has no CUDA"
    default = facts.pypi_variant(str(build.version), target.platform)
    objections = machine_objections(Build(build.version, default, "pypi", build.pythons), target)
    return (
        f"PyPI's {build.version} is {default}, which {' and '.join(objections) or 'does not suit the target'}"
    )
