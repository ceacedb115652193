"""Say which releases the cooldown kept out of a lock, and which indexes it could not be applied to."""

from collections.abc import Iterator

from packaging.version import Version
from rattler import Version as CondaVersion

from envkit import parallel
from envkit.backends.rattler.solve import Channels
from envkit.lock.model import Lock, Package
from envkit.manifest import names
from envkit.net.mirrors import host_of, is_torch_url
from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.inputs import conda_specs
from envkit.resolve.releases import final_releases, is_final_on_conda
from envkit.targets import tags
from envkit.targets.facts import FAMILY


def cooldown_notes(lock: Lock, answer: Answer, channels: Channels) -> Iterator[Note]:
    """Yield the notes on the packages that the user named or exempted. A kept pin is not looked up again."""
    question, pins = answer.question, answer.pins
    if not question.cooldown:
        return
    yield from _undated_sources(lock, answer)
    listed = set(question.request.cooldown_exempt)
    exempted = {p for p in lock.packages if not listed.isdisjoint([p.name, names.pypi_name(p.name)])}
    named = {package for package in lock.direct() if package.name not in question.cooldown.exempt}
    by_url = question.by_url
    own = [package for package in exempted | named if package.is_download and package.name not in by_url]
    kept = {package.sha256 for manager in ("conda", "pip") for package in pins.kept(manager)}
    still_waiting = {package.name for package in named if package.sha256 in kept}
    if pins.previous:
        yield from (n for n in pins.previous.notes if n.code == "waiting" and n.subject in still_waiting)

    def look_up(package: Package) -> Note | None:
        is_wheel = package.manager == "pip"
        later = _later_wheels(package, answer) if is_wheel else _later_on_conda(package, answer, channels)
        version = next(reversed(later), None)
        until = question.cooldown.waits_until(later[version]) if version else None
        if not until:
            return None
        if package in exempted:
            return note("exempt-but-unfit", package.name, version=version)
        return note("waiting", package.name, version=version, until=until.isoformat(timespec="seconds"))

    yield from filter(
        None, parallel.each(look_up, [package for package in own if package.sha256 not in kept])
    )


def _later_wheels(package: Package, answer: Answer) -> dict[str, str]:
    """Return the later versions that the manifest allows, in order, with their upload times."""
    of_family = [line.specifier for line in answer.question.family if line.name == package.name]
    bound = names.without_local(",".join(filter(None, [str(answer.allowed(package.name)), *of_family])))
    return {
        str(release.version): release.uploaded
        for release in final_releases(answer.indexes.releases(package.name))
        if release.version > Version(package.version) and not names.rules_out(bound, str(release.version))
        if tags.admits_python(release.files[0].link.requires_python, answer.python)
    }


def _later_on_conda(package: Package, answer: Answer, channels: Channels) -> dict[str, str]:
    """Do as `_later_wheels` does, for a conda package."""
    question = answer.question
    specs = [spec for spec in conda_specs(question) if spec.name == package.name]
    uploads = channels.uploads(question.target, question.channels, [package.name])
    return {
        version: uploaded
        for version, uploaded in uploads.get(package.name, {}).items()
        if CondaVersion(version) > CondaVersion(package.version) and is_final_on_conda(version)
        if all(names.admits(spec, version) for spec in specs)
    }


def _undated_sources(lock: Lock, answer: Answer) -> Iterator[Note]:
    """Yield a note for each channel, index or page of links that supplied a file of unknown age."""
    question, indexes = answer.question, answer.indexes
    for record in answer.records:
        # conda-forge dates all but the files of its first years.
        if not record.is_dated and record.package.channel != "conda-forge":
            yield note("undated-source", f"channel {record.package.channel}")
    by_url, routed = question.by_url, answer.routed_files
    pages = map(indexes.located, indexes.values("find-links"))
    on_pages = {file.link.filename for page in pages for file in indexes.on_page(page)}
    for package in lock.of("pip"):
        # torch's own index goes by the day on which PyPI got the same release.
        is_with_torch = package.name in FAMILY and is_torch_url(package.url)
        if not package.is_download or package.name in by_url or is_with_torch:
            continue
        if package.filename in routed:
            if package.name in question.prebuilt.with_wheels and not routed[package.filename].uploaded:
                yield note("undated-source", host_of(package.url))
        elif package.filename in on_pages:
            yield note("page-of-links", host_of(package.url))
        elif package.name not in answer.uploaded:
            yield note("undated-source", host_of(package.url))
