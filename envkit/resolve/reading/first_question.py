"""Turn a Request into the first Question."""

import re
from collections.abc import Iterable
from dataclasses import replace

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion

from envkit import advice
from envkit.errors import InputError
from envkit.lock.model import Options
from envkit.manifest import names
from envkit.manifest.cooldown import Cooldown, duration_in, length_of
from envkit.manifest.model import PACKAGE_INDEX, CondaSpec, PackageIndex, PipRequirement
from envkit.manifest.request import Request
from envkit.manifest.source import filename_of
from envkit.notes import Note, note
from envkit.resolve.question import Question
from envkit.resolve.reading import family, pyg
from envkit.resolve.reading.channels import channel_for, channels_for
from envkit.targets import facts
from envkit.targets.choice import PYTHON_MINORS, TorchFilter
from envkit.targets.facts import FAMILY
from envkit.targets.tags import marker_environment
from envkit.targets.target import TORCH_URL, Target


def first_question(request: Request, options: Options, conda_torch: bool) -> Question:
    """Return what to ask the solvers first, with a note for each way that it differs from the manifest."""
    target, notes = request.target, list[Note]()
    pythons = allowed_pythons(request.conda)
    conda, pip = _lines_that_apply(request, pythons, notes)
    last_day, cooldown = _limits(request, options.exclude_newer, conda, pip)
    options = replace(options, exclude_newer=last_day)

    # The lines about torch leave both lists: the target decides where it comes from.
    of_conda = [spec for spec in conda if names.pypi_name(spec.name) in FAMILY]
    members = [*map(names.as_pip, of_conda), *(line for line in pip if line.name in FAMILY and not line.url)]
    dependents = [spec for spec in conda if names.needs_torch(spec.name)]
    selectors = _build_selectors(conda, target, bool(members or dependents), conda_torch)
    notes += [note("selector-left-out", spec) for spec in selectors]
    indexes = {option: url for option in request.pip_options if (url := TORCH_URL.fullmatch(option.value))}
    for option in indexes:
        written = option.value if advice.is_toml() else f"--{option.name} {option.value}"
        notes.append(note("torch-index-option", written))
    other_options = [option for option in request.pip_options if option not in indexes]
    pip, pip_options = pyg.for_accelerator(pip, other_options, target, notes)

    # Those lines, and the indexes that the manifest names, say which build of torch is meant.
    channel = family.channel_of(target, options, members, [url["channel"] for url in indexes.values()], notes)
    if conda_torch and channel != "stable":
        raise InputError(
            f"conda-forge has no {channel} builds of torch",
            hint=f"Remove {advice.short_key('source')} from the target.",
        )
    variant = family.required_variant(target, members, notes)
    hints = [*(url["variant"] for url in indexes.values()), *map(family.hint_in, selectors + of_conda)]
    hint = next((hint for hint in hints if hint and family.is_for_gpu_of(target, hint)), None)
    merged = family.merged(members, channel, notes)
    torch = merged.get("torch", PipRequirement("torch"))
    if family.lacks_mps(torch, target):
        notes.append(note("no-mps", torch))

    # The family is routed to the target's source, unless the manifest gives torch's own URL.
    pip = [line for line in pip if line not in members]
    asked = {line.name for line in members if not line.is_constraint}
    routed = []
    if any(line.name == "torch" and line.url for line in pip):
        pip += [line for line in members if line.name != "torch"]
    else:
        if asked or dependents:
            routed = [torch, *(merged[name] for name in FAMILY[1:] if name in asked)]
        pip += [replace(line, is_constraint=True) for name, line in merged.items() if name not in asked]

    # Beside a wheel of torch, conda's packages that need torch must be wheels too.
    if not conda_torch:
        for code, specs in (("moved", of_conda), ("moved-for-torch", dependents)):
            notes += [note(code, spec, pip=str(names.as_pip(spec))) for spec in specs]
        pip += map(names.as_pip, dependents)
        conda = [spec for spec in conda if spec not in dependents]
    conda = [spec for spec in conda if spec not in of_conda + selectors]
    conda = [replace(spec, channel=channel_for(spec, request)) for spec in conda]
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
        pip_options=(
            *pip_options,
            *(PackageIndex(PACKAGE_INDEX, package=name) for name in request.from_pypi),
        ),
        channels=channels_for(request, conda, notes),
        cooldown=cooldown,
        wants_cpu="cpu" in hints and not any("+cu" in line.specifier for line in members),
        notes=tuple(notes),
    )


def _limits(
    request: Request, given: str | None, conda: list[CondaSpec], pip: list[PipRequirement]
) -> tuple[str | None, Cooldown]:
    """Return the last day and the cooldown: for each, the stricter of the manifest's and the given one."""
    given_duration = duration_in(given or "")
    last_day = min(filter(None, [request.exclude_newer, None if given_duration else given]), default=None)
    durations = list(filter(None, [request.cooldown, given_duration]))
    if not durations:
        return last_day, Cooldown()
    pinned = [line.name for line in (*pip, *request.overrides) if names.exact_pin(line.specifier)]
    pinned += [spec.name for spec in conda if names.exact_pin(str(names.specifier_of(spec) or ""))]
    exempt = {
        spelling
        for name in (*request.cooldown_exempt, *pinned)
        for spelling in (*names.conda_names(name), *names.pypi_names(name))
    }
    cooldown = Cooldown(max(map(length_of, durations)), frozenset(exempt))
    is_needless = last_day and last_day < cooldown.cutoff.date().isoformat()
    return last_day, Cooldown() if is_needless else cooldown


def _lines_that_apply(
    request: Request, pythons: frozenset[int], notes: list[Note]
) -> tuple[list[CondaSpec], list[PipRequirement]]:
    """Return the conda and pip lines, less those that a marker, a pip line or `exclude` takes out."""
    lines = [*request.pip, *(replace(line, is_constraint=True) for line in request.constraints)]
    lines += [replace(line, is_constraint=True) for line in request.overrides if line.name in FAMILY]
    lines = [line for line in lines if _applies(line, request.target, pythons)]
    pip = [_without_placeholder(_from_torch_url(line), notes) for line in lines]
    conda = [spec for spec in request.conda if not _overridden(spec, pip, notes)]

    _check_not_excluded(request)
    excluded = {package.name for package in request.exclude}
    excluded_pip = [line for line in pip if line.name in excluded and not line.is_constraint]
    excluded_conda = [
        spec for spec in conda if {canonicalize_name(spec.name), names.pypi_name(spec.name)} & excluded
    ]
    notes += [note("excluded-line", line) for line in (*excluded_pip, *excluded_conda)]
    return (
        [spec for spec in conda if spec not in excluded_conda],
        [line for line in pip if line not in excluded_pip],
    )


def _check_not_excluded(request: Request) -> None:
    """Raise InputError if the manifest excludes a package that every environment needs."""
    for excluded in request.exclude:
        if excluded.name in ("python", "pip", "torch", "pytorch"):
            why = "envkit's environments cannot do without it."
            raise InputError(
                f"{excluded.origin}: {excluded.name} cannot be excluded", why, "Remove the line."
            )


def _build_selectors(
    conda: list[CondaSpec], target: Target, has_torch: bool, conda_torch: bool
) -> list[CondaSpec]:
    """Return the conda lines, such as `cudatoolkit`, whose only job was to choose a build of torch."""
    selectors = [spec for spec in conda if spec.name in names.known("selects_build")]
    if target.accelerator == "cuda" and not has_torch:
        return [spec for spec in selectors if not spec.name.startswith("cuda")]
    if target.accelerator == "cuda" and conda_torch:
        return [spec for spec in selectors if spec.name != "cuda-version"]
    return selectors


def allowed_pythons(conda: Iterable[CondaSpec]) -> frozenset[int]:
    """Return the minor versions of Python 3 that the conda lines allow and torch has been built for."""
    specs = [spec for spec in conda if spec.name == "python"]
    return frozenset(
        minor
        for minor in PYTHON_MINORS
        if any(all(names.admits(spec, f"3.{minor}.{patch}") for spec in specs) for patch in range(30))
    )


def settled_pythons(pythons: Iterable[int]) -> frozenset[int]:
    """Return the Pythons that are old enough for most projects to have wheels, or else the oldest."""
    settled = facts.numbers(facts.data("torch")["settled_python"])[1]
    allowed = sorted(pythons)
    return frozenset([minor for minor in allowed if minor <= settled] or allowed[:1])


def _applies(line: PipRequirement, target: Target, pythons: frozenset[int]) -> bool:
    """Return whether the line's marker holds for the target.

    A marker about Python is left for uv, which knows the version. Only the torch family's cannot wait for
    that.
    """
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
    """Name a wheel's URL after its file. One on the PyTorch index becomes a pin, which suits any platform."""
    try:
        name, version, _, _ = parse_wheel_filename(filename_of(line.url))
    except (InvalidWheelFilename, InvalidVersion):
        return line
    if name in FAMILY and re.match(r"https://[\w-]+\.pytorch\.org/", line.url):
        return replace(line, name=name, specifier=f"=={version}", url="")
    return replace(line, name=name)


def _without_placeholder(line: PipRequirement, notes: list[Note]) -> PipRequirement:
    """Replace a name that is only a placeholder on PyPI, such as sklearn, by the real package."""
    real = names.known("placeholders").get(line.name)
    if line.url or not real:
        return line
    notes.append(note("placeholder", line.name, meant=real))
    return replace(line, name=real, specifier=re.sub(r"^==0\.0\b.*", "", line.specifier), hashes=())


def _overridden(spec: CondaSpec, pip: list[PipRequirement], notes: list[Note]) -> bool:
    """Return whether a pip line replaces this conda line, and note it if so.

    conda runs pip last, so pip's exact pin or URL is what the file's author ended up with.
    """
    name = names.pypi_name(spec.name)
    for line in pip:
        if name and line.name == name and not line.is_constraint:
            pin = (names.exact_pin(line.specifier) or "").partition("+")[0]
            if line.url or (pin and not names.admits(spec, pin)):
                notes.append(note("gives-way-to-pip", spec, pip=str(line)))
                return True
    return False
