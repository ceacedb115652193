"""A Request to the first Question."""

import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import unquote

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion

from envkit.errors import InputError
from envkit.lock.model import Options
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.request import Request
from envkit.notes import Note, note
from envkit.resolve.question import Question
from envkit.resolve.reading import family, pyg
from envkit.resolve.reading.channels import channels_for, stand_in
from envkit.targets import facts
from envkit.targets.choice import PYTHON_MINORS, TorchFilter
from envkit.targets.facts import FAMILY
from envkit.targets.tags import marker_environment
from envkit.targets.target import Target


def first_question(request: Request, options: Options, conda_torch: bool) -> Question:
    target, notes = request.target, list[Note]()
    pythons = allowed_pythons(request.conda)
    if request.exclude_newer:
        options = replace(options, exclude_newer=min(request.exclude_newer, options.exclude_newer or "9"))
    lines = [*request.pip, *(replace(line, is_constraint=True) for line in request.constraints)]
    lines += [replace(line, is_constraint=True) for line in request.overrides if line.name in FAMILY]
    pip = [_meant(_from_torch_url(line), notes) for line in lines if _applies(line, target, pythons)]
    conda = [spec for spec in request.conda if not _overridden(spec, pip, notes)]
    _check_not_excluded(request)
    excluded = {package.name for package in request.exclude}
    unwanted = [line for line in pip if line.name in excluded and not line.is_constraint]
    unwanted_conda = [s for s in conda if {canonicalize_name(s.name), names.pypi_name(s.name)} & excluded]
    notes += [note("excluded-line", line) for line in (*unwanted, *unwanted_conda)]
    pip, conda = [p for p in pip if p not in unwanted], [s for s in conda if s not in unwanted_conda]

    # The lines about torch leave both lists: the target decides where it comes from.
    of_conda = [spec for spec in conda if names.pypi_name(spec.name) in FAMILY]
    members = [*map(names.as_pip, of_conda), *(line for line in pip if line.name in FAMILY and not line.url)]
    dependents = [spec for spec in conda if names.needs_torch(spec.name)]
    selectors = _build_selectors(conda, target, bool(members or dependents), conda_torch)
    notes += [note("selector-left-out", spec) for spec in selectors]
    indexes = {
        option: url for option in request.pip_options if (url := family.TORCH_URL.fullmatch(option.value))
    }
    notes += [note("torch-index-option", f"--{option.name} {option.value}") for option in indexes]
    pip, pip_options = pyg.for_accelerator(
        pip, [o for o in request.pip_options if o not in indexes], target, notes
    )

    channel = family.channel_of(target, options, members, [url["channel"] for url in indexes.values()], notes)
    if conda_torch and channel != "stable":
        raise InputError(
            f"conda-forge has no {channel} builds of torch", hint="Remove `source:` from the target."
        )
    variant = family.required_variant(target, members, notes)
    hints = [*(url["variant"] for url in indexes.values()), *map(family.hint_in, selectors + of_conda)]
    hint = next((h for h in hints if h and facts.accelerator_of(h) == target.accelerator != "cpu"), None)
    merged = family.merged(members, channel, notes)
    torch = merged.get("torch", PipRequirement("torch"))
    if family.lacks_mps(torch, target):
        notes.append(note("no-mps", torch))

    pip = [line for line in pip if line not in members]
    asked = {line.name for line in members if not line.is_constraint}
    if any(line.name == "torch" and line.url for line in pip):
        routed, pip = [], pip + [line for line in members if line.name != "torch"]
    else:
        routed = (
            [torch, *(merged[name] for name in FAMILY[1:] if name in asked)] if asked or dependents else []
        )
        pip += [replace(line, is_constraint=True) for name, line in merged.items() if name not in asked]
    if not conda_torch:
        for code, specs in (("moved", of_conda), ("moved-for-torch", dependents)):
            notes += [note(code, spec, pip=str(names.as_pip(spec))) for spec in specs]
        pip += [replace(names.as_pip(spec), groups=spec.groups) for spec in dependents]
        conda = [spec for spec in conda if spec not in dependents]
    conda = [replace(s, channel=stand_in(s.channel, request)) for s in conda if s not in of_conda + selectors]
    conda += map(CondaSpec, sorted({"python", "pip"} - {spec.name for spec in conda}))
    return Question(
        request=request,
        options=options,
        conda_torch=conda_torch,
        channel=channel,
        nightly=(options.nightly or target.nightly) if channel == "nightly" else None,
        torch_filter=TorchFilter(SpecifierSet(torch.specifier), pythons, variant, hint, torch.origin),
        family=tuple(routed),
        conda=tuple(conda),
        pip=tuple(pip),
        pip_options=tuple(pip_options),
        channels=channels_for(request, conda, notes),
        wants_cpu="cpu" in hints and not any("+cu" in line.specifier for line in members),
        notes=tuple(notes),
    )


def _check_not_excluded(request: Request) -> None:
    for excluded in request.exclude:
        if excluded.name in ("python", "pip", "torch", "pytorch"):
            why = "envkit's environments cannot do without it."
            raise InputError(
                f"{excluded.origin}: {excluded.name} cannot be excluded", why, "Remove the line."
            )


def _build_selectors(
    conda: list[CondaSpec], target: Target, has_torch: bool, conda_torch: bool
) -> list[CondaSpec]:
    """The lines that only chose a build of conda's torch."""
    selectors = [spec for spec in conda if spec.name in names.known("selects_build")]
    if target.accelerator == "cuda" and not has_torch:
        return [spec for spec in selectors if not spec.name.startswith("cuda")]
    if target.accelerator == "cuda" and conda_torch:
        return [spec for spec in selectors if spec.name != "cuda-version"]
    return selectors


def allowed_pythons(conda: Iterable[CondaSpec]) -> frozenset[int]:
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
            f"{line.origin}: cannot evaluate the marker", str(error), "Fix or remove it."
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


def _meant(line: PipRequirement, notes: list[Note]) -> PipRequirement:
    if line.url or not (real := names.known("placeholders").get(line.name)):
        return line
    notes.append(note("placeholder", line.name, meant=real))
    return replace(line, name=real, specifier=re.sub(r"^==0\.0\b.*", "", line.specifier), hashes=())


def _overridden(spec: CondaSpec, pip: list[PipRequirement], notes: list[Note]) -> bool:
    """pip runs after conda, so its exact pin or URL is what the file's author ended up with."""
    name = names.pypi_name(spec.name)
    for line in pip:
        if name and line.name == name and not line.is_constraint:
            pin = (names.exact_pin(line.specifier) or "").partition("+")[0]
            if line.url or (pin and not names.admits(spec, pin)):
                notes.append(note("gives-way-to-pip", spec, pip=str(line)))
                return True
    return False
