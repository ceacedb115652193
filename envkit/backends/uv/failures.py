"""Turn uv's failure to solve into a typed error: of the network, of a build, or of what was asked."""

import re

from envkit import advice
from envkit.backends.indexes import releases_in
from envkit.backends.mentions import packages_in
from envkit.backends.uv.problem import Problem
from envkit.backends.uv.process import UvError
from envkit.errors import (
    EnvkitError,
    NetworkError,
    NoSolutionError,
    UnavailableSourceError,
    UnreachableError,
    disk_error,
)
from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.net.mirrors import host_of
from envkit.net.pages import Link
from envkit.origin import NOWHERE
from envkit.secrets import strip_credentials

_MOST_LINES = 25
_BUILD = re.compile(
    r"Failed to (?:download and )?build `(?:(?P<name>[\w.-]+)(?:==(?P<version>[^`]+)| @ ))?[^`]*`"
)


class WheelConflictError(NoSolutionError):
    """pip's packages have no solution. The attributes are read from uv's message."""

    def __init__(self, problem: Problem, words: str, why: str) -> None:
        packages = packages_in(strip_credentials(why))
        asked = {str(line) for line in problem.lines}
        for name, version in problem.from_conda.items():
            if (pin := f"{name}=={version}") not in asked:  # uv takes conda's choice for the user's pin
                why = re.sub(
                    rf"(?<=and ){re.escape(pin)}(?=[, ])", f"conda's packages have {name} {version}", why
                )
        super().__init__(f"pip's packages have no solution for {problem.target.name}", why, packages=packages)
        self.lacks_wheels = bool(
            re.search("no usable wheels|no wheels with a matching|depends? on Python", words)
        )
        self.required = tuple(dict.fromkeys(re.findall(r"depends? on ([\w.-]+)(?:\[.*?\])?[<>=~!]", words)))
        """The packages on which others put a bound that is part of the conflict."""
        tags = " ".join(re.findall(r"with the following Python \w+ tags?: (.*)", words))
        self.pythons = frozenset(int(minor) for minor in re.findall(r"`cp3(\d+)m?`", tags))
        """The minor versions of Python for which the wheels that it lacks do exist."""
        missing = re.search(
            r"there (?:are no versions|is no version) of ([\w.-]+)|([\w.-]+) was not found in the", words
        )
        self.unknown_name = (missing[1] or missing[2]) if missing else None
        """A project, or a pinned release of one, that no index has."""
        lacking = re.findall(r"(?:is no version of|are no versions of|[Bb]ecause only) ([\w.-]+)", words)
        self.lacking_releases = frozenset(lacking)
        """The projects of which no release that would do is listed."""
        self.is_of_version = "is no version of" in words
        self.undated = undated_in(words)
        filtered = re.findall(r"`([\w.-]+)` was filtered by `exclude-newer.*published at", words)
        self.too_new = frozenset(filtered)
        """The packages of which a release that would do was hidden by `exclude-newer`."""
        pinned = re.findall(r"is no version of ([\w.-]+)(?:\[.*?\])?(?:\{.*?\})?==([\w.!+]*\w)", words)
        self.pinned_too_new = {name: version for name, version in pinned if name in self.too_new}
        """Those of them that something pins exactly, with the version."""


class BuildError(NoSolutionError):
    """A source package failed to build the metadata that states its requirements."""

    def __init__(self, target: str, error: UvError, why: str, line: PipRequirement | None) -> None:
        hint = f"If it can only be built beside torch, list it under {advice.key('no-build-isolation')}."
        super().__init__(
            f"a source package of {target} cannot state its requirements",
            why,
            hint if line and "build backend" in error.why else "",
            packages=packages_in(strip_credentials(why)),
            origin=line.origin if line else NOWHERE,
        )
        self.line = line
        """The manifest's line, for a URL or a path."""
        failed = _BUILD.search(error.why)
        self.release = (failed["name"], failed["version"]) if failed and failed["version"] else None
        """The name and version, for an sdist of an index."""
        renamed = re.search(r"Package metadata name `([\w.-]+)` does not match", error.why)
        self.real_name = renamed[1] if renamed else None
        self.lacks_pkg_resources = error.lacks_pkg_resources
        self.asks_for_torch = error.asks_for_torch
        self.needs_its_machine = error.wants_environment or bool(
            re.search("CUDA_HOME|nvcc|Failed to resolve requirements from", error.why)
        )


def is_of_unnamed_build(error: UvError) -> bool:
    """Return whether a URL or path without a name failed to build. uv does not say which."""
    is_of_build = re.search("build backend|Failed to resolve requirements|metadata", error.why)
    return bool(is_of_build) and not _BUILD.search(error.why) and not error.is_conflict


def passed_over_offline(warnings: str) -> list[str]:
    """Return the projects of which uv skipped a release, and took another, because it was not cached."""
    return sorted(set(re.findall(r"^WARN ([\w.-]+) needs to be downloaded", warnings, re.MULTILINE)))


def undated_in(warnings: str) -> frozenset[str]:
    """Return the projects of which uv dropped a file, because its index gives no upload time."""
    filenames = re.findall(r"`([^`]+)` is missing an upload date", warnings)
    return frozenset(file.name for file in releases_in(map(Link, filenames)))


def yanked_in(warnings: str) -> dict[str, str]:
    """Return the reason, which may be empty, for each chosen release that is yanked."""
    return dict(
        re.findall(r'^warning: `([\w.-]+)==[^`]+` is yanked(?: \(reason: "(?s:(.*?))"\))?$', warnings, re.M)
    )


def not_cached(problem: Problem, why: str) -> NetworkError:
    what = f"the cache lacks what locking {problem.target.name} needs"
    return NetworkError(what, why, "Run it once without --offline.")


def typed(error: UvError, problem: Problem, line: PipRequirement | None = None) -> EnvkitError:
    """Return the error that uv's message stands for. `line` is the one that failed, if uv does not say."""
    words, why, target = error.why, _readable(error.why), problem.target.name
    session = problem.indexes.session
    if session.offline and re.search(
        r"(?i)network (was |connectivity is )?disabled|not found in the cache", words
    ):
        return not_cached(problem, why)
    is_of_build = line or re.search("Failed to (download and )?build", words)
    line = line or _quoted_line(words, problem)
    if re.search("Git operation failed|Git executable not found", words):
        hint = (
            "Check the URL and the ref, and that git can reach the repository without asking for a password."
        )
        what = f"cannot fetch a git requirement of {target}"
        return UnavailableSourceError(what, why, hint, origin=line.origin if line else NOWHERE)
    if fetched := re.search(r"Failed to (?:fetch: `?|download `(?:\S+ @ )?)(https?://[^\s`]+)", words):
        return _not_delivered(fetched[1], why, problem)
    if is_of_build and not re.search("error sending request|Hash mismatch", words):
        return BuildError(target, error, why, line)
    if "No solution found" in words:
        return WheelConflictError(problem, words, why)
    if (url := re.search(r"https?://[^\s`)']+", words)) and not line and "Hash mismatch" not in words:
        return _not_delivered(url[0], why, problem)
    what = f"uv could not solve the wheels of {target}"
    return EnvkitError(f"{line.origin}: {what}" if line else what, why, "Fix what it names, and try again.")


def _readable(words: str) -> str:
    """Return uv's message without its decoration or its advice, and cut to a readable length."""
    lines = [re.sub(r"^[\s×├╰│─▶]*(error: |cause: )?", "", line) for line in words.splitlines()]  # noqa: RUF001
    # uv's advice names flags that envkit does not have.
    unwanted = r"No solution found|warning:|hint: .*(only-binary|building from source is disabled)"
    lines = [
        re.sub(
            r"(?<=\.) [^.]*`--(index-strategy|prerelease)[^.]*\..*| Consider using `exclude-newer.*", "", line
        )
        for line in lines
        if line and not re.match(unwanted, line)
    ]
    return "\n".join(lines if len(lines) <= _MOST_LINES else [*lines[:5], "...", *lines[5 - _MOST_LINES :]])


def _quoted_line(words: str, problem: Problem) -> PipRequirement | None:
    """Return the line whose URL or path uv's message quotes."""
    quoted = {names.repository(url) for url in re.findall(r"[`'](?:[\w.-]+ @ )?(\S+://[^`']+)[`']", words)}
    for line in (line for line in problem.lines if line.url):
        url, subdirectory = names.repository(problem.indexes.located(line.url))
        if {(url, subdirectory), (url.removeprefix("git+"), "")} & quoted:
            return line
    return None


def _not_delivered(url: str, why: str, problem: Problem) -> EnvkitError:
    """Return the error for a failed download, which uv also reports for a fault of its own cache."""
    if local_fault := disk_error(why):
        return local_fault
    hint = problem.indexes.session.mirrors.advice(url)
    if "(Connect)" in why:
        return UnreachableError(f"{host_of(url)} cannot be reached", why, hint, url=url)
    return NetworkError(f"{host_of(url)} did not deliver", why, hint, url=url)
