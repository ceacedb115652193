"""Other packages' needs of torch that no solver is told: a release, a device, or a bound under an extra."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.question import Cap
from envkit.resolve.rules.examining import examine, is_compiled, is_third_party_wheel
from envkit.resolve.rules.hidden_needs import capping
from envkit.resolve.sources.built_for import BuiltFor, built_for, extension_table, rows_of
from envkit.targets import facts, tags
from envkit.targets.facts import FAMILY

_FIRST_WITH_CONDAS_ABI = Version("2.7")
"""Before it, Linux wheels of torch and of its extensions used another C++ ABI than conda-forge does."""
_RELEASED_AHEAD = timedelta(days=7)
"""Extensions are sometimes built for a release candidate."""
_FOR_DEVELOPERS = re.compile(r"test|dev|doc|lint|typing|mypy|quality|bench|example|^ci$")


def extensions_go_with_their_torch(answer: Answer) -> Iterator[Revision]:
    question, torch, variant = answer.question, answer.torch_version, answer.torch_variant
    if not (torch and variant):
        return
    for package in answer.pip_packages:
        if package.needs_building or package.name in FAMILY or question.is_overridden(package.name):
            continue
        if not (built := _built_for(package, answer, variant)):
            continue
        is_old_abi = question.conda_torch and question.target.system == "linux" and is_compiled(package)
        is_old_abi = is_old_abi and Version(torch) < _FIRST_WITH_CONDAS_ABI
        if is_old_abi or not (built.suits_release(torch) and built.suits_device(variant)):
            yield from _other_builds(package, answer, torch, variant)
            if not built.suits_release(torch):
                yield capping(answer, Cap("torch", built.torch, "extension-needs-torch", package.label))
            raise _misfit(package, built, answer, torch, variant)


def condas_torchvision_goes_with_its_torch(answer: Answer) -> Iterator[Revision]:
    question, torch, package = answer.question, answer.torch_version, answer.of_conda.get("torchvision")
    if not (torch and package) or question.is_overridden(package.name):
        return
    built = built_for(package.name, package.version, question.target.platform)
    if built and not built.suits_release(torch):
        others = f"!={facts.series(package.version)}.*"
        yield capping(answer, Cap(package.name, others, "extension-for-torch", f"torch {torch}"))
        yield capping(answer, Cap("torch", built.torch, "extension-needs-torch", package.label))
        raise _misfit(package, built, answer, torch, "cpu")


def _built_for(package: Package, answer: Answer, variant: str) -> BuiltFor | None:
    """Return what the extension was built for: by its version, by the table, or else by what it links."""
    built = built_for(package.name, package.version, answer.question.target.platform)
    if built or not may_link_torch(package, answer):
        return built
    if facts.accelerator_of(variant) != "cuda" and examine(package, answer).links_only_cuda:
        return BuiltFor(cuda="any")
    return None


def may_link_torch(package: Package, answer: Answer) -> bool:
    """Return whether the package may be an extension of torch that the table does not know."""
    is_for_torch = "torch" in dict(package.depends) or "torch" in package.name
    is_known = package.name in extension_table() or "triton" in package.name
    return is_for_torch and not is_known and is_compiled(package) and is_third_party_wheel(package, answer)


def _other_builds(package: Package, answer: Answer, torch: str, variant: str) -> Iterator[Revision]:
    """From where torch came, or else another release."""
    question, name, build = answer.question, package.name, answer.torch_build
    conda_name = extension_table().get(name, {}).get("conda") or names.conda_names(name)[-1]
    if question.conda_torch and conda_name not in {spec.name for spec in question.conda}:
        allowed = SpecifierSet(",".join(line.specifier for line in question.pip if line.name == name))
        other = replace(question, conda=(*question.conda, CondaSpec(conda_name, names.conda_range(allowed))))
        yield Revision(other, [note("extension-from-conda", name)], if_it_solves, departs=True)
    is_listed = (
        build and build.source == "pytorch" and name in extension_table() and name not in question.routed
    )
    if is_listed and answer.torches and answer.torches.catalogue.files(variant, name):
        other = replace(question, routed=question.routed | {name})
        yield Revision(other, [note("extension-from-index", name)], if_it_solves, departs=True)
    for row in rows_of(name, question.target.platform):
        is_other = Version(package.version).base_version not in SpecifierSet(row.versions)
        if (
            is_other
            and row.torch
            and row.suits_release(torch)
            and (name in question.routed or row.suits_device(variant))
        ):
            yield capping(answer, Cap(name, row.versions, "extension-for-torch", f"torch {torch}"))


def _misfit(package: Package, built: BuiltFor, answer: Answer, torch: str, variant: str) -> NoSolutionError:
    way_out = f"To take it regardless, add under `envkit:`\n  overrides: [{package.name}]"
    if not built.suits_device(variant):
        cuda = "CUDA" if built.cuda == "any" else f"CUDA {built.cuda}"
        why = f"Its wheel needs {cuda}, and this torch is a {variant} build. No other build of it fits."
        hint = (
            "Limit its line with `# [cuda]`." if package.name in answer.named else "Put it under `exclude:`."
        )
    elif not built.suits_release(torch):
        why = f"It was built for torch{built.torch}, which cannot be had here."
        hint = "Loosen the pin of either."
    else:
        why = "Its wheel has another C++ ABI than conda-forge's torch, and no conda build of it fits."
        hint = "Take torch as a wheel: remove `source:` from the target, or set it to pypi."
    what = f"{package.label} would not load beside torch {torch}"
    return NoSolutionError(what, why, f"{hint} {way_out}\n", packages=[package.name, "torch"])


def extensions_predate_their_torch(answer: Answer) -> Iterator[Revision]:
    """Hold torch at the release that was current when a wheel that calls its C++ functions came out."""
    question, torch = answer.question, answer.torch_version
    if not torch:
        return
    for package in extensions_judged_by_age(answer):
        current = torch_of_its_day(package, answer)
        if ("age", package.name) in question.examined:
            continue
        if (
            current
            and current.release[:2] < Version(torch).release[:2]
            and examine(package, answer).links_torch
        ):
            bound = f"<{current.major}.{current.minor + 1}"
            cap = Cap("torch", bound, "extension-predates-torch", package.label)
            yield capping(answer, cap)
            yield Revision(question.having_examined("age", package.name), [cap.unmet], departs=True)


def extensions_judged_by_age(answer: Answer) -> list[Package]:
    """Return the possible extensions of a stable torch whose version does not say which torch they need."""
    question = answer.question
    if not answer.torch_version or question.channel != "stable":
        return []
    return [
        package
        for package in answer.pip_packages
        if may_link_torch(package, answer) and "+" not in package.version
        if not question.is_overridden(package.name, "torch")
    ]


def torch_of_its_day(package: Package, answer: Answer) -> Version | None:
    """Return the newest torch when the package was uploaded, or None if the index gives no dates."""
    day = answer.uploaded.get(package.name)
    if not day:
        return None
    earlier = [
        release.version
        for release in answer.indexes.on_default("torch")
        if release.link.uploaded and release.link.uploaded[:10] <= f"{day + _RELEASED_AHEAD}"
    ]
    return max(earlier, default=None)


def bounds_under_extras(answer: Answer) -> Iterator[Revision]:
    """A package that uses torch when it finds one holds to the range that its extra states."""
    question, torch = answer.question, answer.torch_version
    if not torch or question.channel != "stable" or question.is_overridden("torch"):
        return
    unexamined = [p for p in answer.pip_packages if ("extra", p.name) not in question.examined]

    for package in unexamined:
        bounds = _bounds_that_count(
            answer.wheels.torch_under_extras(package.name) if answer.wheels else {}, package, answer
        )
        if not bounds or any(bound.contains(torch, prereleases=True) for bound in bounds.values()):
            continue
        extra, bound = next(iter(bounds.items()))
        cap = Cap("torch", str(bound), "bound-under-extra", package.label)
        examined = question.having_examined("extra", package.name)
        probe = (
            PipRequirement(package.name, extras=(extra,)),
            PipRequirement("torch", f"=={torch}", is_constraint=True),
        )
        other_release = Revision(replace(examined, probe=probe), [note("probing", probe[0])], if_it_solves)
        # A torch below the bound is held there by something, and one above it is merely the newest.
        is_too_old = any(
            c.operator in (">", ">=", "==", "~=") and Version(c.version.rstrip(".*")) > Version(torch)
            for c in bound
        )
        yield from (
            (other_release, capping(answer, cap)) if is_too_old else (capping(answer, cap), other_release)
        )
        yield Revision(examined, [cap.unmet], departs=True)


def release_found_by_a_probe(answer: Answer) -> Iterator[Revision]:
    """The extra's other requirements are not wanted, so only the release is kept."""
    question = answer.question
    if question.probe:
        name = question.probe[0].name
        cap = Cap(
            name, f"<={answer.versions[name]}", "later-need-other-torch", f"torch {answer.torch_version}"
        )
        yield Revision(replace(question, probe=()).capped(cap), [cap.note])


def _bounds_that_count(
    stated: dict[str, Requirement], package: Package, answer: Answer
) -> dict[str, SpecifierSet]:
    """The extra called torch; without one, a named package's extras for users, of which any may be met."""
    environment = tags.marker_environment(answer.question.target, answer.python)
    bounds = {
        extra: requirement.specifier
        for extra, requirement in stated.items()
        if requirement.marker and requirement.marker.evaluate({**environment, "extra": extra})
    }
    if own := {extra: bound for extra, bound in bounds.items() if extra in ("torch", "pytorch")}:
        return own
    # A package that always requires torch has stated its range there.
    if package.name not in answer.named or "torch" in dict(package.depends):
        return {}
    if len(bounds) > 1:
        bounds.pop("all", None)  # it repeats the others, those for developers too
    return {extra: bound for extra, bound in bounds.items() if not _FOR_DEVELOPERS.search(extra)}
