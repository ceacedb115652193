"""pixi.toml, or [tool.pixi] of a pyproject.toml."""

import re
import shlex

from envkit.commands.init.found import MAIN, Found, Table, add_index, group_name, listed, reference
from envkit.manifest.names import pypi_name
from envkit.targets.facts import FAMILY
from envkit.targets.target import MACHINES, name_for

_SELECTORS = {
    **{"linux-64": "linux64", "linux-aarch64": "aarch64", "osx-64": "osx64", "osx-arm64": "arm64"},
    **{"win-64": "win", "win": "win", "linux": "linux", "osx": "osx", "unix": "unix"},
}
_LISTS = ("dependencies", "pypi-dependencies")
_PART_KEYS = (*_LISTS, "target", "tasks")
_TOP_KEYS = ("workspace", "project", "feature", "environments", "activation", "pypi-options", "constraints")
_DESCRIPTIONS = ("name", "version", "description", "authors", "license", "readme", "homepage", "repository")


def read_pixi(pixi: Table, found: Found) -> None:
    workspace: Table = pixi.get("workspace") or pixi.get("project", {})
    found.channels += _channels(workspace)
    _read_part(pixi, found, MAIN)
    found.leave_others(pixi, (*_PART_KEYS, *_TOP_KEYS, "system-requirements", "$schema"), found.source.name)
    known = (*_DESCRIPTIONS, "channels", "platforms", "exclude-newer")
    found.leave_others(workspace, known, "pixi's workspace")
    if "exclude-newer" in workspace:
        found.set_exclude_newer(workspace["exclude-newer"])
    found.add_bounds("constraints", [_conda_line(*each) for each in pixi.get("constraints", {}).items()])
    _read_features(pixi, found)
    _read_pypi_options(pixi.get("pypi-options", {}), found)
    for name, value in pixi.get("activation", {}).get("env", {}).items():
        if "PIXI_" in value:
            found.leave(f"the variable {name}, which needs pixi's own")
        else:
            (found.settings.setdefault("run-variables", {}) if "$" in value else found.variables)[name] = (
                value
            )
    found.leave_others(pixi.get("activation", {}), ["env"], "pixi's activation")
    _read_platforms(workspace.get("platforms", []), pixi.get("system-requirements", {}), found)


def _read_part(part: Table, found: Found, group: str, selector: str = "") -> None:
    for name, wanted in part.get("dependencies", {}).items():
        if isinstance(wanted, dict) and wanted.keys() & {"path", "git", "url"}:
            found.leave(f"{name}, a conda package that pixi builds or fetches by URL")
        else:
            found.conda[group_name(group), selector].append(_conda_line(name, wanted))
    for name, wanted in part.get("pypi-dependencies", {}).items():
        found.add_pip(_pip_line(name, wanted, found), group, selector)
        if isinstance(wanted, dict) and "index" in wanted:
            add_index(found, "extra-index-url", wanted["index"])
    for name, task in part.get("tasks", {}).items():
        _read_task(name, task if isinstance(task, dict) else {"cmd": task}, found, selector)
    for platform, own in part.get("target", {}).items():
        if platform in _SELECTORS:
            _read_part(own, found, group, _SELECTORS[platform])
            found.leave_others(own, _PART_KEYS, f"pixi's target {platform}")
        else:
            found.leave(f"the lines for {platform}")


def _read_features(pixi: Table, found: Found) -> None:
    """Groups share one solve, so features that choose between versions or builds cannot be groups."""
    default = pixi.get("environments", {}).get("default", [])
    found.default_groups = defaults = default.get("features", []) if isinstance(default, dict) else default
    features = pixi.get("feature", {})
    taken = _ranges(pixi)
    for name in sorted(features, key=lambda name: name not in defaults):
        feature, ranges = features[name], _ranges(features[name])
        clashes = [key for key in ranges if key in taken and "*" != ranges[key] != taken[key] != "*"]
        clashes += [key for key in ranges if key in ("python", *FAMILY) and key in taken]
        if clashes and name not in defaults:
            found.leave(
                f"the feature {name}, which chooses another {clashes[0]}. Give it a target of its own"
            )
            continue
        taken |= ranges
        found.channels += _channels(feature)
        _read_part(feature, found, MAIN if ranges.keys() & {"python", *FAMILY} else name)
        found.leave_others(feature, (*_PART_KEYS, "channels"), f"the feature {name}")
    if others := [name for name in pixi.get("environments", {}) if name != "default"]:
        found.leave(f"the environments {', '.join(others)}. A target's `groups:` chooses among the features")


def _ranges(part: Table) -> dict[str, object]:
    pairs = (pair for key in _LISTS for pair in part.get(key, {}).items())
    return {pypi_name(re.sub("-(cpu|gpu)$", "", name)) or name: wanted for name, wanted in pairs}


def _channels(table: Table) -> list[str]:
    channels = [each["channel"] if isinstance(each, dict) else each for each in table.get("channels", [])]
    return ["conda-forge" if each.rstrip("/").endswith("/conda-forge") else each for each in channels]


def _conda_line(name: str, wanted: str | Table) -> str:
    table = {"version": wanted} if isinstance(wanted, str) else wanted
    version, build = table.get("version", "*"), table.get("build", "")
    name = f"{table['channel']}::{name}" if "channel" in table else name
    return name if (version, build) == ("*", "") else f"{name} {version} {build}".strip()


def _pip_line(name: str, wanted: str | Table, found: Found) -> str:
    table = {"version": wanted} if isinstance(wanted, str) else wanted
    name += f"[{','.join(table['extras'])}]" if table.get("extras") else ""
    version = table.get("version", "*")
    line = reference(name, table, found.source.parent) or name + ("" if version == "*" else version)
    return f"{line} ; {table['env-markers']}" if "env-markers" in table else line


def _read_task(name: str, task: Table, found: Found, selector: str) -> None:
    tasks = found.settings.get("tasks", {})
    if needs := sorted(task.keys() - {"cmd", "description", "inputs", "outputs"}):
        found.leave(f"the task {name}, which has {', '.join(needs)}")
    elif selector or name in tasks or not isinstance(listed(task["cmd"])[0], str):
        found.leave(f"the task {name}, which is more than one plain command")
    else:
        command = task["cmd"] if isinstance(task["cmd"], str) else shlex.join(task["cmd"])
        found.settings["tasks"] = tasks | {name: command}


def _read_pypi_options(options: Table, found: Found) -> None:
    for key in ("index-url", "extra-index-urls"):
        for url in listed(options.get(key, [])):
            add_index(found, key.removesuffix("s"), url)
    for links in options.get("find-links", []):
        add_index(found, "find-links", links.get("url") or (found.source.parent / links["path"]).as_uri())
    overrides = options.get("dependency-overrides", {})
    found.add_bounds("overrides", [_pip_line(name, wanted, found) for name, wanted in overrides.items()])
    known = ["index-url", "extra-index-urls", "find-links", "dependency-overrides"]
    if isinstance(options.get("no-build-isolation"), list):
        found.settings["no-build-isolation"] = options["no-build-isolation"]
        known.append("no-build-isolation")
    found.leave_others(options, known, "pixi's pypi-options")


def _read_platforms(platforms: list[str | Table], system: Table, found: Found) -> None:
    """conda-forge's torch stays conda-forge's."""
    lines = [line for lines in found.conda.values() for line in lines]
    has_conda_torch = any(re.match(r"(conda-forge::)?pytorch(-[cg]pu)?( |$)", line) for line in lines)
    has_wheel = any(line.name == "torch" for part in found.pip.values() for line in part.requirements)
    wants_cuda = "cuda" in system or any(re.match(r"(\S+::)?pytorch(-gpu|-cuda| .* cuda)", s) for s in lines)
    for each in platforms:
        platform = each if isinstance(each, str) else each.get("platform") or each["name"]
        if platform not in MACHINES.values():
            found.leave(f"the platform {platform}")
            continue
        # PyPI's torch for Linux is the CUDA build.
        is_cuda = (
            wants_cuda
            or (isinstance(each, dict) and "cuda" in each)
            or (has_wheel and platform == "linux-64")
        )
        settings = {"source": "conda-forge"} if has_conda_torch and "pytorch" not in found.channels else {}
        if platform.startswith("osx") and "macos" in system:
            settings["macos"] = system["macos"]
        if platform.startswith("linux") and "libc" in system:
            settings["glibc"] = (
                system["libc"]["version"] if isinstance(system["libc"], dict) else system["libc"]
            )
        found.targets[name_for(platform, "cuda" if is_cuda else "cpu")] = settings
    found.leave_others(system, ("cuda", "macos", "libc"), "pixi's system-requirements")
