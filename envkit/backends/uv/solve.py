"""Solve wheels with uv, for a target that need not be this machine."""

import os
import tempfile
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging import pylock

from envkit.backends.indexes import Indexes
from envkit.backends.uv import cache, failures, process, trace
from envkit.backends.uv.problem import Problem, arguments, configuration, input_files
from envkit.errors import NoSolutionError, UnavailableSourceError
from envkit.files import relative_path, sha256_of
from envkit.lock.model import NO_VERSION, Package
from envkit.manifest import names
from envkit.manifest.model import LOCAL, PipRequirement, Setting
from envkit.net.session import Session
from envkit.secrets import redact
from envkit.targets import tags
from envkit.targets.target import Target

File = pylock.PackageWheel | pylock.PackageSdist | pylock.PackageArchive


@dataclass(frozen=True)
class Wheels:
    packages: tuple[Package, ...]
    of_conda: Mapping[str, str]
    """The versions that uv chose of the distributions that conda installs."""
    graph: trace.Graph
    uploaded: Mapping[str, date]
    """When each was published, where the index says."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """Of the files, by their sha256, where the index says."""

    @property
    def versions(self) -> dict[str, str]:
        return {**self.of_conda, **{package.name: package.version for package in self.packages}}


def solve(problem: Problem) -> Wheels:
    """Raises the errors of `failures`."""
    with tempfile.TemporaryDirectory(prefix="envkit-") as name:
        folder = Path(name).resolve()  # uv gives paths from the real folder
        try:
            output, log = cache.retrying(problem.indexes.session, lambda: _compile(problem, folder))
        except process.UvError as error:
            raise _failure(error, problem, folder) from None
    if uncached := failures.passed_over_offline(log):
        raise failures.not_cached(problem, f"It lacks the metadata of a release of {', '.join(uncached)}.")
    entries = pylock.Pylock.from_dict({"packages": [], **tomllib.loads(output)}).packages
    graph = trace.read_graph(log, {e.name: None if e.is_direct else str(e.version) for e in entries})
    packages, of_conda, uploaded = [], {}, {}
    for entry in entries:
        if entry.name in problem.from_conda and not entry.is_direct:
            of_conda[str(entry.name)] = str(entry.version)
            continue
        depends = tuple(sorted(graph.edges[entry.name].items()))
        packages.append(replace(_package(entry, problem, folder), depends=depends))
        if times := [f.upload_time for f in (entry.sdist, *(entry.wheels or ())) if f and f.upload_time]:
            uploaded[str(entry.name)] = min(times).date()
    sizes = {w.hashes.get("sha256", ""): w.size for e in entries for w in e.wheels or () if w.size}
    return Wheels(tuple(packages), of_conda, graph, uploaded, sizes)


def wheels_for(session: Session, requirements: Iterable[str], target: Target, minor: int) -> list[Package]:
    """Published wheels that meet plain requirements, from the default index."""
    indexes = Indexes(session, [Setting("only-binary", ":all:")], Path.cwd())
    return list(solve(Problem(target, f"3.{minor}", indexes, (), first=[*requirements])).packages)


def _compile(problem: Problem, folder: Path, *flags: str) -> tuple[str, str]:
    environ = {**os.environ, **trace.VARIABLES}
    if problem.target.macos:  # or uv assumes macOS 13, and passes over every torch after 2.11
        environ["MACOSX_DEPLOYMENT_TARGET"] = problem.target.macos
    files = {name: text + "\n" for name, text in input_files(problem).items()}
    (folder / "pylock.toml").write_text(files.pop("pylock.toml"), "utf-8")  # uv writes its answer over it
    words, session = [*arguments(problem), *flags], problem.indexes.session
    done = process.run(
        session, words, config=configuration(problem), environ=environ, cwd=folder, files=files
    )
    return done.stdout, done.stderr


def _failure(error: process.UvError, problem: Problem, folder: Path) -> Exception:
    if failures.is_of_unnamed_build(error):
        for line in (line for line in problem.lines if not line.name):
            try:
                _compile(replace(problem, lines=[line], first=()), folder, "--no-deps")
            except process.UvError as alone:
                return failures.typed(alone, problem, line)
    return failures.typed(error, problem)


def _package(entry: pylock.Package, problem: Problem, folder: Path) -> Package:
    """The one file, commit or folder that the target will install."""
    name, version = entry.name, str(entry.version or NO_VERSION)
    editables = [line.url for line in problem.lines if line.editable]
    if git := entry.vcs:
        repository, subdirectory = redact(f"git+{git.url}"), _fragment(git.subdirectory)
        editable = names.repository(repository + subdirectory) in map(names.repository, editables)
        url = f"{repository}@{git.commit_id}{subdirectory}"
        return Package("pip", name, version, url, git.commit_id, editable=editable)
    if entry.directory:
        url = _local(folder / entry.directory.path, problem)
        return Package("pip", name, version, url, editable=url in editables)
    file = entry.archive or _best_file(entry, problem)
    url, sha256 = (file.url or "file:").partition("#")[0], file.hashes.get("sha256", "")
    for line in problem.lines:
        if line.hashes and redact(line.url.partition("#")[0]) == redact(url) and sha256 not in line.hashes:
            what, hint = "the file does not have the listed hash", "Check the file, then fix the hash."
            raise UnavailableSourceError(what, f"Its sha256 is {sha256}.", hint, origin=line.origin)
    if url.startswith("file:"):
        path = Path(os.path.normpath(folder / (file.path or url2pathname(urlsplit(url).path))))
        return Package("pip", name, version, _local(path, problem), sha256_of(path))
    url = problem.indexes.session.credentials.storable(url)
    return Package("pip", name, version, url + _fragment(getattr(file, "subdirectory", None)), sha256)


def _fragment(subdirectory: str | None) -> str:
    return f"#subdirectory={subdirectory}" if subdirectory else ""


def _local(path: Path, problem: Problem) -> str:
    root = problem.indexes.root
    return LOCAL + relative_path(path, root)


def _best_file(entry: pylock.Package, problem: Problem) -> File:
    target = problem.target
    pinned: list[PipRequirement] = [line for line in problem.lines if line.name == entry.name and line.hashes]

    def is_allowed(file: File) -> bool:
        return all(file.hashes.get("sha256") in line.hashes for line in pinned)

    wheels = {wheel.filename: wheel for wheel in entry.wheels or () if is_allowed(wheel)}
    if best := tags.best_wheel(wheels, target, tags.minor_of(problem.python)):
        return wheels[best]
    if entry.sdist and is_allowed(entry.sdist):
        return entry.sdist
    if pinned:
        hint = "Add this platform's hash, or remove --hash: the lock records it anyway."
        what = f"no file of {entry.name} for {target.name} has a listed hash"
        raise NoSolutionError(what, hint=hint, origin=pinned[0].origin)
    what = f"{entry.name} {entry.version} has no file for {target.name}"
    raise NoSolutionError(what, hint="Pin another version.", packages=[entry.name])
