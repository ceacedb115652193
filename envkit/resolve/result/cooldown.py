"""Say which releases the cooldown kept out of a lock, and which indexes it could not be applied to."""

from collections.abc import Iterator
from datetime import datetime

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
    """Yield the notes on the user's own packages. One whose pin was kept is not looked up again."""
    question, pins = answer.question, answer.pins
    if not question.cooldown:
        return
    yield from _undated_sources(lock, answer)
    kept = {package.sha256 for manager in ("conda", "pip") for package in pins.kept(manager)}
    by_url = {line.name for line in question.pip if line.url}
    own = [p for p in lock.direct() if p.is_download and p.name not in {*question.cooldown.exempt, *by_url}]
    if pins.previous:
        unmoved = {package.name for package in own if package.sha256 in kept}
        yield from (
            each for each in pins.previous.notes if each.code == "waiting" and each.subject in unmoved
        )
    chosen = [package for package in own if package.sha256 not in kept]
    wheels = [package for package in chosen if package.manager == "pip"]
    yield from filter(None, parallel.each(lambda package: _waiting_wheel(package, answer), wheels))
    yield from _waiting_on_conda(
        [package for package in chosen if package.manager == "conda"], answer, channels
    )


def _waiting(package: Package, version: object, until: datetime) -> Note:
    return note("waiting", package.name, version=str(version), until=until.isoformat(timespec="seconds"))


def _waiting_wheel(package: Package, answer: Answer) -> Note | None:
    """Return the note for the newest release that the manifest allows, if that one is waiting."""
    question = answer.question
    allowed = [
        str(answer.allowed(package.name)),
        *(line.specifier for line in question.family if line.name == package.name),
    ]
    bound = names.without_local(",".join(filter(None, allowed)))
    later = [
        release
        for release in final_releases(answer.indexes.releases(package.name))
        if release.version > Version(package.version) and not names.rules_out(bound, str(release.version))
        if tags.admits_python(release.files[0].link.requires_python, answer.python)
    ]
    if not later or not question.cooldown.holds(package.name, later[-1].version, later[-1].uploaded):
        return None
    until = question.cooldown.waits_until(later[-1].uploaded)
    return _waiting(package, later[-1].version, until) if until else None


def _waiting_on_conda(packages: list[Package], answer: Answer, channels: Channels) -> Iterator[Note]:
    question = answer.question
    if not packages:
        return
    uploads = channels.uploads(question.target, question.channels, [package.name for package in packages])
    for package in packages:
        specs = [spec for spec in conda_specs(question) if spec.name == package.name]
        later = [
            version
            for version in uploads.get(package.name, {})
            if CondaVersion(version) > CondaVersion(package.version) and is_final_on_conda(version)
            if all(names.admits(spec, version) for spec in specs)
        ]
        if later and (until := question.cooldown.waits_until(uploads[package.name][later[-1]])):
            yield _waiting(package, later[-1], until)


def _undated_sources(lock: Lock, answer: Answer) -> Iterator[Note]:
    """Yield a note for each channel, index or page of links that supplied a file of unknown age."""
    question, indexes = answer.question, answer.indexes
    for record in answer.records:
        # conda-forge dates all but the files of its first years.
        if not record.is_dated and record.package.channel != "conda-forge":
            yield note("undated-source", f"channel {record.package.channel}")
    by_url = {line.name for line in question.pip if line.url}
    routed = answer.route.listed if answer.route else {}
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
