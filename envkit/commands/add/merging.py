"""Combine a typed line with the one that the manifest has for the same package.

What was typed wins, and all that was not typed is kept. If something can be neither, the edit is refused.
"""

import re
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envkit import advice
from envkit.commands.add.typed_line import parse
from envkit.errors import InputError
from envkit.manifest import names
from envkit.manifest.conda_specs import conda_text
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.pip_lines import requirement_text, split_options
from envkit.manifest.source import ARCHIVE_SUFFIXES, FileSource
from envkit.secrets import excerpt

_HASH_OPTION = re.compile(r" ?--hash[ =]\S+")
_EDITABLE_OPTION = re.compile(r"^(?:-e|--editable)[ =]?\S+")
# A build such as py312h2bbff1b_0 names one file of one version. Others, as mkl or *cuda*, name a variant.
_BUILD_OF_ONE_FILE = re.compile(r"(?:[\w.+]*_)?\d+")


def merged_text(listed: str, listed_manager: str, typed: str, manager: str, root: Path) -> str:
    """Return the line for `manager` that says all of `typed`, and all of `listed` that `typed` leaves open.

    The result is `listed` itself if that already says it all.
    """
    old, new = parse(listed, listed_manager, root), parse(typed, manager, root)
    assert old and new
    old_options = _other_options(listed) if listed_manager == "pip" else []
    if isinstance(new, CondaSpec):
        if old_options:
            raise _cannot_move(listed, "options")
        spec = _merged_conda(old if isinstance(old, CondaSpec) else _as_conda(old, new, listed), new)
        if spec == old:
            return listed
        return typed if spec == new else conda_text(spec)

    line = _merged_pip(old if isinstance(old, PipRequirement) else _as_pip(old, new), new, listed)
    options = list(dict.fromkeys([*old_options, *_other_options(typed)]))
    if (line, options) == (old, old_options):
        return listed
    if (line, options) == (new, _other_options(typed)):
        return typed
    return " ".join([requirement_text(line), *options])


def repinned_text(listed: str, pinned: str, manager: str, root: Path) -> str:
    """Return `listed` with the versions, the build or the URL of `pinned`, even if that has none.

    Its channel, extras, marker and options stay. Its hashes stay only if it asks for the same files.
    """
    old, new = parse(listed, manager, root), parse(pinned, manager, root)
    if isinstance(old, CondaSpec) and isinstance(new, CondaSpec):
        return f"{old.channel}::{pinned}" if old.channel and not new.channel else pinned
    assert isinstance(old, PipRequirement) and isinstance(new, PipRequirement)
    is_same_release = (new.specifier, new.url) == (old.specifier, old.url)
    line = replace(
        new,
        extras=tuple(sorted({*old.extras, *new.extras})),
        marker=old.marker,
        hashes=old.hashes if is_same_release else (),
    )
    return " ".join([pinned if line == new else requirement_text(line), *_other_options(listed)])


def _merged_conda(old: CondaSpec, new: CondaSpec) -> CondaSpec:
    """Keep the listed name too: the typed one may be PyPI's, as torch is for pytorch."""
    version = new.version or old.version
    is_build_outdated = version != old.version and _BUILD_OF_ONE_FILE.fullmatch(old.build)
    build = new.build or ("" if is_build_outdated else old.build)
    return CondaSpec(old.name, version, build, new.channel or old.channel)


def _merged_pip(old: PipRequirement, new: PipRequirement, listed: str) -> PipRequirement:
    line = replace(old, extras=tuple(sorted({*old.extras, *new.extras})), hashes=new.hashes or old.hashes)
    if not new.specifier and not new.url:
        return line
    is_other_release = (SpecifierSet(new.specifier), new.url) != (SpecifierSet(old.specifier), old.url)
    if is_other_release and old.hashes and not new.hashes:
        name = old.name or old.url
        raise InputError(
            f"{name} is listed with a --hash, which another version would not match",
            f"The line is '{excerpt(listed)}'.",
            f"Add the new file's hash, as '{requirement_text(new)} --hash=sha256:HASH'. "
            f"To do without one, run {advice.command(f'remove {name}')} first.",
        )
    is_tree = (
        bool(new.url) and not isinstance(new.source, FileSource) and not new.url.endswith(ARCHIVE_SUFFIXES)
    )
    return replace(
        line, specifier=new.specifier, url=new.url, editable=new.editable or (old.editable and is_tree)
    )


def _as_pip(old: CondaSpec, new: PipRequirement) -> PipRequirement:
    """Return a conda line as pip's. Its channel and build only choose among conda's files, so they go."""
    return PipRequirement(new.name) if new.specifier or new.url else names.as_pip(old)


def _as_conda(old: PipRequirement, new: CondaSpec, listed: str) -> CondaSpec:
    """Return a pip line as conda's, or refuse if it holds something that conda cannot say."""
    for what, value in (("extras", old.extras), ("--hash", old.hashes), ("URL or path", old.url)):
        if value:
            raise _cannot_move(listed, what)
    versions = names.conda_range(SpecifierSet(old.specifier))
    spec = parse(f"{new.name}{versions}", "conda", Path())
    assert isinstance(spec, CondaSpec)
    return spec


def _cannot_move(listed: str, what: str) -> InputError:
    return InputError(
        f"cannot move '{excerpt(listed)}' to conda",
        f"A conda line has no place for its {what}.",
        f"To do without that, take the line out with {advice.command('remove')} first.",
    )


def _other_options(line: str) -> list[str]:
    """Return a pip line's options, such as --no-build-isolation, that are not part of its requirement."""
    _, options = split_options(line)
    if _EDITABLE_OPTION.match(options):
        options = "".join(options[2:].partition(" -")[1:])
    return re.findall(r"-\S+(?: [^-\s]\S*)*", _HASH_OPTION.sub("", options))
