"""Read pixi.toml, or the [tool.pixi] table of a pyproject.toml."""

import re
import shlex
from fnmatch import fnmatchcase
from pathlib import Path

from envkit.commands.init.found import (
    MAIN,
    Collected,
    Table,
    add_index,
    as_list,
    group_name,
)
from envkit.manifest.cooldown import EXEMPT_KEY, is_no_wait
from envkit.manifest.names import pypi_name
from envkit.manifest.pyproject.listed import remote_url
from envkit.targets.facts import FAMILY
from envkit.targets.target import MACHINES, name_for

_SELECTORS = {
    **{"linux-64": "linux64", "linux-aarch64": "aarch64", "osx-64": "osx64", "osx-arm64": "arm64"},
    **{"win-64": "win", "win": "win", "linux": "linux", "osx": "osx", "unix": "unix"},
}
_LISTS = ("dependencies", "pypi-dependencies")
_PART_KEYS = (*_LISTS, "target", "tasks")
_TOP_KEYS = ("workspace", "project", "feature", "environments", "activation", "pypi-options", "constraints")
_OWN_COOLDOWNS = ("exclude-newer", "pypi-exclude-newer")
_DESCRIPTIONS = ("name", "version", "description", "authors", "license", "readme", "homepage", "repository")


def read_pixi(pixi: Table, found: Collected) -> None:
    """Collect a pixi workspace's packages, features, tasks, variables and platforms."""
    workspace: Table = pixi.get("workspace") or pixi.get("project", {})
    found.channels += _channels(workspace)
    pixi = _with_inherited(pixi, workspace.get("dependencies", {}))
    _read_part(pixi, found, MAIN, workspace)
    found.skip_unknown_keys(
        pixi, (*_PART_KEYS, *_TOP_KEYS, *_OWN_COOLDOWNS, "system-requirements", "$schema"), found.source.name
    )
    known = (*_DESCRIPTIONS, "channels", "platforms", "exclude-newer", "dependencies")
    found.skip_unknown_keys(workspace, known, "pixi's workspace")
    if "exclude-newer" in workspace:
        found.set_exclude_newer(workspace["exclude-newer"])
    for table in _OWN_COOLDOWNS:
        for name, value in pixi.get(table, {}).items():
            if is_no_wait(str(value)):
                found.settings.setdefault(EXEMPT_KEY, []).append(name)
            else:
                found.skip(f"the {table} of {name}")
    found.add_bounds("constraints", [_conda_line(*each) for each in pixi.get("constraints", {}).items()])
    _read_features(pixi, found, workspace)
    _read_pypi_options(pixi.get("pypi-options", {}), found)
    for name, value in pixi.get("activation", {}).get("env", {}).items():
        if "PIXI_" in value:
            found.skip(f"the variable {name}, which needs pixi's own")
        elif "$" in value:
            found.settings.setdefault("run-variables", {})[name] = value
        else:
            found.variables[name] = value
    found.skip_unknown_keys(pixi.get("activation", {}), ["env"], "pixi's activation")
    _read_platforms(workspace.get("platforms", []), pixi.get("system-requirements", {}), found)


def _with_inherited(table: Table, shared: Table) -> Table:
    """Return the table with each `NAME = {workspace = true}` in it replaced by the workspace's entry."""
    result = {}
    for key, value in table.items():
        if isinstance(value, dict) and value.get("workspace") is True and key in shared:
            inherited = {"version": shared[key]} if isinstance(shared[key], str) else shared[key]
            value = inherited | {name: own for name, own in value.items() if name != "workspace"}
        result[key] = _with_inherited(value, shared) if isinstance(value, dict) else value
    return result


def _read_part(part: Table, found: Collected, group: str, workspace: Table, selector: str = "") -> None:
    """Collect the packages and tasks of the workspace, of a feature, or of one platform of either."""
    for name, wanted in part.get("dependencies", {}).items():
        if isinstance(wanted, dict) and wanted.keys() & {"path", "git", "url"}:
            found.skip(f"{name}, a conda package that pixi builds or fetches by URL")
        else:
            found.conda[group_name(group), selector].append(_conda_line(name, wanted))
    for name, wanted in part.get("pypi-dependencies", {}).items():
        found.add_pip(_pip_line(name, wanted, found), group, selector)
        if isinstance(wanted, dict) and "index" in wanted:
            add_index(found, "extra-index-url", wanted["index"])
    for name, task in part.get("tasks", {}).items():
        _read_task(name, task if isinstance(task, dict) else {"cmd": task}, found, selector)
    for platform, own in part.get("target", {}).items():
        if machines := _selector_of(platform, workspace.get("platforms", [])):
            _read_part(own, found, group, workspace, machines)
            found.skip_unknown_keys(own, _PART_KEYS, f"pixi's target {platform}")
        else:
            found.skip(f"the lines for {platform}")


def _selector_of(pattern: str, platforms: list[str | Table]) -> str:
    """Return the selector for one of pixi's targets: a system, a subdir, or the name of a platform."""
    if pattern in _SELECTORS:
        return _SELECTORS[pattern]
    tables = list(map(_as_table, platforms))
    with_cuda = {each["platform"] for each in tables if "cuda" in each}
    terms = []
    for each in tables:
        if fnmatchcase(each["name"], pattern) and each["platform"] in _SELECTORS:
            term = _SELECTORS[each["platform"]]
            if each["platform"] in with_cuda:
                term += " and cuda" if "cuda" in each else " and not cuda"
            terms.append(term)
    return " or ".join(dict.fromkeys(terms))


def _as_table(platform: str | Table) -> Table:
    """Return an entry of `platforms` with its subdir, and the name that pixi gives it if it has none."""
    table = {"platform": platform} if isinstance(platform, str) else platform
    subdir = table.get("platform") or table["name"]
    versions = [f"{key}-{value}".replace(".", "-") for key, value in table.items() if key != "platform"]
    return {"name": "-".join([subdir, *versions])} | table | {"platform": subdir}


def _read_features(pixi: Table, found: Collected, workspace: Table) -> None:
    """Turn features into groups.

    Groups share one solve, so a feature that chooses another version or build of a package is skipped.
    """
    default = pixi.get("environments", {}).get("default", [])
    defaults = default.get("features", []) if isinstance(default, dict) else default
    found.default_groups = defaults
    features = pixi.get("feature", {})
    taken = _ranges(pixi)
    for name in sorted(features, key=lambda name: name not in defaults):
        feature, ranges = features[name], _ranges(features[name])
        shared = [key for key in ranges if key in taken]
        clashes = [
            key for key in shared if ranges[key] != taken[key] and "*" not in (ranges[key], taken[key])
        ]
        clashes += [key for key in shared if key in ("python", *FAMILY)]
        if clashes and name not in defaults:
            found.skip(f"the feature {name}, which chooses another {clashes[0]}. Give it a target of its own")
            continue
        taken |= ranges
        found.channels += _channels(feature)
        _read_part(feature, found, MAIN if ranges.keys() & {"python", *FAMILY} else name, workspace)
        found.skip_unknown_keys(feature, (*_PART_KEYS, "channels"), f"the feature {name}")
    if others := [name for name in pixi.get("environments", {}) if name != "default"]:
        found.skip(f"the environments {', '.join(others)}. A target's `groups:` chooses among the features")


def _ranges(part: Table) -> dict[str, object]:
    """Return what a part asks of each package, by the package's name on PyPI."""
    pairs = (pair for key in _LISTS for pair in part.get(key, {}).items())
    return {pypi_name(re.sub("-(cpu|gpu)$", "", name)) or name: wanted for name, wanted in pairs}


def _channels(table: Table) -> list[str]:
    """Return a table's channels, with any mirror of conda-forge as conda-forge."""
    channels = [each["channel"] if isinstance(each, dict) else each for each in table.get("channels", [])]
    return ["conda-forge" if each.rstrip("/").endswith("/conda-forge") else each for each in channels]


def _conda_line(name: str, wanted: str | Table) -> str:
    table = {"version": wanted} if isinstance(wanted, str) else wanted
    version, build = table.get("version", "*"), table.get("build", "")
    name = f"{table['channel']}::{name}" if "channel" in table else name
    return name if (version, build) == ("*", "") else f"{name} {version} {build}".strip()


def _pip_line(name: str, wanted: str | Table, found: Collected) -> str:
    table = {"version": wanted} if isinstance(wanted, str) else wanted
    if table.get("extras"):
        name += f"[{','.join(table['extras'])}]"
    version = table.get("version", "*")
    line = _direct_reference(name, table, found.source.parent) or name + ("" if version == "*" else version)
    return f"{line} ; {table['env-markers']}" if "env-markers" in table else line


def _direct_reference(name: str, table: Table, folder: Path) -> str | None:
    """Return the pip line for a table that names a repository, a URL or a path, or else None."""
    if url := remote_url(table):
        return f"{name} @ {url}"
    if "path" in table:
        return f"{'-e ' if table.get('editable') else ''}{name} @ {(folder / table['path']).as_uri()}"
    return None


def _read_task(name: str, task: Table, found: Collected, selector: str) -> None:
    """Collect a task if it is one plain command for every platform, and otherwise skip it."""
    tasks = found.settings.get("tasks", {})
    if unsupported := sorted(task.keys() - {"cmd", "description", "inputs", "outputs"}):
        found.skip(f"the task {name}, which has {', '.join(unsupported)}")
    elif selector or name in tasks or not isinstance(as_list(task["cmd"])[0], str):
        found.skip(f"the task {name}, which is more than one plain command")
    else:
        command = task["cmd"] if isinstance(task["cmd"], str) else shlex.join(task["cmd"])
        found.settings["tasks"] = tasks | {name: command}


def _read_pypi_options(options: Table, found: Collected) -> None:
    """Collect the indexes, overrides and build settings of [pypi-options]."""
    for key in ("index-url", "extra-index-urls"):
        for url in as_list(options.get(key, [])):
            add_index(found, key.removesuffix("s"), url)
    for links in options.get("find-links", []):
        add_index(found, "find-links", links.get("url") or (found.source.parent / links["path"]).as_uri())
    overrides = options.get("dependency-overrides", {})
    found.add_bounds("overrides", [_pip_line(name, wanted, found) for name, wanted in overrides.items()])
    known = ["index-url", "extra-index-urls", "find-links", "dependency-overrides"]
    if isinstance(options.get("no-build-isolation"), list):
        found.settings["no-build-isolation"] = options["no-build-isolation"]
        known.append("no-build-isolation")
    found.skip_unknown_keys(options, known, "pixi's pypi-options")


def _read_platforms(platforms: list[str | Table], system: Table, found: Collected) -> None:
    """Declare a target for each platform. A project that takes torch from conda-forge keeps doing so."""
    lines = [line for lines in found.conda.values() for line in lines]
    has_conda_torch = any(re.match(r"(conda-forge::)?pytorch(-[cg]pu)?( |$)", line) for line in lines)
    has_wheel = any(line.name == "torch" for part in found.pip.values() for line in part.requirements)
    wants_cuda = "cuda" in system or any(re.match(r"(\S+::)?pytorch(-gpu|-cuda| .* cuda)", s) for s in lines)
    tables = list(map(_as_table, platforms))
    says_where_cuda_is = any("cuda" in each for each in tables)
    for each in tables:
        platform = each["platform"]
        if platform not in MACHINES.values():
            found.skip(f"the platform {platform}")
            continue
        # PyPI's torch for Linux is the CUDA build.
        is_cuda = (
            "cuda" in each if says_where_cuda_is else wants_cuda or (has_wheel and platform == "linux-64")
        )
        settings = {"source": "conda-forge"} if has_conda_torch and "pytorch" not in found.channels else {}
        base = name_for(platform, "cuda" if is_cuda else "cpu")
        settings |= _machine_settings(system | each)
        if found.targets.setdefault(base, settings) != settings:
            found.targets[group_name(each["name"])] = {"base": base} | settings
    found.skip_unknown_keys(system, ("cuda", "macos", "libc"), "pixi's system-requirements")


def _machine_settings(machine: Table) -> dict[str, str]:
    """Return a target's settings for the versions that one of pixi's platforms declares."""
    libc, cuda = machine.get("glibc") or machine.get("libc"), machine.get("cuda")
    settings = {"gpu": cuda.get("arch") if isinstance(cuda, dict) else None}
    if machine["platform"].startswith("osx"):
        settings["macos"] = machine.get("macos") or machine.get("osx")
    if machine["platform"].startswith("linux"):
        settings["glibc"] = libc["version"] if isinstance(libc, dict) else libc
    return {key: value for key, value in settings.items() if value}
