"""Meet packages' unstated needs of torch: a release, a device, or a bound under an extra."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit import advice
from envkit.errors import NoSolutionError
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.question import Cap
from envkit.resolve.rules.examining import examine, is_compiled, is_third_party_wheel
from envkit.resolve.rules.offers import with_cap, with_warning
from envkit.resolve.sources.built_for import BuiltFor, built_for, extension_table, rows_of
from envkit.targets import facts, tags
from envkit.targets.facts import FAMILY

_FIRST_WITH_CONDAS_ABI = Version("2.7")
"""Before it, Linux wheels of torch and of its extensions used another C++ ABI than conda-forge does."""
_RELEASED_AHEAD = timedelta(days=7)
"""Extensions are sometimes built for a release candidate."""
_FOR_DEVELOPERS = re.compile(r"test|dev|doc|lint|typing|mypy|quality|bench|example|^ci$")


def extensions_go_with_their_torch(answer: Answer) -> Iterator[Revision]:
    """Find another build, release or torch for an extension that would not load, or refuse."""
    question, torch, variant = answer.question, answer.torch_version, answer.torch_variant
    if not (torch and variant):
        return
    for package in answer.pip_packages:
        if package.needs_building or package.name in FAMILY or question.is_overridden(package.name):
            continue
        built = _built_for(package, answer, variant)
        if not built:
            continue
        is_beside_conda = question.conda_torch and question.target.system == "linux" and is_compiled(package)
        has_other_abi = is_beside_conda and Version(torch) < _FIRST_WITH_CONDAS_ABI
        if has_other_abi or not (built.suits_release(torch) and built.suits_device(variant)):
            yield from _other_builds(package, answer, torch, variant)
            if not built.suits_release(torch):
                yield with_cap(answer, Cap("torch", built.torch, "extension-needs-torch", package.label))
            raise _misfit(package, built, answer, torch, variant)


def condas_torchvision_goes_with_its_torch(answer: Answer) -> Iterator[Revision]:
    """Pair conda's early torchvisions, which accept any torch, with the one they were built for."""
    question, torch, package = answer.question, answer.torch_version, answer.of_conda.get("torchvision")
    if not (torch and package) or question.is_overridden(package.name):
        return
    built = built_for(package.name, package.version, question.target.platform)
    if built and not built.suits_release(torch):
        others = f"!={facts.series(package.version)}.*"
        yield with_cap(answer, Cap(package.name, others, "extension-for-torch", f"torch {torch}"))
        yield with_cap(answer, Cap("torch", built.torch, "extension-needs-torch", package.label))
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
    """Offer the extension from where torch came, and then its other releases that suit this torch."""
    question, name, build = answer.question, package.name, answer.torch_build
    conda_name = extension_table().get(name, {}).get("conda") or names.conda_names(name)[-1]
    if question.conda_torch and conda_name not in {spec.name for spec in question.conda}:
        allowed = SpecifierSet(",".join(line.specifier for line in question.pip if line.name == name))
        other = replace(question, conda=(*question.conda, CondaSpec(conda_name, names.conda_range(allowed))))
        yield Revision(other, [note("extension-from-conda", name)], if_it_solves, is_noted=True)
    is_listed = (
        build
        and build.source == "pytorch"
        and name in extension_table()
        and name not in question.for_pip.routed
    )
    if is_listed and answer.torches and answer.torches.catalogue.files(variant, name):
        other = question.with_pip_choices(routed=question.for_pip.routed | {name})
        yield Revision(other, [note("extension-from-index", name)], if_it_solves, is_noted=True)
    for row in rows_of(name, question.target.platform):
        is_other = Version(package.version).base_version not in SpecifierSet(row.versions)
        if (
            is_other
            and row.torch
            and row.suits_release(torch)
            and (name in question.for_pip.routed or row.suits_device(variant))
        ):
            yield with_cap(answer, Cap(name, row.versions, "extension-for-torch", f"torch {torch}"))


def _misfit(package: Package, built: BuiltFor, answer: Answer, torch: str, variant: str) -> NoSolutionError:
    """Return the error for an extension that no revision could make load."""
    override = advice.setting("overrides", [package.name])
    way_out = f"To take it regardless, add under {advice.section()}\n  {override}"
    if not built.suits_device(variant):
        cuda = "CUDA" if built.cuda == "any" else f"CUDA {built.cuda}"
        why = f"Its wheel needs {cuda}, and this torch is a {variant} build. No other build of it fits."
        hint = (
            "Limit its line with `# [cuda]`."
            if package.name in answer.named
            else f"Put it under {advice.short_key('exclude')}."
        )
    elif not built.suits_release(torch):
        why = f"It was built for torch{built.torch}, which does not fit this target and manifest."
        hint = "Loosen the pin of either."
    else:
        why = "Its wheel has another C++ ABI than conda-forge's torch, and no conda build of it fits."
        hint = (
            f"Take torch as a wheel: remove {advice.short_key('source')} from the target, or set it to pypi."
        )
    what = f"{package.label} would not load beside torch {torch}"
    return NoSolutionError(what, why, f"{hint} {way_out}\n", packages=[package.name, "torch"])


def extensions_predate_their_torch(answer: Answer) -> Iterator[Revision]:
    """Hold torch at the release that was current when a wheel that calls its C++ functions came out."""
    torch = answer.torch_version
    if not torch:
        return
    for package in extensions_judged_by_age(answer):
        current = torch_of_its_day(package, answer)

        if (
            current
            and current.release[:2] < Version(torch).release[:2]
            and examine(package, answer).links_torch
        ):
            bound = f"<{current.major}.{current.minor + 1}"
            cap = Cap("torch", bound, "extension-predates-torch", package.label)
            yield with_cap(answer, cap)
            yield with_warning(answer, cap.unmet)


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
    """Keep to the range of torch that a package states only under an extra, by moving either of the two.

    Such a package uses torch whenever it finds one, whether or not the extra was asked for.
    """
    question, torch, wheels = answer.question, answer.torch_version, answer.wheels
    if not (torch and wheels) or question.channel != "stable" or question.is_overridden("torch"):
        return
    for package in answer.pip_packages:
        bounds = _bounds_that_count(wheels.torch_under_extras(package.name), package, answer)
        if not bounds or any(bound.contains(torch, prereleases=True) for bound in bounds.values()):
            continue
        extra, bound = next(iter(bounds.items()))
        cap = Cap("torch", str(bound), "bound-under-extra", package.label)
        with_extra = PipRequirement(package.name, extras=(extra,))
        same_torch = PipRequirement("torch", f"=={torch}", is_constraint=True)
        probing = question.with_pip_choices(probe=(with_extra, same_torch))
        other_release = Revision(probing, [note("probing", with_extra)], if_it_solves, once=True)
        # A torch below the bound is held there by something, and one above it is merely the newest.
        if _is_below(torch, bound):
            yield from (other_release, with_cap(answer, cap))
        else:
            yield from (with_cap(answer, cap), other_release)
        yield with_warning(answer, cap.unmet)


def _is_below(version: str, bound: SpecifierSet) -> bool:
    floors = [clause.version for clause in bound if clause.operator in (">", ">=", "==", "~=")]
    return any(Version(floor.removesuffix(".*")) > Version(version) for floor in floors)


def release_found_by_a_probe(answer: Answer) -> Iterator[Revision]:
    """Turn a probe's result into a cap, which keeps the release and not the extra's other requirements."""
    question = answer.question
    if question.for_pip.probe:
        name = question.for_pip.probe[0].name
        cap = Cap(
            name, f"<={answer.versions[name]}", "later-need-other-torch", f"torch {answer.torch_version}"
        )
        yield Revision(question.with_pip_choices(probe=()).capped(cap), [cap.note])


def _bounds_that_count(
    stated: dict[str, Requirement], package: Package, answer: Answer
) -> dict[str, SpecifierSet]:
    """Return the bounds on torch, by extra, of which the package needs one to be met.

    An extra called torch decides alone. Without one, the extras for users count, and only for a package that
    the manifest names.
    """
    if not stated:
        return {}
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
