"""Decide which extensions of an answer to look for as prebuilt wheels."""

from envkit.lock.model import Package
from envkit.net.mirrors import is_prebuilt_url
from envkit.resolve.answer import Answer
from envkit.resolve.pins import Pins
from envkit.resolve.prebuilt.table import prebuilt_table

_PLACEHOLDER_VERSION = "0.0.0"


def awaited(answer: Answer) -> frozenset[str]:
    """Return the extensions that are left out of uv's solve until their wheels have been looked for.

    PyPI has no wheel of them, so uv would try to build each, or would not find it at all.
    """
    question, table = answer.question, prebuilt_table()
    # uv decides whether a marker about Python holds.
    asked = {line.name for line in question.pip if not line.is_constraint and "python" not in line.marker}
    named = {name for name in (*asked, *question.undeclared) if name in table}
    named -= {name for name in named if table[name].has_wheels_on_pypi}
    named -= {package.name for package in answer.pins.kept("pip") if not is_prebuilt_url(package.url)}
    if not question.request.prebuilt or _has_own_indexes(answer):
        named = set()
    return frozenset(
        name
        for name in named | question.for_pip.extensions
        if is_to_look_for(name, answer) and name not in answer.of_conda
    )


def without_wheels(answer: Answer) -> frozenset[str]:
    """Return the extensions that uv newly took from PyPI as source, or as a placeholder."""
    return frozenset(
        package.name
        for package in answer.pip_packages
        if is_to_look_for(package.name, answer) and not is_kept(package, answer.pins)
        if package.needs_building or is_placeholder(package)
        if is_from_default_index(package, answer)
    )


def kept_extensions(pins: Pins) -> frozenset[str]:
    """Return the extensions that only a prebuilt source has as wheels, and that the previous lock took so."""
    table = prebuilt_table()
    return frozenset(
        package.name
        for package in pins.kept("pip")
        if package.name in table and not table[package.name].has_wheels_on_pypi
        if is_prebuilt_url(package.url)
    )


def is_to_look_for(name: str, answer: Answer) -> bool:
    """Return whether the table has the extension for this target, and the manifest leaves its source open."""
    question, extension = answer.question, prebuilt_table().get(name)
    if not extension or name in question.prebuilt.sought or not extension.can_be_on(question.target):
        return False
    if not (question.request.prebuilt or extension.has_placeholder):
        return False
    names_its_file = any(line.name == name and (line.url or line.hashes) for line in question.pip)
    wants_source = answer.indexes.is_built_from_source(name)
    is_overruled = question.is_overridden(name) or question.is_excluded(name)
    is_confined = bool(answer.indexes.values("no-index")) or name in answer.indexes.by_package()
    return not (names_its_file or wants_source or is_overruled or is_confined or question.has_own_torch)


def is_placeholder(package: Package) -> bool:
    """Return whether the package is the empty release that only reserves an extension's name on PyPI."""
    extension = prebuilt_table().get(package.name)
    return bool(extension and extension.has_placeholder and package.version == _PLACEHOLDER_VERSION)


def is_kept(package: Package, pins: Pins) -> bool:
    """Return whether the previous lock has this very file, and it is not being updated."""
    return any(kept.filename == package.filename for kept in pins.kept("pip"))


def is_from_default_index(package: Package, answer: Answer) -> bool:
    """Return whether the file is the default index's, and not a repository's or another index's."""
    if not package.is_download:
        return False
    if not _has_own_indexes(answer):
        return True
    return any(file.link.sha256 == package.sha256 for file in answer.indexes.on_default(package.name))


def _has_own_indexes(answer: Answer) -> bool:
    return bool(answer.indexes.values("extra-index-url") + answer.indexes.values("find-links"))
