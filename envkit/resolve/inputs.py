"""Put a Question into each solver's terms."""

import os
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from envkit.backends.indexes import Indexes
from envkit.backends.uv.problem import Metadata, Problem
from envkit.backends.uv.process import NO_TORCH, OLD_SETUPTOOLS
from envkit.errors import UnavailableSourceError
from envkit.files import relative_path
from envkit.manifest import names
from envkit.manifest.local_projects import stated_version
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.pip_lines import is_conda_leftover
from envkit.manifest.request import Request
from envkit.manifest.source import LocalSource
from envkit.net.mirrors import is_prebuilt_url
from envkit.resolve.answer import Answer
from envkit.resolve.prebuilt.table import prebuilt_table
from envkit.resolve.prebuilt.wanted import awaited
from envkit.resolve.question import Question
from envkit.resolve.rules.python import python_choices
from envkit.resolve.torch.route import Route
from envkit.targets.facts import FAMILY

_WITH_MPS = "torch>=1.12"
"""The releases that can use the GPU of Apple silicon."""


def conda_specs(question: Question) -> list[CondaSpec]:
    """Return the packages to ask conda for, with the torch family if it comes from conda-forge."""
    companions = [CondaSpec(cap.name) for cap in question.caps if cap.is_requirement and cap.conda_only]
    specs = [*question.conda, *question.for_conda.bounds, *question.prebuilt.conda, *companions]
    if not question.conda_torch:
        return specs
    cuda = (question.torch_filter.variant or "").removeprefix("cu")
    build = f"cuda{cuda}*" if question.target.accelerator == "cuda" else "cpu*"
    family = [
        CondaSpec(
            "pytorch" if line.name == "torch" else line.name,
            names.conda_range(SpecifierSet(line.specifier)),
            build if line.name == "torch" else "",
            origin=line.origin,
        )
        for line in question.family
    ]
    return [*specs, *family]


def conda_constraints(answer: Answer) -> list[str]:
    """Return the bounds for conda's solver, which apply only to packages that something else requires."""
    question, request = answer.question, answer.question.request
    bounds = [(cap.name, cap.specifier) for cap in answer.caps]
    bounds += [(line.name, line.specifier) for line in (*request.constraints, *request.overrides)]
    found = []
    for name, specifier in bounds:
        if specifier:
            mapped = [conda_name for conda_name, on_pypi in request.pypi_names.items() if name in on_pypi]
            allowed = names.conda_range(SpecifierSet(specifier))
            found += [f"{conda_name} {allowed}" for conda_name in (*names.conda_names(name), *mapped)]
    choices = python_choices(answer)
    minors = choices[min(question.for_conda.python_choice, len(choices) - 1)]
    if minors:
        found.append("python " + "|".join(f"3.{minor}.*" for minor in sorted(minors)))
    return [*found, *question.for_conda.blas]


def wheel_problem(answer: Answer) -> Problem:
    """Return what to ask uv, given conda's solution and the route to torch."""
    question, request, pins = answer.question, answer.question.request, answer.pins
    sources, route = question.sources, answer.route or Route()
    lines = [replace(line, name=sources.names.get(line.url, line.name)) for line in question.pip]
    for line in lines:
        _check_present(line, answer.indexes)
    lines = [*(question.family if answer.torches else ()), *map(pins.at_locked_commit, lines)]
    lines += [*map(PipRequirement, question.undeclared), *question.for_pip.probe]
    build_constraints = [] if sources.may_fetch_torch else [NO_TORCH]
    if sources.old_setuptools:
        build_constraints.append(OLD_SETUPTOOLS)
    by_url = {line.name for line in lines if line.url}
    left_out = {*question.for_pip.stand_ins, *awaited(answer)}
    return Problem(
        target=question.target,
        python=answer.python,
        indexes=answer.indexes,
        lines=[line for line in lines if line.name not in left_out],
        constraints=[*route.constraints, *_wheel_constraints(answer, lines)],
        from_conda=answer.conda_versions,
        read_anyway=question.for_pip.read_anyway,
        preferred=_preferred(answer),
        first=[
            name
            for name in dict.fromkeys([*pins.updated_wheels(), *question.for_pip.first])
            if name not in left_out
        ],
        routed=route.offered,
        prereleases=None if question.channel == "stable" else [*route.offered],
        exclude_newer=question.options.exclude_newer,
        cooldown=question.cooldown,
        wheels_only=sorted({*names.known("wheels_only"), *question.for_pip.wheels_only} - by_url),
        metadata=[*_own_package(request), *_missing_requirements(route), *sources.metadata],
        build_constraints=build_constraints,
        overrides=[str(line) for line in request.overrides if line.name not in by_url],
        excluded=sorted({*(package.name for package in request.exclude), *left_out}),
    )


def _preferred(answer: Answer) -> dict[str, str]:
    """Return the versions that uv should keep where they fit: the earlier locks', and above all conda's."""
    versions = answer.pins.wheel_versions()
    kept = answer.torches.kept if answer.torches else None
    local = kept.label(answer.question.target).partition("+")[2] if kept else ""
    for name in FAMILY:
        if name in answer.question.for_pip.following_torch or (name in answer.pins.of_siblings and not kept):
            versions.pop(name, None)
        elif name in answer.pins.of_siblings and local:
            versions[name] += f"+{local}"
    # PyPI has an extension's release without the local tag of its prebuilt wheel.
    for name in versions.keys() & prebuilt_table().keys() - answer.question.prebuilt.with_wheels:
        if not any(p.name == name and not is_prebuilt_url(p.url) for p in answer.pins.kept("pip")):
            versions[name] = versions[name].partition("+")[0]
    return versions | answer.conda_versions


def _wheel_constraints(answer: Answer, lines: list[PipRequirement]) -> list[str]:
    """Return the bounds for uv: the caps, and the versions of conda's packages that must not move."""
    question, of_conda = answer.question, answer.conda_versions
    # The rest of conda's are only preferred: pinning them all would let one drag a wheel back by years.
    versioned = {
        name for spec in question.conda if spec.version for name in question.pypi_names(spec.name)[:1]
    }
    firm = (versioned | question.for_pip.pinned_to_conda | set(FAMILY)) & of_conda.keys()
    found = [str(cap) for cap in answer.caps if cap.specifier and not cap.conda_only]
    found += [f"{name}=={of_conda[name]}" for name in sorted(firm)]
    # uv lets an override replace the user's own range too.
    found += [
        str(replace(line, extras=()))
        for line in lines
        if line.specifier and question.is_overridden(line.name)
    ]
    if question.options.relax and question.target.accelerator == "mps":
        found.append(_WITH_MPS)
    return found


def _own_package(request: Request) -> list[Metadata]:
    """Return a stand-in for the metadata of the manifest's own project, whose requirements are its lines.

    A version that only a build computes is taken to be a late one, which meets the lower bounds of others.
    """
    if not any(line.url and line.name and line.name == request.own_package for line in request.pip):
        return []
    return [Metadata(request.own_package, stated_version(request.root) or "9999")]


def _missing_requirements(route: Route) -> list[Metadata]:
    """Return the requirements that some releases are known to omit, under each local tag on the route."""
    local_tags = {"", *(f"+{build.variant}" for build in route.builds if build.source == "pytorch")}
    return [
        Metadata(known["name"], known["version"] + local, tuple(known["requires"]))
        for known in names.known("missing_requirements")
        for local in sorted(local_tags)
    ]


def _check_present(line: PipRequirement, indexes: Indexes) -> None:
    """Raise UnavailableSourceError if a local line names neither an archive nor a project."""
    if not isinstance(line.source, LocalSource):
        return
    path = indexes.path(line.url)
    if any(map(os.path.isfile, (path, path / "pyproject.toml", path / "setup.py"))):
        return
    hint = "Run envkit in a full checkout of the project, with its submodules, or remove the line."
    if is_conda_leftover(line):
        hint = "`pip freeze` wrote this for a conda package: --relax takes it from the index."
    elif above := _found_from_above(line.source, indexes):
        written = f"-e {above}" if line.editable else above
        hint = (
            f"Paths start at the manifest's folder. If this one means the repository's root, write {written}"
        )
    raise UnavailableSourceError(
        f"there is nothing to install at {line.source.path}",
        f"{path} is no archive, and holds no pyproject.toml or setup.py.",
        hint,
        origin=line.origin,
    )


def _found_from_above(source: LocalSource, indexes: Indexes) -> str | None:
    """Return the right path for a line that was written to be used from a folder above the manifest's."""
    for folder in indexes.root.parents:
        path = source.under(folder)
        if (path / "pyproject.toml").is_file() or (path / "setup.py").is_file():
            return relative_path(path, indexes.root)
        if (folder / ".git").exists():
            break
    return None
