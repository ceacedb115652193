"""Say why a lock no longer fits its manifest."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from envkit.lock.model import Lock
from envkit.manifest.local_projects import stated_version
from envkit.manifest.names import rules_out
from envkit.manifest.request import LOCAL_FILES, LOCAL_PROJECTS, LOCAL_VERSIONS, Request
from envkit.manifest.source import LOCAL, LocalSource
from envkit.manifest.variables import is_secret_template
from envkit.secrets import NOT_STORED, is_secret, variables_in, variables_written_out


def stale_reasons(lock: Lock, request: Request) -> list[str]:
    """Return a sentence for each difference between the request and the lock. A fresh lock has none."""
    reasons = _changed_target(lock, request)
    asked, summary = _without_unsolved_groups(lock.asked, request), request.summary()
    asked = _without_absent_package(asked, request)
    for part in sorted(asked.keys() | summary.keys()):
        before, now = asked.get(part, []), summary.get(part, [])
        if part == "variables":
            reasons += _changed_variables(lock, request)
        elif part == LOCAL_VERSIONS and not before:
            reasons += _broken_bounds(lock, request)
        elif part == LOCAL_FILES and lock.format == 1:
            continue  # that format did not record them
        elif before != now:
            reasons += _changed_lines(part, before, now)
    return reasons + _values_written_out(lock, request)


def only_local_projects_changed(lock: Lock, request: Request) -> bool:
    """Return whether a stale lock would be fresh, if it had the local projects as they are now."""
    summary = request.summary()
    local = {part: summary.get(part, []) for part in (LOCAL_PROJECTS, LOCAL_FILES, LOCAL_VERSIONS)}
    return not stale_reasons(replace(lock, asked=lock.asked | local), request)


def is_fresh_without(lock: Lock, request: Request, folders: Collection[Path]) -> bool:
    """Return whether a lock fits the request in all but what it says of these local projects."""
    sources = [line.source for line in request.pip if isinstance(line.source, LocalSource)]
    starts = tuple(
        source.path + after for source in sources if source.under(request.root) in folders for after in " /"
    )
    asked, summary = dict(lock.asked), request.summary()
    for part in (LOCAL_PROJECTS, LOCAL_FILES, LOCAL_VERSIONS):
        others = [line for line in asked.get(part, []) if not line.startswith(starts)]
        lines = [*others, *(line for line in summary.get(part, []) if line.startswith(starts))]
        asked[part] = summary.get(part, []) if sorted(lines) == sorted(summary.get(part, [])) else lines
    return not stale_reasons(replace(lock, asked=asked), request)


def _without_unsolved_groups(asked: dict[str, list[str]], request: Request) -> dict[str, list[str]]:
    """Drop the lines of the groups that the target did not install, and no longer solves."""
    relevant = {*request.solved_groups, *asked.get("installed groups", ())}
    members = [line.partition(": ")[::2] for line in asked.get("groups", [])]
    kept = [(group, line) for group, line in members if group in relevant]
    gone = {line for _, line in members} - {line for _, line in kept}
    result = asked | {"groups": [f"{group}: {line}" for group, line in kept]}
    for manager in ("conda", "pip"):
        result[manager] = [
            line
            for line in asked.get(manager, [])
            if f"{manager} {line.removeprefix('-c ').partition(' --hash')[0]}" not in gone
        ]
    return result


def _without_absent_package(asked: dict[str, list[str]], request: Request) -> dict[str, list[str]]:
    """Drop the project's own line where its code is absent, as in a pack or the first stage of an image."""
    if not request.own_package or any(line.name == request.own_package for line in request.pip):
        return asked
    return asked | {"pip": [line for line in asked["pip"] if line != f"-e {request.own_package} @ {LOCAL}."]}


def _changed_target(lock: Lock, request: Request) -> list[str]:
    locked, declared = lock.target.to_json(), request.target.to_json()
    return [
        f"target: {key} is {declared.get(key, 'unset')}, but was {locked.get(key, 'unset')}"
        for key in sorted(locked.keys() | declared.keys())
        if locked.get(key) != declared.get(key)
    ]


def _changed_lines(part: str, before: list[str], now: list[str]) -> list[str]:
    """Describe how one part of the summary has changed."""
    added, removed = sorted(set(now) - set(before)), sorted(set(before) - set(now))
    if part == LOCAL_PROJECTS:
        return [f"the requirements of {path} may have changed" for path in _by_path(added)]
    if part == LOCAL_FILES:
        return [f"{path} has changed" for path in _by_path([*added, *removed])]
    if part == LOCAL_VERSIONS:
        # A project that came or went is reported with the pip lines.
        was = _by_path(removed)
        changed = {path: version for path, version in _by_path(added).items() if path in was}
        return [
            f"the version of {path} is {version}, but was {was[path]}" for path, version in changed.items()
        ]
    reasons, paired = [], set()
    replaced = {_package_in(line): line for line in removed} if part in ("conda", "pip") else {}
    for line in added:
        old = replaced.pop(_package_in(line), None)
        reasons.append(f"{part}: {line} was added" + (f" in place of {old}" if old else ""))
        paired.add(old)
    for line in (line for line in removed if line not in paired):
        name, _, value = line.partition("=")
        is_leak = part == "run-variables" and is_secret_template(name, value)
        reasons.append(_holds_secret(name) if is_leak else f"{part}: {line} was removed")
    return reasons or [f"{part}: the order changed"]


def without_secret_values(lock: Lock) -> Lock:
    """Return the lock without the secrets that an earlier envkit took for ordinary variables."""
    leaked = {name for name, value in lock.literal_variables.items() if is_secret(name, value)}
    leaked_templates = {name for name, value in lock.run_variables.items() if is_secret_template(name, value)}
    if not leaked and not leaked_templates:
        return lock
    asked = dict(lock.asked)
    for part, names in (("variables", leaked), ("run-variables", leaked_templates)):
        if part in asked:
            pairs = (line.partition("=")[::2] for line in asked[part])
            asked[part] = [f"{name}={NOT_STORED if name in names else value}" for name, value in pairs]
    return replace(lock, asked=asked, variables=lock.variables | dict.fromkeys(leaked, NOT_STORED))


def _package_in(line: str) -> str:
    """Return the package's name that a summary's line starts with, and the -c of a constraint."""
    return re.split(r"(?<!^-c)[^\w.:/-]", line.removeprefix("-e "), maxsplit=1)[0]


def _by_path(lines: list[str]) -> dict[str, str]:
    """Split the lines of a local part of the summary into each path and its digest or version."""
    return {path: value for path, _, value in (line.rpartition(" ") for line in lines)}


def _broken_bounds(lock: Lock, request: Request) -> list[str]:
    """For a lock that records no local versions, name each one that a locked package does not accept."""
    reasons = []
    for local in lock.packages:
        if not isinstance(local.source, LocalSource):
            continue
        version = stated_version(local.source.under(request.root))
        for package in lock.of("pip"):
            bound = dict(package.depends).get(local.name, "")
            if version and rules_out(bound, version):
                needs = f"{package.name} needs {local.name}{bound}"
                reasons.append(f"the version of {local.source.path} is {version}, but {needs}")
    return reasons


def _changed_variables(lock: Lock, request: Request) -> list[str]:
    """Compare the variables themselves, because the summary of format 1 dropped what came before an @."""
    before, now = lock.variables, request.target.variables | request.variables
    reasons = []
    for name in sorted(before.keys() | now.keys()):
        if before.get(name) == now.get(name):
            continue
        if before.get(name, NOT_STORED) != NOT_STORED and is_secret(name, before[name]):
            reasons.append(_holds_secret(name))
            continue
        if name in now:
            reasons.append(f"variables: {name}={now[name]} was added")
        if name in before:
            reasons.append(f"variables: {name}={before[name]} was removed")
    return reasons


def _values_written_out(lock: Lock, request: Request) -> list[str]:
    """Name the URL variables whose values the lock spells out, as envkit 0.1.0 did with short ones."""
    templates = [
        *(channel.name for channel in request.channels),
        *(spec.channel for spec in request.conda),
        *(line.url for line in request.pip),
        *(option.value for option in request.pip_options),
    ]
    urls = [package.url for package in lock.packages]
    names = {
        name for text in set(templates) if variables_in(text) for name in variables_written_out(text, urls)
    }
    return [f"the lock holds the value of {name}, which locking again takes out" for name in sorted(names)]


def _holds_secret(name: str) -> str:
    return f"variables: the lock holds the secret in {name}, which locking again takes out"
