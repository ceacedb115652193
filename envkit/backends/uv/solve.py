"""Solve wheels with uv, for a target that need not be this machine."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import tomli
import tomli_w
from packaging import pylock

from envkit.backends.indexes import Indexes
from envkit.backends.uv import cache, failures, process
from envkit.backends.uv.problem import NO_HASH, Problem, arguments, configuration, input_files
from envkit.errors import EnvkitError, NoSolutionError, UnavailableSourceError
from envkit.files import relative_path, sha256_of
from envkit.lock.model import NO_VERSION, Package
from envkit.manifest import names
from envkit.manifest.model import PipRequirement, Setting
from envkit.manifest.source import FileSource, GitSource, LocalSource
from envkit.net.session import Session
from envkit.secrets import redact_urls
from envkit.targets import tags
from envkit.targets.target import Target

File = pylock.PackageWheel | pylock.PackageSdist | pylock.PackageArchive
_ANNOTATED_PIN = re.compile(r"^([\w.-]+)(?:\[([^\]]*)\])?(?:==| @ ).*?\s# via (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Solution:
    """What uv chose. The packages' lists of dependencies are still empty, because uv does not print them."""

    packages: tuple[Package, ...]
    conda_versions: Mapping[str, str]
    """uv's version for each package that conda will install."""
    uploaded: Mapping[str, date]
    """When each package was published, where the index says."""
    sizes: Mapping[str, int]
    """The sizes of the wheels by their sha256, where the index says."""
    yanked: Mapping[str, str]
    """The reason for each package whose release is yanked."""
    undated: frozenset[str]
    """The packages of which `exclude-newer` hid files that have no upload time."""


@dataclass(frozen=True)
class Requirers:
    """Why uv chose a package."""

    packages: frozenset[str]
    is_root: bool
    """Whether it is a direct requirement."""
    extras: tuple[str, ...]
    """The extras of it that are required."""


def solve(problem: Problem) -> Solution:
    """Have uv choose one file, commit or folder for each package. Raise an EnvkitError if it cannot."""
    with tempfile.TemporaryDirectory(prefix="envkit-") as temporary:
        folder = Path(temporary).resolve()  # uv gives paths from the real folder
        # uv keeps the versions that it finds in its output file, wherever they still fit.
        pins = [{"name": name, "version": version} for name, version in problem.preferred.items()]
        preferred = tomli_w.dumps({"lock-version": "1.0", "created-by": "envkit", "packages": pins})
        (folder / "pylock.toml").write_text(preferred, "utf-8")
        done = _compile(problem, folder, "-o", "pylock.toml")
    entries = pylock.Pylock.from_dict({"packages": [], **tomli.loads(done.stdout)}).packages
    packages, conda_versions, uploaded = [], {}, {}
    for entry in entries:
        if entry.name in problem.from_conda and not entry.is_direct:
            conda_versions[str(entry.name)] = str(entry.version)
            continue
        packages.append(_package(entry, problem, folder))
        if day := _upload_day(entry, problem):
            uploaded[str(entry.name)] = day
    wheels = [wheel for entry in entries for wheel in entry.wheels or ()]
    sizes = {
        wheel.hashes["sha256"]: wheel.size for wheel in wheels if wheel.size and "sha256" in wheel.hashes
    }
    yanked, undated = failures.yanked_in(done.stderr), failures.undated_in(done.stderr)
    return Solution(tuple(packages), conda_versions, uploaded, sizes, yanked, undated)


def _upload_day(entry: pylock.Package, problem: Problem) -> date | None:
    """Return when a release was published, if that is known. envkit's own pages give uv a false day."""
    if entry.name in problem.routed:
        return None
    if entry.name in problem.indexes.by_package():
        listed = [file for file in problem.indexes.releases(entry.name) if file.version == entry.version]
        days = [date.fromisoformat(file.link.uploaded[:10]) for file in listed if file.link.uploaded]
    else:
        files = [entry.sdist, *(entry.wheels or ())]
        days = [file.upload_time.date() for file in files if file and file.upload_time]
    return min(days, default=None)


def requirers(problem: Problem, solution: Solution) -> dict[str, Requirers]:
    """Ask uv what requires each package of a solution. It says so only in the requirements.txt format."""
    versions = {**solution.conda_versions, **{package.name: package.version for package in solution.packages}}
    with tempfile.TemporaryDirectory(prefix="envkit-") as temporary:
        folder = Path(temporary).resolve()
        (folder / "pins.txt").write_text("".join(f"{name}=={v}\n" for name, v in versions.items()), "utf-8")
        done = _compile(problem, folder, "-o", "pins.txt", "--annotation-style=line", "--no-strip-extras")
    found = {}
    for name, extras, via in _ANNOTATED_PIN.findall(done.stdout):
        sources = via.strip().split(", ")
        is_root = "-r requirements.in" in sources
        required_extras = tuple(filter(None, extras.split(",")))
        found[name] = Requirers(frozenset(versions.keys() & sources), is_root, required_extras)
    if found.keys() != versions.keys():
        raise EnvkitError(
            f"two runs of uv disagree about {', '.join(sorted(found.keys() ^ versions.keys()))}",
            "That can happen when a branch or a folder changes while locking.",
            "Try again. If it happens again, reinstall envkit, so that it gets the uv that it requires.",
        )
    return found


def wheels_for(
    session: Session, requirements: Iterable[str], target: Target, python_minor: int
) -> list[Package]:
    """Return the published wheels that meet requirements such as `ninja>=1`, from the default index."""
    indexes = Indexes(session, [Setting("only-binary", ":all:")], Path.cwd())
    problem = Problem(target, f"3.{python_minor}", indexes, lines=(), first=[*requirements])
    return list(solve(problem).packages)


def _compile(problem: Problem, folder: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    """Return the output of `uv pip compile`, or raise the EnvkitError that matches its failure."""
    session = problem.indexes.session
    refreshed = session.pages.to_refresh.copy()
    try:
        done = cache.retrying(session, lambda: _run(problem, folder, *flags))
    except process.UvError as error:
        failure = _typed_failure(error, problem, folder)
        lacking = failure.lacking_releases if isinstance(failure, failures.WheelConflictError) else set()
        if lacking <= refreshed or "*" in refreshed or session.offline:
            raise failure from None
        cache.forget_recent_pages(session, lacking)  # the release may be newer than the page
        return _compile(problem, folder, *flags)
    if uncached := failures.passed_over_offline(done.stderr):
        raise failures.not_cached(problem, f"It lacks the metadata of a release of {', '.join(uncached)}.")
    return done


def _run(problem: Problem, folder: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    # Only a warning tells that uv skipped a release because it is offline.
    environ = {**os.environ, "RUST_LOG": "warn" if problem.indexes.session.offline else "off"}
    if problem.target.macos:  # or uv assumes macOS 13, and skips every torch after 2.11
        environ["MACOSX_DEPLOYMENT_TARGET"] = problem.target.macos
    files = {name: text + "\n" for name, text in input_files(problem).items()}
    session = problem.indexes.session
    words = [*arguments(problem), *flags]
    return process.run(
        session,
        words,
        config=configuration(problem),
        environ=environ,
        cwd=folder,
        files=files,
        timeout=problem.timeout,
    )


def _typed_failure(error: process.UvError, problem: Problem, folder: Path) -> Exception:
    """Return the EnvkitError for a failure. uv does not say which bare URL or path failed, so try each."""
    if failures.is_of_unnamed_build(error):
        for line in [line for line in problem.lines if not line.name]:
            try:
                _run(replace(problem, lines=[line], first=()), folder, "--no-deps")
            except process.UvError as alone:
                return failures.typed(alone, problem, line)
    return failures.typed(error, problem)


def _package(entry: pylock.Package, problem: Problem, folder: Path) -> Package:
    """Return the one file, commit or folder that the target will install. Raise if a --hash is wrong."""
    name, version = entry.name, str(entry.version or NO_VERSION)
    editables = [line.url for line in problem.lines if line.editable]
    if git := entry.vcs:
        url = redact_urls(str(GitSource(str(git.url), git.commit_id, git.subdirectory or "")))
        editable = names.repository(url) in map(names.repository, editables)
        return Package("pip", name, version, url, git.commit_id, editable=editable)
    if entry.directory:
        url = _local(folder / entry.directory.path, problem)
        return Package("pip", name, version, url, editable=url in editables)
    file = entry.archive or _best_file(entry, problem)
    url = (file.url or "file:").partition("#")[0]
    if url.startswith("file:"):
        path = Path(os.path.normpath(folder / (file.path or url2pathname(urlsplit(url).path))))
        package = Package("pip", name, version, _local(path, problem), sha256_of(path))
        _check_hash(problem, package.url, package.sha256)
        return package
    sha256 = file.hashes.get("sha256", "")
    if sha256.startswith(NO_HASH):
        sha256 = ""
    _check_hash(problem, url, sha256)
    subdirectory = entry.archive.subdirectory if entry.archive else None
    source = FileSource(problem.indexes.session.credentials.storable(url), subdirectory or "")
    return Package("pip", name, version, str(source), sha256)


def _check_hash(problem: Problem, url: str, sha256: str) -> None:
    """Raise if a requirement names this file with a --hash that it does not have."""
    for line in problem.lines:
        if not line.hashes or sha256 in line.hashes:
            continue
        if redact_urls(line.url.partition("#")[0]) == redact_urls(url):
            raise UnavailableSourceError(
                "the file does not have the listed hash",
                f"Its sha256 is {sha256 or 'unknown'}.",
                "Check the file, then fix the hash.",
                origin=line.origin,
            )


def _local(path: Path, problem: Problem) -> str:
    """Return a path as a lock stores it."""
    return str(LocalSource(relative_path(path, problem.indexes.root)))


def _best_file(entry: pylock.Package, problem: Problem) -> File:
    """Return the release's best wheel for the target, or else its sdist, among those that --hash allows."""
    target = problem.target
    hashed_lines: list[PipRequirement] = [
        line for line in problem.lines if line.name == entry.name and line.hashes
    ]

    def is_allowed(file: File) -> bool:
        return all(file.hashes.get("sha256") in line.hashes for line in hashed_lines)

    wheels = {wheel.filename: wheel for wheel in entry.wheels or () if is_allowed(wheel)}
    if best := tags.best_wheel(wheels, target, tags.minor_of(problem.python)):
        return wheels[best]
    if entry.sdist and is_allowed(entry.sdist):
        return entry.sdist
    if hashed_lines:
        hint = "Add this platform's hash, or remove --hash: the lock records it anyway."
        what = f"no file of {entry.name} for {target.name} has a listed hash"
        raise NoSolutionError(what, hint=hint, origin=hashed_lines[0].origin)
    what = f"{entry.name} {entry.version} has no file for {target.name}"
    raise NoSolutionError(what, hint="Pin another version.", packages=[entry.name])
