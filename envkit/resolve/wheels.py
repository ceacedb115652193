"""Solve wheels with uv, for a target that need not be this machine."""

import os
import re
import tempfile
import tomllib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from envkit.errors import NoSolutionError
from envkit.legacy import uv
from envkit.lock.model import Package
from envkit.resolve import ages, locations, pylock, uv_inputs
from envkit.resolve.uv_errors import explain
from envkit.resolve.uv_inputs import NOWHERE
from envkit.resolve.uv_inputs import Problem as Problem
from envkit.targets.facts import FAMILY


@dataclass(frozen=True)
class Wheels:
    packages: list[Package]
    """With those that conda provides, whose URL is NOWHERE."""
    notes: list[str]
    uploaded: dict[str, str]
    """When each was published, where the index says."""

    def version(self, name: str) -> str | None:
        return next((package.version for package in self.packages if package.name == name), None)


def solve(problem: Problem) -> Wheels:
    solved, notes = _solve(problem), []
    for source in solved.packages:
        if source.url == NOWHERE or not ages.has_earlier_wheel(source, problem.intent, problem.python):
            continue
        # An earlier release spares the user a compiler, if it holds nothing else back.
        narrower = replace(problem, wheels_only=problem.wheels_only | {source.name})
        with suppress(NoSolutionError):
            other = _solve(narrower)
            moved = [p.name for p in other.packages if solved.version(p.name) not in (None, p.version)]
            is_recent = not ages.is_ancient(other.uploaded.get(source.name), solved.uploaded.get(source.name))
            if moved == [source.name] and is_recent:
                problem, solved = narrower, other
                held = f"{source.name} is held at {other.version(source.name)}"
                notes.append(f"{held}: {source.version} has no wheel for this target")
    notes += ages.slides(solved.packages, solved.uploaded, problem.intent, problem.python)
    return replace(solved, notes=[*problem.workarounds.notes, *notes])


def _solve(problem: Problem) -> Wheels:
    workarounds = problem.workarounds
    while True:
        try:
            entries, warnings = _compile(problem)
        except uv.UvError as error:
            failure = _attributed(error.why, problem)
            if not workarounds.learn(failure, problem.intent):
                raise explain(failure, problem.intent) from None
            continue
        # Conda's packages are shown to uv without requirements, but an extra, as fsspec[http], needs them.
        with_extras = set(re.findall(r"The package `([\w.-]+)==\S+` does not have an extra", warnings))
        if not (unread := with_extras & problem.provided.keys() - workarounds.real_metadata - set(FAMILY)):
            break
        workarounds.real_metadata |= unread
    minor = int(problem.python.split(".")[1])
    packages = [
        Package("pip", entry["name"], entry["version"], NOWHERE)
        if entry["name"] in problem.provided and not entry.keys() & {"vcs", "directory", "archive"}
        else pylock.package(entry, problem.intent, minor)
        for entry in entries
    ]
    uploaded = {
        entry["name"]: str(file["upload-time"])
        for entry in entries
        for file in (entry.get("sdist", {}), *entry.get("wheels", []))
        if "upload-time" in file and entry["name"] not in problem.provided
    }
    return Wheels(packages, [], uploaded)


def _attributed(failure: str, problem: Problem) -> str:
    """uv does not say which of the URLs and paths without a name it failed on, so each is tried alone."""
    intent = problem.intent
    is_of_build = re.search("build backend|Failed to resolve requirements|metadata", failure)
    if not is_of_build or re.search(r"Failed to (download and )?build `|^error: No solution", failure):
        return failure
    for line in intent.pip:
        if line.url and not line.name and line.url not in problem.workarounds.names:
            try:
                _compile(replace(problem, intent=replace(intent, pip=(line,), family=())), "--no-deps")
            except uv.UvError as error:
                return f"Failed to build `{locations.located(line.url, intent.request.root)}`\n{error.why}"
    return failure


def _compile(problem: Problem, *flags: str) -> tuple[list[dict[str, Any]], str]:
    # Left alone, uv assumes macOS 13, and so passes over every torch after 2.11.
    macos = problem.intent.target.macos
    environ = dict(os.environ) | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {})
    config = uv_inputs.configuration(problem)
    with tempfile.TemporaryDirectory(prefix="envkit-") as folder:
        for name, text in uv_inputs.input_files(problem).items():
            Path(folder, name).write_text(text + "\n", "utf-8")
        done = uv.run(
            [*uv_inputs.arguments(problem), *flags], config=config, environ=environ, cwd=Path(folder)
        )
        entries = tomllib.loads(done.stdout).get("packages", [])
        for entry in entries:
            places = [entry.get(key, {}) for key in ("directory", "archive", "sdist")] + entry.get(
                "wheels", []
            )
            for place in (place for place in places if "path" in place):
                place["path"] = os.path.normpath(Path(folder).resolve() / place["path"])
    return entries, done.stderr
