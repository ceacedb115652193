"""Describe a question about wheels, and put it in uv's terms: input files, configuration and flags."""

import hashlib
import html
import os
import re
import sys
import sysconfig
import venv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from envkit import advice, cache_layout
from envkit.backends.indexes import PYPI_MAX_AGE, Indexes
from envkit.errors import UnavailableSourceError
from envkit.file_locks import exclusively
from envkit.files import write_atomically
from envkit.manifest.cooldown import EXEMPT_KEY, Cooldown, end_of
from envkit.manifest.model import PipRequirement
from envkit.manifest.source import LOCAL
from envkit.net.mirrors import EXTENSION_INDEXES, TORCH
from envkit.net.pages import Link
from envkit.targets import tags
from envkit.targets.target import Target

NO_HASH = "0" * 32
"""Starts the placeholder that uv is given for a wheel that is listed without a hash."""
# What PyPI itself says. Behind a proxy that drops it, uv would fetch everything again for each solve.
_PYPI_CACHING = {"api": f"max-age={PYPI_MAX_AGE}", "files": "max-age=365000000, immutable"}


@dataclass(frozen=True)
class Metadata:
    """What a release requires, in place of what uv would read or build."""

    name: str
    version: str
    requires: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()


@dataclass(frozen=True)
class Problem:
    """Everything that decides one solve of wheels."""

    target: Target
    python: str
    indexes: Indexes
    lines: Sequence[PipRequirement]
    constraints: Sequence[str] = ()
    from_conda: Mapping[str, str] = field(default_factory=dict)
    """The versions of the distributions that conda installs."""
    read_anyway: frozenset[str] = frozenset()
    """Those of conda's whose requirements count. The others are shown as having none."""
    preferred: Mapping[str, str] = field(default_factory=dict)
    first: Sequence[str] = ()
    """Names to decide before the others, so that they get their newest."""
    routed: Mapping[str, Sequence[Link]] = field(default_factory=dict)
    """For some projects, the only files that uv may choose from, whatever the indexes list."""
    prereleases: Sequence[str] | None = None
    """The projects that may be pre-releases. None leaves it to the manifest's --pre."""
    exclude_newer: str | None = None
    cooldown: Cooldown = field(default_factory=Cooldown)
    cutoffs: Mapping[str, datetime | None] = field(default_factory=dict)
    """For some packages, a later cutoff than the cooldown's, or none."""
    undated_indexes: Sequence[str] = ()
    """The indexes that the cooldown does not apply to."""
    wheels_only: Sequence[str] = ()
    metadata: Sequence[Metadata] = ()
    build_constraints: Sequence[str] = ()
    overrides: Sequence[str] = ()
    excluded: Sequence[str] = ()
    timeout: float | None = None
    """The seconds after which uv is stopped."""


def input_files(problem: Problem) -> dict[str, str]:
    """Return the files that `arguments` names, with their texts."""
    requirements = [_line(line, problem.indexes) for line in problem.lines if not line.is_constraint]
    constraints = [_line(line, problem.indexes) for line in problem.lines if line.is_constraint]
    # A build would otherwise try to install the wheels that only stand for conda's packages.
    not_stubs = [f"{name}!={version}" for name, version in problem.from_conda.items() if name != "torch"]

    return {
        "requirements.in": "\n".join([*problem.first, *requirements]),
        "constraints.txt": "\n".join([*constraints, *problem.constraints]),
        "build.txt": "\n".join([*problem.build_constraints, *not_stubs]),
    }


def arguments(problem: Problem) -> list[str]:
    """Return the arguments of `uv pip compile`, apart from the output file."""
    words = [
        *("pip", "compile", "requirements.in", "-c", "constraints.txt", "-b", "build.txt"),
        *("--no-header", "--no-sources", "--python", _interpreter(problem)),
        *("--python-version", re.findall(r"\d+\.\d+(?:\.\d+)?", problem.python)[0]),
        *("--python-platform", tags.uv_platform(problem.target)),
    ]
    if problem.prereleases is not None:
        words += [f"--prerelease-package={name}=allow" for name in problem.prereleases]
    elif problem.indexes.values("pre"):
        words.append("--prerelease=allow")
    return [*words, *_cutoff_arguments(problem)]


def _cutoff_arguments(problem: Problem) -> list[str]:
    """Return the flags for the cooldown and the last day. The last day has no exceptions."""
    last = end_of(problem.exclude_newer)
    words = []
    if cutoff := problem.cooldown.cutoff if problem.cooldown else last:
        words.append(f"--exclude-newer={cutoff.isoformat()}")
    for name, own in problem.cutoffs.items():
        cutoff = min(filter(None, [own, last]), default=None)
        words.append(f"--exclude-newer-package={name}={cutoff.isoformat() if cutoff else 'false'}")
    return words


def configuration(problem: Problem) -> dict[str, object]:
    """Return the content of uv.toml."""
    indexes = problem.indexes
    stand_ins = [
        Metadata(name, version)
        for name, version in problem.from_conda.items()
        if name not in problem.read_anyway
    ]
    pages = [
        indexes.session.credentials.with_login(indexes.located(url))
        for url in indexes.values("find-links")
        # As pip does: a folder of wheels is often left out of the repository.
        if not url.startswith(LOCAL) or os.path.exists(indexes.path(url))  # noqa: PTH110
    ]
    if stand_ins:
        # Links to wheels that do not exist let uv choose conda's versions, with no requirements.
        stubs = [
            Link(f"file:///nowhere/{m.name.replace('-', '_')}-{m.version}-py3-none-any.whl")
            for m in stand_ins
        ]
        pages.insert(0, (_write_pages(indexes, {"conda.html": stubs}) / "conda.html").as_uri())
    never_built = [name for name in problem.wheels_only if not indexes.is_built_from_source(name)]
    stated = [*stand_ins, *(m for m in problem.metadata if m.name not in {each.name for each in stand_ins})]
    return {
        "index": _indexes(problem),
        "find-links": pages,
        "dependency-metadata": [
            {"name": m.name, "version": m.version, "requires-dist": m.requires, "provides-extra": m.extras}
            for m in stated
        ],
        "override-dependencies": problem.overrides,
        "exclude-dependencies": problem.excluded,
        "allow-insecure-host": indexes.names("trusted-host"),
        "pip": {
            "only-binary": [*indexes.names("only-binary"), *never_built],
            "no-binary": indexes.names("no-binary"),
        },
    }


def _interpreter(problem: Problem) -> str:
    """Return the Python that uv should solve with.

    uv takes free-threading from its interpreter alone, so for such a target it gets one that claims to be.
    """
    if not problem.target.free_threaded:
        return sys.executable
    cache = problem.indexes.session.cache
    folder = cache / "free-threaded" / hashlib.sha256(os.fsencode(sys.executable)).hexdigest()[:16]
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    claim = Path(paths["purelib"], "claim.pth")
    with exclusively(folder.with_suffix(".lock"), "Waiting for another envkit that is preparing to lock"):
        if not claim.exists():
            venv.create(folder, symlinks=sys.platform != "win32")
            claim.write_text("import sysconfig; sysconfig.get_config_vars()['Py_GIL_DISABLED'] = 1\n")
    return str(Path(paths["scripts"], "python.exe" if sys.platform == "win32" else "python"))


def _line(requirement: PipRequirement, indexes: Indexes) -> str:
    """Return the requirement as a line of uv's input, with the login that its URL needs."""
    if not requirement.url:
        return str(requirement)
    url = indexes.session.credentials.with_login(indexes.located(requirement.url))
    # Editable or not, the requirements are the same.
    return str(replace(requirement, url=url, editable=False))


def _indexes(problem: Problem) -> list[dict[str, object]]:
    """Return uv's list of indexes, in the order of search.

    uv routes only direct requirements to an explicit index, and an ordinary one captures every name that it
    carries. So the routed projects get a small index on disk, ahead of all others.
    """
    indexes, session = problem.indexes, problem.indexes.session
    named = indexes.in_order() or [_write_pages(indexes, {"empty": []}).as_uri()]
    *ahead, default = map(session.credentials.with_login, named)
    found: list[dict[str, object]] = []
    own_indexes = indexes.by_package()
    if routed := {name: _on_own_index(name, problem) for name in own_indexes} | dict(problem.routed):
        pages = {f"{name}/index.html": links for name, links in routed.items()}
        found.append({"url": _write_pages(indexes, pages).as_uri()})
        places = {indexes.located(each.value) for each in own_indexes.values() if "://" in each.value}
        for number, url in enumerate(sorted(places - set(named))):  # for its login
            found.append(
                {"name": f"own{number}", "url": session.credentials.with_login(url), "explicit": True}
            )
        for variable in (TORCH, *EXTENSION_INDEXES):
            if mirror := session.mirrors.mirror(variable):
                # Never searched: naming it gives uv the mirror's login for the files that the pages link to.
                url = session.credentials.with_login(mirror)
                found.append({"name": variable.lower(), "url": url, "explicit": True})
    found += [{"url": url} for url in ahead]
    last: dict[str, object] = {"url": default, "default": True}
    if named[-1] == indexes.default and indexes.default_is_pypi_itself:
        last["cache-control"] = _PYPI_CACHING
    found.append(last)
    undated = list(map(session.credentials.with_login, problem.undated_indexes))
    return [index | {"exclude-newer": False} if index["url"] in undated else index for index in found]


def _on_own_index(name: str, problem: Problem) -> list[Link]:
    """Return the files to choose from for a package that one index alone supplies."""
    last_day = problem.exclude_newer
    files = [file for file in problem.indexes.releases(name) if not file.link.yanked]
    files = [file for file in files if not last_day or file.link.uploaded[:10] <= last_day]
    links = [
        file.link for file in files if not problem.cooldown.holds(name, file.version, file.link.uploaded)
    ]
    if files and not links:
        hint = f"Wait, pin one with ==, or list it under {advice.key(EXEMPT_KEY)}."
        raise UnavailableSourceError(f"every release of {name} is younger than the cooldown", hint=hint)
    if not links:  # uv would go on to the next index, where anybody may have published that name
        place = problem.indexes.located(problem.indexes.by_package()[name].value)
        why = f"The manifest takes it from {place}, which has no release to take."
        raise UnavailableSourceError(f"cannot find {name}", why, "Check its name, and the index's address.")
    return links


def _write_pages(indexes: Indexes, pages: Mapping[str, Sequence[Link]]) -> Path:
    """Write index pages into a folder named by their content, so that uv's cache of them stays true."""
    texts = {name: "".join(map(_anchor, links)) for name, links in sorted(pages.items())}
    folder = (
        indexes.session.cache
        / cache_layout.GENERATED_INDEXES
        / hashlib.sha256(repr(texts).encode()).hexdigest()[:24]
    )
    for name, text in texts.items():
        if not (folder / name).exists() or (folder / name).read_bytes() != text.encode():
            write_atomically(folder / name, text)
    return folder


def _anchor(link: Link) -> str:
    """Return the HTML link for one file."""
    # Without a hash uv would download a wheel to compute one. It takes files with equal hashes to have equal
    # metadata, so each gets a placeholder of its own. An sdist gets none: uv downloads it, and would check.
    sha256 = link.sha256
    if not sha256 and link.filename.endswith(".whl"):
        sha256 = NO_HASH + hashlib.sha256(link.filename.encode()).hexdigest()[:32]
    href = f"{link.url}#sha256={sha256}" if sha256 else link.url
    # An early date, so that --exclude-newer does not judge again what was already let through.
    attributes = 'data-upload-time="2000-01-01T00:00:00Z"'
    if link.requires_python:
        attributes += f' data-requires-python="{html.escape(link.requires_python)}"'
    if link.has_metadata:
        attributes += ' data-core-metadata="true"'
    return f'<a href="{html.escape(href)}" {attributes}>{html.escape(link.filename)}</a>\n'
