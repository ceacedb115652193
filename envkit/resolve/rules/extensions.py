"""Meet packages' unstated needs of torch: a release or a device."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit import advice
from envkit.errors import NoSolutionError
from envkit.graph import reached
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import CondaSpec
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.prebuilt.table import prebuilt_table
from envkit.resolve.question import Cap
from envkit.resolve.rules.examining import examine, is_compiled, is_third_party_wheel
from envkit.resolve.rules.offers import sacrificed, with_cap, with_warning
from envkit.resolve.sources.built_for import BuiltFor, built_for, is_in_table, rows_of
from envkit.targets import facts
from envkit.targets.facts import FAMILY

_FIRST_WITH_CONDAS_ABI = Version("2.7")
"""Before it, Linux wheels of torch and of its extensions used another C++ ABI than conda-forge does."""
_RELEASED_AHEAD = timedelta(days=7)
"""Extensions are sometimes built for a release candidate."""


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
    if built or not _may_link_torch(package, answer):
        return built
    if facts.accelerator_of(variant) != "cuda" and examine(package, answer).links_only_cuda:
        return BuiltFor(cuda="any")
    return None


def _may_link_torch(package: Package, answer: Answer) -> bool:
    """Return whether the package may be an extension of torch that the table does not know."""
    is_for_torch = "torch" in dict(package.depends) or "torch" in package.name
    is_known = is_in_table(package.name, package.version) or "triton" in package.name
    return is_for_torch and not is_known and is_compiled(package) and is_third_party_wheel(package, answer)


def _other_builds(package: Package, answer: Answer, torch: str, variant: str) -> Iterator[Revision]:
    """Offer conda's build beside conda's torch, and then its other releases that suit this torch."""
    question, name = answer.question, package.name
    listed = prebuilt_table().get(name)
    conda_name = (listed and listed.conda) or names.conda_names(name)[-1]
    if question.conda_torch and conda_name not in {spec.name for spec in question.conda}:
        spec = CondaSpec(conda_name, names.conda_range(answer.asked_range(name)))
        other = replace(question, conda=(*question.conda, spec))
        yield Revision(other, [note("extension-from-conda", name)], if_it_solves, is_noted=True)
    published = {file.version.base_version for file in answer.releases_of(package)}
    for row in rows_of(name, question.target.platform):
        is_other = Version(package.version).base_version not in SpecifierSet(row.versions)
        # A cap that no release meets would only take back the packages that require the extension.
        is_out = not published or any(version in SpecifierSet(row.versions) for version in published)
        is_known_to_suit = (row.torch or row.cuda) and row.suits_release(torch) and row.suits_device(variant)
        if is_other and is_out and is_known_to_suit:
            yield with_cap(answer, Cap(name, row.versions, "extension-for-torch", f"torch {torch}"))


def _misfit(package: Package, built: BuiltFor, answer: Answer, torch: str, variant: str) -> NoSolutionError:
    """Return the error for an extension that no revision could make load."""
    override = advice.setting("overrides", [package.name])
    way_out = f"To take it regardless, add under {advice.section()}\n  {override}"
    if not built.suits_device(variant):
        cuda = "CUDA" if built.cuda == "any" else f"CUDA {built.cuda}"
        why = f"Its wheel needs {cuda}, and this torch is a {variant} build. No other build of it fits."
        if facts.accelerator_of(variant) == "cuda":
            hint = f"Loosen its pin, or choose a target and a torch for {cuda}."
        elif package.name in answer.named:
            hint = "Limit its line with `# [cuda]`."
        else:
            hint = f"Put it under {advice.short_key('exclude')}."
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
        if not current or current.release[:2] >= Version(torch).release[:2]:
            continue
        if not _is_vouched_for(package, current, answer) and examine(package, answer).links_torch:
            bound = f"<{current.major}.{current.minor + 1}"
            cap = Cap("torch", bound, "extension-predates-torch", package.label)
            yield with_cap(answer, cap, partial(_is_worth_a_guess, package, answer))
            yield with_warning(answer, cap.unmet)


def _is_vouched_for(extension: Package, of_its_day: Version, answer: Answer) -> bool:
    """Return whether a package that needs the extension pins a later torch, and so vouches for the pair."""
    edges = answer.wheel_edges
    return any(
        "==" in needs.get("torch", "")
        and names.rules_out(needs["torch"], str(of_its_day))
        and extension.name in reached([name], edges)
        for name, needs in edges.items()
    )


def _is_worth_a_guess(extension: Package, before: Answer, after: Answer) -> bool:
    """Return whether to keep a cap that rests on a date.

    It may hold the user's packages back only if the user asked for the extension too.
    """
    if after.failure or extension.name not in after.versions:
        return False
    return extension.name in before.direct or not sacrificed(before, after)


def extensions_judged_by_age(answer: Answer) -> list[Package]:
    """Return the possible extensions of a stable torch that do not say which torch they need."""
    question = answer.question
    if not answer.torch_version or question.channel != "stable":
        return []
    return [
        package
        for package in answer.pip_packages
        if _may_link_torch(package, answer) and "+" not in package.version
        if "==" not in dict(package.depends).get("torch", "")
        and not question.is_overridden(package.name, "torch")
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
