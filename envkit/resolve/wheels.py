"""Solve wheels with uv, for a target that need not be this machine."""

import os
import re
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from envkit import uv
from envkit.errors import NoSolutionError, UnavailableSourceError
from envkit.lock.model import Package
from envkit.manifest.model import LOCAL, PipRequirement
from envkit.net import credentials, mirrors
from envkit.resolve import names, pylock, sdists, tags
from envkit.resolve.intent import Intent
from envkit.resolve.route import Route, anchor, write_pages
from envkit.resolve.uv_errors import explain
from envkit.targets.facts import FAMILY
from envkit.targets.target import TORCH_INDEX

_NOWHERE = "file:///nowhere"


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


@dataclass(frozen=True)
class Wheels:
    packages: list[Package]
    """With those that conda provides."""
    notes: list[str]

    def version(self, name: str) -> str | None:
        return next((package.version for package in self.packages if package.name == name), None)


@dataclass
class _Workarounds:
    """What earlier runs of uv turned out to need."""

    metadata: dict[str, dict[str, object]] = field(default_factory=dict)
    real_metadata: set[str] = field(default_factory=set)
    old_setuptools: bool = False
    notes: list[str] = field(default_factory=list)


def solve(problem: Problem) -> Wheels:
    workarounds = _Workarounds()
    while True:
        try:
            document, warnings = _compile(problem, workarounds)
        except uv.UvError as error:
            if not _work_around(error.why, problem, workarounds):
                raise explain(error.why, problem.intent) from None
            continue
        # Conda's packages are shown to uv without requirements, but an extra, as fsspec[http], needs them.
        with_extras = set(re.findall(r"The package `([\w.-]+)==\S+` does not have an extra", warnings))
        if unread := with_extras & problem.provided.keys() - workarounds.real_metadata - set(FAMILY):
            workarounds.real_metadata |= unread
            continue
        minor = int(problem.python.split(".")[1])
        packages = [
            Package("pip", entry["name"], entry["version"], _NOWHERE)
            if entry["name"] in problem.provided and "version" in entry
            else pylock.package(entry, problem.intent, minor)
            for entry in document.get("packages", [])
        ]
        return Wheels(packages, workarounds.notes)


def _work_around(failure: str, problem: Problem, workarounds: _Workarounds) -> bool:
    built = re.search(
        r"Failed to (?:download and )?build `(?P<name>[\w.-]+)(?:==(?P<version>[^`]+)| @ [^`]+)`", failure
    )
    if "pkg_resources" in failure and not workarounds.old_setuptools:
        workarounds.old_setuptools = True
        return True
    if not built or built["name"] in workarounds.metadata or "build backend returned an error" not in failure:
        return False
    name = built["name"]
    if built["version"]:
        indexes = [f"{index}/{name}/" for index in _indexes(problem.intent) if "://" in index]
        if not (stated := sdists.stated_requirements(name, built["version"], indexes)):
            return False
        workarounds.metadata[name] = stated
    elif name in problem.intent.request.no_build_isolation:
        workarounds.metadata[name] = {"name": name, "version": "0"}
        workarounds.notes.append(
            f"{name} cannot state its requirements before torch is installed: list them too"
        )
    return name in workarounds.metadata


def _indexes(intent: Intent) -> list[str]:
    """In order of priority, the default one last."""
    extra = [option.value for option in intent.pip_options if option.name == "extra-index-url"]
    chosen = [option.value for option in intent.pip_options if option.name == "index-url"]
    return [_located(url, intent) for url in (*extra, *chosen[-1:])] + [mirrors.pypi_index()] * (not chosen)


def _located(url: str, intent: Intent) -> str:
    if url.startswith(LOCAL):
        return Path(os.path.normpath(intent.request.root / url.removeprefix(LOCAL))).as_uri()
    return credentials.register(url)


def _line(requirement: PipRequirement, intent: Intent) -> str:
    if not requirement.url:
        return str(requirement)
    if requirement.url.startswith(LOCAL):
        path = intent.request.root / requirement.url.removeprefix(LOCAL)
        candidates = (path, path / "pyproject.toml", path / "setup.py")
        if not any(map(os.path.isfile, candidates)):  # Path.is_file raises on an overlong name
            # Where it has a name, --relax may take it from the index instead.
            raise (NoSolutionError if requirement.name else UnavailableSourceError)(
                f"{requirement.origin}: there is nothing to install at {requirement.url.removeprefix(LOCAL)}",
                f"{os.path.normpath(path)} is no archive, and holds no pyproject.toml or setup.py.",
                "Run envkit in a full checkout of the project, or remove the line.",
            )
    url = credentials.with_login(_located(requirement.url, intent))
    # Editable or not, the requirements are the same; `pylock` puts the mark back.
    return str(replace(requirement, url=url, editable=False))


def _config(problem: Problem, workarounds: _Workarounds) -> dict[str, object]:
    intent, route = problem.intent, problem.route
    *ahead, default = map(credentials.with_login, _indexes(intent))
    if any(option.name == "no-index" for option in intent.pip_options):
        ahead, default = [], write_pages({"empty": ""}).as_uri()
    indexes: list[dict[str, object]] = [{"url": route.index.as_uri()}] if route.index else []
    if route.index and mirrors.mirror(mirrors.TORCH):
        # Never searched: naming it gives uv the mirror's login for the files that the pages link to.
        indexes.append(
            {"name": "torch", "url": credentials.with_login(mirrors.served(TORCH_INDEX)), "explicit": True}
        )
    indexes += [{"url": url} for url in ahead]
    indexes.append({"url": default, "default": True})

    # Links to wheels that do not exist make conda's versions available; their metadata is given below.
    opaque = {n: version for n, version in problem.provided.items() if n not in workarounds.real_metadata}
    filenames = [f"{name.replace('-', '_')}-{version}-py3-none-any.whl" for name, version in opaque.items()]
    stubs = write_pages({"conda.html": "".join(anchor(f"{_NOWHERE}/{name}", name) for name in filenames)})
    find_links = [
        _located(option.value, intent) for option in intent.pip_options if option.name == "find-links"
    ]
    variants = {"", *(f"+{build.variant}" for build in route.builds if build.source == "pytorch")}
    metadata = [
        *({"name": name, "version": version} for name, version in opaque.items()),
        *workarounds.metadata.values(),
        *(
            {"name": known["name"], "version": known["version"] + variant, "requires-dist": known["requires"]}
            for known in names.known("missing_requirements")
            for variant in sorted(variants)
            if known["name"] not in opaque
        ),
    ]

    def listed(option_name: str) -> list[str]:
        values = [option.value for option in intent.pip_options if option.name == option_name]
        return [name for value in values for name in value.lower().split(",") if name]

    from_source = listed("no-binary")
    not_by_url = (
        set(names.known("wheels_only")) - {line.name for line in intent.pip if line.url} - set(from_source)
    )
    pip: dict[str, object] = {
        "only-binary": [*listed("only-binary"), *sorted(not_by_url) * (":all:" not in from_source)],
        "no-binary": from_source,
    }
    return {
        "index": indexes,
        "find-links": [
            *[(stubs / "conda.html").as_uri()] * bool(filenames),
            *map(credentials.with_login, find_links),
        ],
        "dependency-metadata": metadata,
        "allow-insecure-host": listed("trusted-host"),
        "pip": pip,
    }


def _compile(problem: Problem, workarounds: _Workarounds) -> tuple[dict[str, Any], str]:
    intent = problem.intent
    lines = [*intent.family, *intent.pip]
    requirements = [*problem.first, *(_line(line, intent) for line in lines if not line.is_constraint)]
    constraints = [*(_line(line, intent) for line in lines if line.is_constraint), *problem.route.constraints]
    pins = "".join(f'[[packages]]\nname = "{n}"\nversion = "{v}"\n' for n, v in problem.preferred.items())
    files = {
        "requirements.in": "\n".join(requirements),
        "constraints.txt": "\n".join([*constraints, *problem.constraints]),
        "build.txt": uv.OLD_SETUPTOOLS * workarounds.old_setuptools,
        # uv keeps the versions that it finds in its output file, wherever they still fit.
        "pylock.toml": f'lock-version = "1.0"\ncreated-by = "envkit"\n{pins}',
    }
    arguments = [
        *(
            "pip",
            "compile",
            "requirements.in",
            "-c",
            "constraints.txt",
            "-b",
            "build.txt",
            "-o",
            "pylock.toml",
        ),
        *("--no-header", "--no-sources", "--python", sys.executable),
        *("--python-version", re.findall(r"\d+\.\d+(?:\.\d+)?", problem.python)[0]),
        *("--python-platform", tags.uv_platform(intent.target)),
    ]
    if intent.channel != "stable":
        arguments += [f"--prerelease-package={name}=allow" for name in problem.route.projects]
    elif any(option.name == "pre" for option in intent.pip_options):
        arguments.append("--prerelease=allow")
    if intent.options.exclude_newer:
        arguments.append(f"--exclude-newer={intent.options.exclude_newer}T23:59:59Z")
    # Left alone, uv assumes macOS 13, and so passes over every torch after 2.11.
    environ = dict(os.environ) | (
        {"MACOSX_DEPLOYMENT_TARGET": intent.target.macos} if intent.target.macos else {}
    )
    with tempfile.TemporaryDirectory(prefix="envkit-") as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text + "\n", "utf-8")
        done = uv.run(arguments, config=_config(problem, workarounds), environ=environ, cwd=Path(folder))
        document = tomllib.loads(done.stdout)
        for entry in document.get("packages", []):
            for place in (
                entry.get("directory"),
                entry.get("archive"),
                entry.get("sdist"),
                *entry.get("wheels", []),
            ):
                if place and "path" in place:
                    place["path"] = os.path.normpath(Path(folder).resolve() / place["path"])
    return document, done.stderr
