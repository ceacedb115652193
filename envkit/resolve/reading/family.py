"""Read what a manifest says of torch: its channel, its variant and the range of each member of its family."""

import re

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.errors import InputError
from envkit.lock.model import Options
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.notes import Note, note
from envkit.targets import facts
from envkit.targets.facts import FAMILY
from envkit.targets.target import VARIANT, Target


def lacks_mps(torch: PipRequirement, target: Target) -> bool:
    """Return whether the target needs MPS and every known release that the line allows predates it."""
    releases = facts.data("torch")["releases"]
    allowed = SpecifierSet(torch.specifier)
    known = [r for series, r in releases.items() if any(f"{series}.{p}" in allowed for p in r["patches"])]
    return target.accelerator == "mps" and bool(known) and not any("mps" in release for release in known)


def _is_nightly_pin(line: PipRequirement) -> bool:
    return bool(re.search(r"\.dev\d{8}", line.specifier))


def channel_of(
    target: Target,
    options: Options,
    family: list[PipRequirement],
    of_indexes: list[str | None],
    notes: list[Note],
) -> str:
    """Return stable, nightly or rc: by the target, or else by options, pins and the manifest's indexes."""
    if target.channel != "stable":
        return target.channel
    is_pinned_stable = any("==" in line.specifier and not _is_nightly_pin(line) for line in family)
    if (
        options.nightly
        or any(map(_is_nightly_pin, family))
        or ("nightly" in of_indexes and not is_pinned_stable)
    ):
        notes.append(note("nightly-as-asked"))
        return "nightly"
    return "rc" if "test" in of_indexes else "stable"


def is_for_gpu_of(target: Target, variant: str) -> bool:
    """Return whether the target has a GPU, and the variant is for that kind of GPU."""
    return target.accelerator != "cpu" and facts.accelerator_of(variant) == target.accelerator


def required_variant(target: Target, family: list[PipRequirement], notes: list[Note]) -> str | None:
    """Return the variant that the target or a pin such as +cu126 requires, and note the pins it overrules."""
    tags = {match[1]: line for line in family if (match := re.search(rf"\+({VARIANT})", line.specifier))}
    suiting = [tag for tag in tags if is_for_gpu_of(target, tag)]
    if len(suiting) > 1 and not target.variant:
        first, second = (tags[tag] for tag in suiting[:2])
        raise InputError(
            f"{second.origin}: {second} does not go with {first}", hint="Give both the same variant."
        )
    variant = target.variant or next(iter(suiting), None)
    for tag in sorted(tags.keys() - {variant, target.accelerator}):
        notes.append(note("variant-gives-way", tag, target=target.name, kind=variant or target.accelerator))
    return variant


def hint_in(spec: CondaSpec) -> str | None:
    """Return the variant that a conda line such as `cudatoolkit=11.8` or `cpuonly` suggests."""
    if spec.name in ("cpuonly", "pytorch-cpu") or "cpu" in spec.build:
        return "cpu"
    text = f"cuda{spec.version.lstrip('=')}" if "cuda" in spec.name else spec.build
    cuda = re.search(r"cuda(\d+)\.(\d)", text) or re.search(r"cuda(\d\d)(\d)", text)
    return f"cu{cuda[1]}{cuda[2]}" if cuda else None


def merged(family: list[PipRequirement], channel: str, notes: list[Note]) -> dict[str, PipRequirement]:
    """Return one requirement for each member of the family that has lines, without local tags."""
    found = {}
    for name in FAMILY:
        lines = [line for line in family if line.name == name]
        specifier = SpecifierSet()
        for line in lines:
            public = SpecifierSet(names.without_local(line.specifier))
            if line.specifier and _is_set_aside(public, channel):
                notes.append(note("set-aside", line, channel=channel))
            else:
                specifier &= public
        if lines:
            origin = next((line.origin for line in lines if line.specifier), lines[0].origin)
            found[name] = PipRequirement(name, str(specifier), origin=origin)
    return found


def _is_set_aside(specifier: SpecifierSet, channel: str) -> bool:
    """Return whether a range is ignored because it names stable releases and the target takes nightlies."""
    versions = [Version(clause.version.removesuffix(".*")) for clause in specifier]
    return channel == "nightly" and not any(version.is_devrelease for version in versions)
