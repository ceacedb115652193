"""What a manifest means for one target, whatever machine and year it was written for. No network."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import unquote

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from envkit.errors import InputError
from envkit.lock.model import Options
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement, Setting
from envkit.manifest.request import Request
from envkit.resolve.channels import channels_for, stand_in
from envkit.resolve.geometric import for_accelerator
from envkit.resolve.tags import marker_environment
from envkit.targets import facts
from envkit.targets.choice import PYTHON_MINORS, Want
from envkit.targets.facts import FAMILY
from envkit.targets.target import Target

_VARIANT = r"cpu|xpu|cu\d{2,4}|rocm\d+(?:\.\d+)+"
# The PyTorch index or a mirror of it, as an index or as one of its old find-links pages.
_TORCH_URL = re.compile(
    r"https?://(?!flashinfer)[^/]*(?:pytorch\.org/whl|.*/pytorch-wheels"
    rf"|(?:/.*torch[^/]*)?/whl(?=/(?:nightly|test|{_VARIANT})\b))"
    rf"(?:/lts/[\d.]+)?(?:/(?P<channel>nightly|test))?(?:/(?P<variant>{_VARIANT}))?(?:/torch\w*(?:\.html)?)?"
)


@dataclass(frozen=True)
class Intent:
    request: Request
    options: Options
    conda_torch: bool
    """Whether torch is to come from conda-forge, not from a wheel."""
    channel: str
    """stable, nightly or rc."""
    nightly: str | None
    want: Want
    family: tuple[PipRequirement, ...]
    """What is asked of torch, torchvision and torchaudio, torch first. Empty when nothing needs torch."""
    conda: tuple[CondaSpec, ...]
    pip: tuple[PipRequirement, ...]
    pip_options: tuple[Setting, ...]
    channels: tuple[str, ...]
    wants_cpu: bool
    notes: tuple[str, ...]

    @property
    def target(self) -> Target:
        return self.request.target

    @property
    def has_own_torch(self) -> bool:
        """Whether the manifest names torch's file or folder itself."""
        return any(line.name == "torch" and line.url for line in self.pip)

    def noting(self, *notes: str) -> "Intent":
        return replace(self, notes=self.notes + notes)

    def needing(self, members: Iterable[str]) -> "Intent":
        """With members of the family that other packages turned out to need."""
        asked = {requirement.name: requirement for requirement in self.family}
        needed = {"torch", *members, *asked}
        return replace(self, family=tuple(asked.get(n, PipRequirement(n)) for n in FAMILY if n in needed))

    def moving_to_pip(self, specs: Iterable[CondaSpec], reason: str) -> "Intent":
        moved = list(specs)
        return replace(
            self,
            conda=tuple(spec for spec in self.conda if spec not in moved),
            pip=self.pip + tuple(map(names.as_pip, moved)),
        ).noting(*(f"conda's {spec} is taken from pip as {names.as_pip(spec)}: {reason}" for spec in moved))


def read_intent(request: Request, options: Options, conda_torch: bool) -> Intent:
    target, notes = request.target, list[str]()
    pythons = _pythons(request.conda)
    pip = [_meant(_from_torch_url(line), notes) for line in request.pip if _applies(line, target, pythons)]
    conda = [spec for spec in request.conda if not _overridden(spec, pip, notes)]

    from_conda = [spec for spec in conda if names.pypi_name(spec.name) in FAMILY]
    dependents = [spec for spec in conda if names.needs_torch(spec.name)]
    family = [*map(names.as_pip, from_conda), *(line for line in pip if line.name in FAMILY and not line.url)]
    own_torch = any(line.name == "torch" and line.url for line in pip)
    selectors = [spec for spec in conda if spec.name in names.known("selects_build")]
    if not (family or dependents) and target.accelerator == "cuda":
        selectors = [spec for spec in selectors if not spec.name.startswith("cuda")]
    elif conda_torch and target.accelerator == "cuda":
        selectors = [spec for spec in selectors if spec.name != "cuda-version"]
    if not conda_torch:
        notes += [f"conda's {spec} is taken from pip as {names.as_pip(spec)}" for spec in from_conda]
    notes += [f"{spec} is left out: torch's build comes from the target" for spec in selectors]

    indexes = {
        option: match for option in request.pip_options if (match := _TORCH_URL.fullmatch(option.value))
    }
    notes += [f"--{option.name} {option.value} serves only the torch family" for option in indexes]
    pip, pages = for_accelerator(pip, [o for o in request.pip_options if o not in indexes], target, notes)
    channel = _channel(target, options, family, [match["channel"] for match in indexes.values()], notes)
    variant = _required_variant(target, family, notes)
    hints = [*(match["variant"] for match in indexes.values()), *map(_hint, selectors + from_conda)]
    hint = next((h for h in hints if h and facts.accelerator_of(h) == target.accelerator != "cpu"), None)
    if conda_torch and channel != "stable":
        raise InputError(
            f"conda-forge has no {channel} builds of torch", hint="Remove `source:` from the target."
        )
    merged = _merged(family, channel, notes)

    kept = [
        replace(spec, channel=stand_in(spec.channel, request))
        for spec in conda
        if spec not in from_conda + selectors
    ]
    kept += map(CondaSpec, sorted({"python", "pip"} - {spec.name for spec in kept}))
    torch = merged.get("torch", PipRequirement("torch"))
    if _lacks_mps(torch, target):
        notes.append(f"{torch} has no MPS, so it cannot be proved on a Mac: --relax takes a release that has")
    intent = Intent(
        request=request,
        options=options,
        conda_torch=conda_torch,
        channel=channel,
        nightly=(options.nightly or target.nightly) if channel == "nightly" else None,
        want=Want(SpecifierSet(torch.specifier), pythons, variant, hint, torch.origin),
        family=tuple(merged.values()),
        conda=tuple(kept),
        pip=tuple(line for line in pip if line not in family),
        pip_options=tuple(pages),
        channels=(),
        wants_cpu="cpu" in hints and not any("+cu" in line.specifier for line in family),
        notes=tuple(notes),
    )
    asked = {line.name for line in family if not line.is_constraint}
    if own_torch:
        intent = replace(
            intent, family=(), pip=intent.pip + tuple(line for line in family if line.name != "torch")
        )
    else:
        constraints = tuple(replace(merged[name], is_constraint=True) for name in merged if name not in asked)
        intent = replace(intent, family=tuple(merged[n] for n in merged if n in asked or n == "torch"))
        intent = replace(intent, pip=intent.pip + constraints)
        intent = intent.needing(()) if asked or dependents else replace(intent, family=())
    if not conda_torch:
        moved = [replace(spec, channel=stand_in(spec.channel, request)) for spec in dependents]
        intent = intent.moving_to_pip(moved, "it needs torch")
    channel_notes: list[str] = []
    channels = channels_for(request, intent.conda, channel_notes)
    return replace(intent, channels=channels).noting(*channel_notes)


def _lacks_mps(torch: PipRequirement, target: Target) -> bool:
    releases = facts.data("torch")["releases"]
    allowed = SpecifierSet(torch.specifier)
    known = [r for series, r in releases.items() if any(f"{series}.{p}" in allowed for p in r["patches"])]
    return target.accelerator == "mps" and bool(known) and not any("mps" in release for release in known)


def _pythons(conda: Iterable[CondaSpec]) -> frozenset[int]:
    specs = [spec for spec in conda if spec.name == "python"]
    return frozenset(
        minor
        for minor in PYTHON_MINORS
        if any(all(names.admits(spec, f"3.{minor}.{patch}") for spec in specs) for patch in range(30))
    )


def settled_pythons(pythons: Iterable[int]) -> frozenset[int]:
    """Those that other projects can be expected to have wheels for, or else the oldest."""
    settled = facts.numbers(facts.data("torch")["settled_python"])[1]
    allowed = sorted(pythons)
    return frozenset([minor for minor in allowed if minor <= settled] or allowed[:1])


def _applies(line: PipRequirement, target: Target, pythons: frozenset[int]) -> bool:
    """Other packages' markers are uv's to evaluate, once Python is known; torch's cannot wait for that."""
    if not line.marker or (line.name not in FAMILY and "python" in line.marker):
        return True
    python = f"3.{max(settled_pythons(pythons), default=0)}.99"
    try:
        return Marker(line.marker).evaluate(marker_environment(target, python))
    except (UndefinedComparison, UndefinedEnvironmentName, InvalidVersion) as error:
        raise InputError(
            f"{line.origin}: cannot evaluate the marker", str(error), "Mend or remove it."
        ) from None


def _from_torch_url(line: PipRequirement) -> PipRequirement:
    """The URL of a wheel on the PyTorch index is a pin that happens to name one platform."""
    try:
        name, version, _, _ = parse_wheel_filename(unquote(line.url.partition("#")[0].rpartition("/")[2]))
    except (InvalidWheelFilename, InvalidVersion):
        return line
    if name in FAMILY and re.match(r"https://[\w-]+\.pytorch\.org/", line.url):
        return replace(line, name=name, specifier=f"=={version}", url="")
    return replace(line, name=name)


def _meant(line: PipRequirement, notes: list[str]) -> PipRequirement:
    if line.url or not (real := names.known("placeholders").get(line.name)):
        return line
    notes.append(f"pip's {line.name} is only a placeholder, so {real} is taken")
    return replace(line, name=real, specifier=re.sub(r"^==0\.0\b.*", "", line.specifier), hashes=())


def _overridden(spec: CondaSpec, pip: list[PipRequirement], notes: list[str]) -> bool:
    """pip runs after conda, so its exact pin or URL is what the file's author ended up with."""
    name = names.pypi_name(spec.name)
    for line in pip:
        if name and line.name == name and not line.is_constraint:
            pin = (names.exact_pin(line.specifier) or "").partition("+")[0]
            if line.url or (pin and not names.admits(spec, pin)):
                notes.append(f"conda's {spec} gives way to pip's {line}")
                return True
    return False


def _is_nightly_pin(line: PipRequirement) -> bool:
    return bool(re.search(r"\.dev\d{8}", line.specifier))


def _channel(
    target: Target,
    options: Options,
    family: list[PipRequirement],
    of_indexes: list[str | None],
    notes: list[str],
) -> str:
    if target.channel != "stable":
        return target.channel
    is_pinned_stable = any("==" in line.specifier and not _is_nightly_pin(line) for line in family)
    if (
        options.nightly
        or any(map(_is_nightly_pin, family))
        or ("nightly" in of_indexes and not is_pinned_stable)
    ):
        notes.append("torch comes from the nightly index, as asked")
        return "nightly"
    return "rc" if "test" in of_indexes else "stable"


def _required_variant(target: Target, family: list[PipRequirement], notes: list[str]) -> str | None:
    tags = {match[1]: line for line in family if (match := re.search(rf"\+({_VARIANT})", line.specifier))}
    suiting = [tag for tag in tags if facts.accelerator_of(tag) == target.accelerator != "cpu"]
    if len(suiting) > 1 and not target.variant:
        first, second = (tags[tag] for tag in suiting[:2])
        raise InputError(
            f"{second.origin}: {second} does not go with {first}", hint="Give both the same variant."
        )
    variant = target.variant or next(iter(suiting), None)
    kind = variant or {"mps": "Mac", "cpu": "CPU"}.get(target.accelerator, target.accelerator)
    for tag in tags.keys() - {variant, target.accelerator}:
        notes.append(f"+{tag} gives way to {target.name}: the same release is taken as a {kind} build")
    return variant


def _hint(spec: CondaSpec) -> str | None:
    if spec.name in ("cpuonly", "pytorch-cpu") or "cpu" in spec.build:
        return "cpu"
    text = f"cuda{spec.version.lstrip('=')}" if "cuda" in spec.name else spec.build
    cuda = re.search(r"cuda(\d+)\.(\d)", text) or re.search(r"cuda(\d\d)(\d)", text)
    return f"cu{cuda[1]}{cuda[2]}" if cuda else None


def _merged(family: list[PipRequirement], channel: str, notes: list[str]) -> dict[str, PipRequirement]:
    """One requirement for each member, without local tags."""
    merged = {}
    for name in FAMILY:
        lines = [line for line in family if line.name == name]
        specifier = SpecifierSet()
        for line in lines:
            public = SpecifierSet(names.without_local(line.specifier))
            if line.specifier and _is_set_aside(public, channel):
                notes.append(f"{line} is set aside: this target takes {channel} builds")
            else:
                specifier &= public
        if lines:
            origin = next((line.origin for line in lines if line.specifier), lines[0].origin)
            merged[name] = PipRequirement(name, str(specifier), origin=origin)
    return merged


def _is_set_aside(specifier: SpecifierSet, channel: str) -> bool:
    versions = [Version(clause.version.removesuffix(".*")) for clause in specifier]
    return channel == "nightly" and not any(version.is_devrelease for version in versions)
