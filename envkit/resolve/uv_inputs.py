"""A wheel problem in uv's terms: its requirement lines, its configuration and its flags."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from envkit.errors import UnavailableSourceError
from envkit.legacy import credentials, mirrors
from envkit.manifest import names
from envkit.manifest.model import LOCAL, PipRequirement
from envkit.manifest.pip_lines import is_conda_leftover
from envkit.resolve import locations, tags
from envkit.resolve.intent import Intent
from envkit.resolve.route import Route, anchor, write_pages
from envkit.resolve.workarounds import Workarounds
from envkit.targets.target import TORCH_INDEX

NOWHERE = "file:///nowhere"
"""Where the wheels that stand for conda's packages are said to be."""


@dataclass(frozen=True)
class Problem:
    intent: Intent
    python: str
    route: Route
    provided: dict[str, str]
    """The versions of the distributions that conda installs."""
    constraints: Sequence[str] = ()
    preferred: dict[str, str] = field(default_factory=dict)
    first: Sequence[str] = ()
    """Names to decide before the others, so that they get their newest."""
    wheels_only: frozenset[str] = frozenset()
    workarounds: Workarounds = field(default_factory=Workarounds)
    """Shared by every solve for one target, so that a build that failed is not tried again."""


def input_files(problem: Problem) -> dict[str, str]:
    intent, workarounds = problem.intent, problem.workarounds
    lines = [*intent.family, *(replace(r, name=workarounds.names.get(r.url, r.name)) for r in intent.pip)]
    requirements = [*problem.first, *(_line(line, intent) for line in lines if not line.is_constraint)]
    constraints = [*(_line(line, intent) for line in lines if line.is_constraint), *problem.route.constraints]
    # A build would otherwise try to install the wheels that only stand for conda's packages.
    not_stubs = [f"{name}!={version}" for name, version in problem.provided.items() if name != "torch"]
    pins = "".join(f'[[packages]]\nname = "{n}"\nversion = "{v}"\n' for n, v in problem.preferred.items())
    return {
        "requirements.in": "\n".join(requirements),
        "constraints.txt": "\n".join([*constraints, *problem.constraints]),
        "build.txt": "\n".join([*workarounds.build_constraints, *not_stubs]),
        # uv keeps the versions that it finds in its output file, wherever they still fit.
        "pylock.toml": f'lock-version = "1.0"\ncreated-by = "envkit"\n{pins}',
    }


def arguments(problem: Problem) -> list[str]:
    intent = problem.intent
    words = [
        *("pip", "compile", "requirements.in", "-c", "constraints.txt", "-b", "build.txt"),
        *("-o", "pylock.toml", "--no-header", "--no-sources", "--python", sys.executable),
        *("--python-version", re.findall(r"\d+\.\d+(?:\.\d+)?", problem.python)[0]),
        *("--python-platform", tags.uv_platform(intent.target)),
    ]
    if intent.channel != "stable":
        words += [f"--prerelease-package={name}=allow" for name in problem.route.projects]
    elif locations.values(intent.pip_options, "pre"):
        words.append("--prerelease=allow")
    if intent.options.exclude_newer:
        words.append(f"--exclude-newer={intent.options.exclude_newer}T23:59:59Z")
    return words


def _line(requirement: PipRequirement, intent: Intent) -> str:
    if not requirement.url:
        return str(requirement)
    if requirement.url.startswith(LOCAL):
        _check_present(requirement, intent)
    url = credentials.with_login(locations.located(requirement.url, intent.request.root))
    # Editable or not, the requirements are the same; `pylock` puts the mark back.
    return str(replace(requirement, url=url, editable=False))


def _check_present(requirement: PipRequirement, intent: Intent) -> None:
    path = locations.local_path(requirement.url, intent.request.root)
    if any(map(os.path.isfile, (path, path / "pyproject.toml", path / "setup.py"))):
        return
    hint = "Run envkit in a full checkout of the project, with its submodules, or remove the line."
    if is_conda_leftover(requirement):
        hint = "`pip freeze` wrote this for a conda package: --relax takes it from the index."
    raise UnavailableSourceError(
        f"{requirement.origin}: there is nothing to install at {requirement.url.removeprefix(LOCAL)}",
        f"{path} is no archive, and holds no pyproject.toml or setup.py.",
        hint,
    )


def configuration(problem: Problem) -> dict[str, object]:
    intent, workarounds = problem.intent, problem.workarounds

    def listed(option_name: str) -> list[str]:
        return [
            name for value in locations.values(intent.pip_options, option_name) for name in value.split(",")
        ]

    # Links to wheels that do not exist make conda's versions available; their metadata is given below.
    opaque = {n: version for n, version in problem.provided.items() if n not in workarounds.real_metadata}
    filenames = [f"{name.replace('-', '_')}-{version}-py3-none-any.whl" for name, version in opaque.items()]
    stubs = write_pages({"conda.html": "".join(anchor(f"{NOWHERE}/{name}", name) for name in filenames)})
    root = intent.request.root
    pages = [
        locations.located(url, root)
        for url in locations.values(intent.pip_options, "find-links")
        # As pip does: a folder of wheels is often left out of the repository.
        if not url.startswith(LOCAL) or os.path.exists(locations.local_path(url, root))  # noqa: PTH110
    ]

    from_source = listed("no-binary")
    by_url = {workarounds.names.get(line.url, line.name) for line in intent.pip if line.url}
    never_built = {*names.known("wheels_only"), *problem.wheels_only} - by_url - set(from_source)
    return {
        "index": _indexes(problem),
        "find-links": [
            *[(stubs / "conda.html").as_uri()] * bool(filenames),
            *map(credentials.with_login, pages),
        ],
        "dependency-metadata": [*_known_metadata(problem, opaque), *workarounds.metadata.values()],
        "allow-insecure-host": listed("trusted-host"),
        "pip": {
            "only-binary": [*listed("only-binary"), *sorted(never_built) * (":all:" not in from_source)],
            "no-binary": from_source,
        },
    }


def _indexes(problem: Problem) -> list[dict[str, object]]:
    intent, route = problem.intent, problem.route
    named = locations.indexes(intent.pip_options, intent.request.root) or [
        write_pages({"empty": ""}).as_uri()
    ]
    *ahead, default = map(credentials.with_login, named)
    indexes: list[dict[str, object]] = [{"url": route.index.as_uri()}] if route.index else []
    if route.index and mirrors.mirror(mirrors.TORCH):
        # Never searched: naming it gives uv the mirror's login for the files that the pages link to.
        url = credentials.with_login(mirrors.served(TORCH_INDEX))
        indexes.append({"name": "torch", "url": url, "explicit": True})
    indexes += [{"url": url} for url in ahead]
    return [*indexes, {"url": default, "default": True}]


def _known_metadata(problem: Problem, opaque: dict[str, str]) -> list[dict[str, object]]:
    variants = {"", *(f"+{build.variant}" for build in problem.route.builds if build.source == "pytorch")}
    return [
        *({"name": name, "version": version} for name, version in opaque.items()),
        *(
            {"name": known["name"], "version": known["version"] + variant, "requires-dist": known["requires"]}
            for known in names.known("missing_requirements")
            for variant in sorted(variants)
            if known["name"] not in opaque
        ),
    ]
