"""Take compiled extensions as wheels built for the locked torch, and choose torch so that they exist.

The extensions that PyPI has no wheel of are first left out, which shows the torch that the other packages
would get. These rules then put them in, with the torch nearest to that one for which they have wheels.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from envkit.backends.indexes import IndexFile
from envkit.backends.uv.failures import WheelConflictError
from envkit.manifest import names
from envkit.manifest.model import CondaSpec
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.prebuilt import wanted
from envkit.resolve.prebuilt.listing import Listing
from envkit.resolve.prebuilt.table import TORCHS_INDEX, prebuilt_table
from envkit.resolve.question import Prebuilt, Question, kind_of_build
from envkit.resolve.rules.examining import is_compiled
from envkit.resolve.rules.offers import YEAR, sacrificed, with_torchs_holders_first
from envkit.resolve.rules.python import allowed_minors, with_python_among
from envkit.resolve.sources.built_for import built_for
from envkit.resolve.torch.candidates import Candidates
from envkit.resolve.torch.preview import sources_of
from envkit.targets import choice, tags
from envkit.targets.choice import Build

_MOST_TORCHES_TRIED = 5


def torch_for_extensions(answer: Answer) -> Iterator[Revision]:
    """Ask for torch where only an extension that is left out for now would require it."""
    if not answer.question.family and wanted.awaited(answer):
        yield Revision(answer.question.with_family(), [note("needed-by-others", "torch")])


def extension_that_pypi_lacks(answer: Answer) -> Iterator[Revision]:
    """Leave out for now an extension that another package requires, and that uv could not find."""
    failure = answer.failure
    name = failure.unknown_name if isinstance(failure, WheelConflictError) else None
    if name and name not in answer.question.for_pip.extensions and wanted.is_to_look_for(name, answer):
        yield _starting_over(answer.question, frozenset({name}))


def extensions_without_wheels(answer: Answer) -> Iterator[Revision]:
    """Put in the extensions that PyPI has no wheel of: prebuilt if possible, or else as source."""
    question = answer.question
    needed = wanted.awaited(answer) | wanted.without_wheels(answer)
    if not needed:
        return
    answer = replace(answer, question=with_torchs_holders_first(answer))
    if not question.family or question.prebuilt.torch:  # torch must be chosen with all of them in view
        yield _starting_over(question, needed)
    elif question.conda_torch:
        yield from _from_conda(answer, min(needed))
    elif answer.torches and answer.torch_build:
        yield from _from_indexes(answer, needed, answer.torches, answer.torch_build)
    else:  # a package gave torch a URL, and nothing is prebuilt for that
        yield _without_wheels(question, question.prebuilt.having_sought(needed), needed)


def extensions_no_longer_needed(answer: Answer) -> Iterator[Revision]:
    """Choose torch again without the extensions that nothing requires any more."""
    question = answer.question
    gone = question.for_pip.extensions & question.prebuilt.with_wheels - answer.versions.keys()
    if gone:
        other = question.without_prebuilt().with_pip_choices(extensions=question.for_pip.extensions - gone)
        yield Revision(other, [note("extension-gone", name) for name in sorted(gone)], once=True)


def wheels_for_torchs_variant(answer: Answer) -> Iterator[Revision]:
    """Replace PyPI's wheel of an extension, which is for PyPI's torch, when torch comes from its own index.

    The same release is taken. Only if that cannot load beside this torch will any other do.
    """
    question, build = answer.question, answer.torch_build
    if not (answer.torches and build and build.source == TORCHS_INDEX):
        return
    listing = Listing(answer, answer.torches.catalogue)
    for package in answer.pip_packages:
        name = package.name
        if not (is_compiled(package) and wanted.is_to_look_for(name, answer)):
            continue
        built = built_for(name, package.version, question.target.platform)
        loads = not built or (built.suits_release(str(build.version)) and built.suits_device(build.variant))
        stays = loads and wanted.is_kept(package, answer.pins)
        if stays or not wanted.is_from_default_index(package, answer):
            continue
        files = listing.wheels(name, build, tags.minor_of(answer.python))
        if loads:
            files = [file for file in files if file.public == names.public_version(package.version)]
        outages = listing.outages([name])
        sought = question.prebuilt.having_sought({name}, outages)
        if files:
            other = question.with_prebuilt(sought.with_files(build, {name: files}))
            yield Revision(
                other, [note("prebuilt-for", name, torch=build.label(question.target))], if_it_solves
            )
        elif outages:
            yield Revision(question.with_prebuilt(sought), outages)


def _starting_over(question: Question, more: frozenset[str]) -> Revision:
    """Return a revision that leaves those extensions out too, and frees torch of the others."""
    other = question.without_prebuilt().with_pip_choices(extensions=question.for_pip.extensions | more)
    return Revision(other.with_family(), [note("extension-found", name) for name in sorted(more)])


def _from_conda(answer: Answer, name: str) -> Iterator[Revision]:
    """Offer conda-forge's build of one extension. It states its torch, so conda holds torch for it."""
    question, conda_name = answer.question, prebuilt_table()[name].conda
    sought = question.prebuilt.having_sought({name})
    if conda_name:
        spec = CondaSpec(conda_name, names.conda_range(answer.allowed(name)))
        taken = replace(
            sought, conda=(*sought.conda, spec), instead_of=sought.instead_of or answer.torch_version
        )
        reason = note("prebuilt-for", spec, torch="from conda-forge")
        yield Revision(
            replace(question, prebuilt=taken, torch_caps=None), [reason], partial(_is_bearable, answer)
        )
    yield _without_wheels(question, sought, frozenset({name}))


def _from_indexes(
    answer: Answer, needed: frozenset[str], torches: Candidates, now: Build
) -> Iterator[Revision]:
    """Offer the builds of torch for which most of the extensions have wheels, nearest to this one first."""
    question, minor = answer.question, tags.minor_of(answer.python)
    listing = Listing(answer, torches.catalogue)

    def files_for(build: Build, python: int = minor) -> dict[str, list[IndexFile]]:
        found = {name: listing.wheels(name, build, python) for name in sorted(needed)}
        return {name: files for name, files in found.items() if files and python in build.pythons}

    listing.prefetch(needed, [now], minor)
    at_present = files_for(now)
    if at_present.keys() == needed:
        yield _with_wheels(answer, listing, needed, now, at_present, frozenset())

    builds = _builds_to_consider(answer, listing, torches, now) if listing.can_ask_for(needed) else [now]
    listing.prefetch(needed, builds, minor)
    offers = sorted(((build, files_for(build)) for build in builds), key=lambda offer: -len(offer[1]))
    most = len(offers[0][1])
    if most < len(needed):
        better = [m for m in allowed_minors(answer) if any(len(files_for(b, m)) > most for b in builds)]
        yield from with_python_among(answer, frozenset(better))
    lacking = needed - at_present.keys()
    for build, files in [*offers[:_MOST_TORCHES_TRIED], (now, at_present)]:
        if files:
            yield _with_wheels(answer, listing, needed, build, files, lacking)
    yield _without_wheels(question, question.prebuilt.having_sought(needed, listing.outages(needed)), needed)


def _builds_to_consider(answer: Answer, listing: Listing, torches: Candidates, now: Build) -> list[Build]:
    """Return the best build of each series and variant: this one, then the earlier ones, then the later."""
    question, ranked = answer.question, torches.ranked
    if question.channel != "stable":
        return [now]
    is_unlisted = TORCHS_INDEX in sources_of(question) and all(
        b.source != TORCHS_INDEX for b in torches.builds
    )
    if is_unlisted:
        ranked = choice.rank(
            [*ranked, *listing.builds_of_torchs_index()], question.target, question.torch_filter
        )
    # A later torch was ruled out by some package, unless an earlier lock is all that keeps this one.
    in_reach = [build for build in ranked if build.version <= now.version or now == torches.kept]
    best: dict[object, Build] = {}
    for build in sorted([now, *in_reach], key=lambda build: build.version > now.version):
        best.setdefault(kind_of_build(build)[:2], build)
    return list(best.values())


def _with_wheels(
    answer: Answer,
    listing: Listing,
    needed: frozenset[str],
    build: Build,
    files: Mapping[str, list[IndexFile]],
    lacking: frozenset[str],
) -> Revision:
    """Return a revision with those wheels and their torch. `lacking` have none for the answer's own torch."""
    question = answer.question
    chosen = question.prebuilt.having_sought(needed, listing.outages(needed)).with_files(build, files)
    if build != answer.torch_build:
        holders = tuple(sorted(lacking & files.keys() or files.keys()))
        chosen = replace(chosen, instead_of=answer.torch_version, holders=holders)
    other = question.with_prebuilt(_noting_those_without(chosen, needed - files.keys()))
    reason = note("prebuilt-for", ", ".join(files), torch=f"{build.version} for {build.variant}")
    return Revision(other, [reason], partial(_is_bearable, answer))


def _without_wheels(question: Question, sought: Prebuilt, missing: frozenset[str]) -> Revision:
    """Return the last resort, which leaves those extensions to PyPI."""
    other = replace(question, prebuilt=_noting_those_without(sought, missing))
    return Revision(other, [note("no-prebuilt", name) for name in sorted(missing)])


def _noting_those_without(prebuilt: Prebuilt, missing: frozenset[str]) -> Prebuilt:
    """Add a note for each extension that has no wheel, and keep out PyPI's placeholders of them."""
    explained = {each.subject for each in prebuilt.notes}
    notes = [note("no-prebuilt", name) for name in sorted(missing - explained)]
    barred = {name: () for name in sorted(missing) if prebuilt_table()[name].has_placeholder}
    return replace(prebuilt, notes=(*prebuilt.notes, *notes), files={**prebuilt.files, **barred})


def _is_bearable(before: Answer, after: Answer) -> bool:
    """Return whether it solves, and none of the user's packages lost over a year, or its wheel."""
    return not after.failure and not sacrificed(before, after, YEAR) - after.question.prebuilt.sought
