"""Start the project's scripts and import its model modules, in the copy and with no network."""

import os
import re
import shutil
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from envkit import parallel, processes
from envkit.install.runtime import Runtime
from envkit.proof.loading.causes import explain
from envkit.proof.loading.model import LoadFailure, Wanted
from envkit.proof.loading.trials import Loader
from envkit.revive.project_copy import ProjectCopy
from envkit.revive.reading.entry_scripts import EntryScript, Role

QUIET_SECONDS = 20
"""A script that has imported nothing new for this long has got past its imports, and is stopped."""
_PLACE = re.compile(r"XDG_\w+|TORCH_HOME|\w*CACHE\w*|\w+_DIR")
"""The variables that tell libraries where to write."""


class ScriptResult(NamedTuple):
    name: str
    role: Role
    status: Literal["runs", "starts", "fails"]
    """A script that `starts` got past its imports, and then stopped for lack of something like its data."""
    detail: str


def script_results(entries: Sequence[EntryScript], found: Sequence[LoadFailure]) -> list[ScriptResult]:
    """Return how each entry went, from all that its trial found."""
    failures = {failure.asked_as: failure for failure in found}

    def result_of(entry: EntryScript) -> ScriptResult:
        failure = failures.get(entry.name)
        if not failure:
            return ScriptResult(
                entry.name, entry.role, "runs", "imported" if entry.is_only_imported else "--help"
            )
        if failure.kind == "stopped":
            return ScriptResult(entry.name, entry.role, "starts", failure.error)
        cause = failures[failure.what] if failure.kind == "blocked" else failure
        return ScriptResult(entry.name, entry.role, "fails", cause.error)

    return list(map(result_of, entries))


def run_entries(entries: Sequence[EntryScript], runtime: Runtime, copy: ProjectCopy) -> list[LoadFailure]:
    """Return how the entries failed, or why they stopped early. One that ran to its end is left out.

    Each script has a process of its own, and the model modules of one folder share theirs.
    """
    groups: dict[object, list[Wanted]] = {}
    for entry in entries:
        key = entry.start.folder if entry.role == Role.MODEL else entry.name
        groups.setdefault(key, []).append(_wanted(entry, runtime, copy))
    # What the scripts download or log must not land in the user's home.
    environ = {name: value for name, value in runtime.environ.items() if not _PLACE.fullmatch(name)}
    environ |= {"HOME": str(copy.home), "MPLBACKEND": "agg", "WANDB_MODE": "disabled"}

    def run(group: list[Wanted]) -> list[LoadFailure]:
        loader = Loader(runtime.python, environ, QUIET_SECONDS, has_gpu=False, wrapper=_without_network())
        loader.load_remaining(group)
        return [failure for wanted in group if (failure := _outcome(wanted, loader))]

    return [
        failure for found in parallel.each(run, groups.values(), os.cpu_count() or 1) for failure in found
    ]


def blocked(entry: EntryScript, failed: Collection[str]) -> LoadFailure:
    """Return the failure of an entry that was not started, since these imports of its own fail."""
    return LoadFailure(entry.name, "", "blocked", "entry", min(failed), "its imports fail")


def _wanted(entry: EntryScript, runtime: Runtime, copy: ProjectCopy) -> Wanted:
    start = entry.start
    folder, file = copy.in_copy(str(start.folder)), start.file and copy.in_copy(str(start.file))
    how = {
        "folder": folder,
        "file": file,
        "module": start.module,
        "paths": [str(Path(file).parent) if file else folder, *_relative_pythonpath(runtime, folder)],
        "unread": [copy.in_copy(str(each)) for each in entry.script.unread],
        "of_python": [
            text for text, each in entry.script.imports.items() if each.of.top in sys.stdlib_module_names
        ],
        "only_import": entry.is_only_imported,
    }
    return Wanted(entry.name, entry=how)


def _relative_pythonpath(runtime: Runtime, folder: str) -> list[str]:
    """Return PYTHONPATH's relative entries as seen from the folder. The job itself starts in another."""
    entries = filter(None, runtime.environ.get("PYTHONPATH", "").split(os.pathsep))
    return [str(Path(folder, each)) for each in entries if not Path(each).is_absolute()]


def _outcome(wanted: Wanted, loader: Loader) -> LoadFailure | None:
    result = loader.results[wanted.name]
    stopped = LoadFailure(wanted.name, "", "stopped", "entry", wanted.name, result.why_not_used)
    if not result.errors:
        return stopped if result.why_not_used else None
    if result.errors[0].ending == "hung":
        return replace(stopped, error=f"it was still running after {QUIET_SECONDS} s")
    if excused := loader.weighed(wanted).excused:
        return replace(stopped, error=excused[0][1])
    return explain(wanted, result.errors[0])


@cache
def _without_network() -> tuple[str, ...]:
    """Return the words that start a program with no network, or none where the system does not allow that."""
    words = ("unshare", "--map-root-user", "--net")
    if sys.platform != "linux" or not shutil.which("unshare"):
        return ()
    return () if processes.run([*words, "true"]).returncode else words
