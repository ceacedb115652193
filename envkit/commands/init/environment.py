"""What was asked for in an existing conda or virtual environment, at the versions that it has now.

Dependencies of those packages are only preferred in the lock: many belong to this machine's platform.
"""

import ast
import json
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from envkit.commands.init.found import Import
from envkit.errors import InputError
from envkit.files import relative_path
from envkit.install.runtime import runtime_of_python
from envkit.lock.imported import ANY_PLATFORM
from envkit.manifest import names
from envkit.manifest.starter import Draft
from envkit.net.session import Session
from envkit.targets.facts import FAMILY

_ASK = "import sys; print(ascii(['%d.%d' % sys.version_info[:2], sys.prefix, sys.path]))"
_INSTALLERS = ("python", "pip", "setuptools", "wheel")
# Code leans on these directly, even where they came as another package's dependency.
_ALWAYS_PINNED = (*FAMILY, "numpy")


def draft_of_environment(given: str, root: Path, session: Session) -> Import:
    version, prefix, search_path = _ask(given)
    records = [json.loads(path.read_bytes()) for path in sorted(Path(prefix, "conda-meta").glob("*.json"))]
    listed = list(distributions(path=list(filter(None, search_path))))
    installed = {canonicalize_name(each.name): each for each in reversed(listed) if "Name" in each.metadata}
    owned = {part for record in records for file in record.get("files", []) for part in file.split("/")}
    owned_names = {canonicalize_name(part.partition("-")[0]) for part in owned if part.endswith("egg-info")}
    from_pip = {
        name: found
        for name, found in sorted(installed.items())
        if _installer(found) != "conda" and (_installer(found) or name not in owned_names)
    }

    needed = _needed(installed.values()) | {
        names.pypi_name(re.split(r"[^\w.-]", dependency)[0]) or dependency.split()[0]
        for record in records
        for dependency in record.get("depends", [])
    }
    asked = _asked_of_conda(Path(prefix))

    def is_top(name: str, was_asked: bool) -> bool:
        if name in _INSTALLERS or names.matches_any(name, names.known("cuda_only")):
            return False
        return was_asked or name in _ALWAYS_PINNED or name not in needed

    conda = [
        record
        for record in records
        if (name := names.pypi_name(record["name"]) or record["name"]) not in from_pip
        and is_top(name, record["name"] in asked)
        and not names.matches_any(record["name"], names.known("platform_only"))
    ]
    pip = [
        _pip_line(name, found, root) for name, found in from_pip.items() if is_top(name, _was_asked(found))
    ]
    left = len(records) + len(from_pip) - len(conda) - len(pip)
    note = f"{left} more packages there are dependencies or installers, and are left to the lock"
    channels = [_channel(record, session) for record in conda]
    draft = Draft(
        conda=[f"python={version}", *(f"{record['name']}={record['version']}" for record in conda)],
        pip=pip,
        channels=list(dict.fromkeys([*filter(None, channels), "conda-forge"])),
    )
    versions = {
        f"conda:{each['name']}": f"{each['version']} {each.get('build', '')}".strip() for each in records
    }
    versions |= {f"pip:{name}": found.version for name, found in from_pip.items()}
    return Import(
        draft,
        [note] if left else [],
        versions={ANY_PLATFORM: versions},
        versions_from="the imported environment",
    )


def _ask(given: str) -> tuple[str, str, list[str]]:
    python = runtime_of_python(given).python
    try:
        done = subprocess.run(
            [python, "-E", "-s", "-c", _ASK], stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
        version, prefix, search_path = ast.literal_eval(done.stdout.decode(errors="replace").splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired, SyntaxError, ValueError, IndexError):
        why = f"{python} did not run as Python 3."
        hint = "Check that it still works."
        raise InputError(f"cannot read the environment at {given}", why, hint) from None
    return version, prefix, search_path


def _installer(distribution: Distribution) -> str:
    return (distribution.read_text("INSTALLER") or "").strip()


def _was_asked(distribution: Distribution) -> bool:
    """Only pip's mark tells: uv puts it on everything."""
    has_mark = _installer(distribution) == "pip" and distribution.read_text("REQUESTED") is not None
    return has_mark or bool(_origin(distribution).keys() & {"vcs_info", "dir_info"})


def _needed(installed: Iterable[Distribution]) -> set[str]:
    needed: set[str] = set()
    for text in (text for distribution in installed for text in distribution.requires or []):
        with suppress(InvalidRequirement):
            requirement = Requirement(text)
            if "extra" not in str(requirement.marker):
                needed.add(canonicalize_name(requirement.name))
    return needed


def _asked_of_conda(prefix: Path) -> set[str]:
    history = prefix / "conda-meta" / "history"
    text = history.read_text("utf-8", "replace") if history.exists() else ""
    lists = " ".join(re.findall(r"^# (?:update|install|create) specs: (.*)", text, re.MULTILINE))
    return set(re.findall(r"""(?:[\[,] ?)['"](?:[^'"]*::)?([\w.-]+)""", lists))


def _channel(record: dict[str, Any], session: Session) -> str:
    url = str(record.get("url") or "").rsplit("/", 2)[0]
    if re.search(r"/pkgs/(main|r|free|msys2)$", url):
        return "defaults"
    if url.endswith("/conda-forge"):
        return "conda-forge"
    return url.removeprefix(f"{session.mirrors.conda_upstream()}/") if url.startswith("http") else ""


def _origin(distribution: Distribution) -> dict[str, Any]:
    origin: dict[str, Any] = json.loads(distribution.read_text("direct_url.json") or "{}")
    return origin


def _pip_line(name: str, distribution: Distribution, root: Path) -> str:
    origin = _origin(distribution)
    if git := origin.get("vcs_info"):
        subdirectory = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        return f"{name} @ {git['vcs']}+{origin['url']}@{git['commit_id']}{subdirectory}"
    if "dir_info" in origin and (folder := Path(url2pathname(urlsplit(origin["url"]).path))).is_dir():
        path = relative_path(folder.resolve(), root)
        path = path if "/" in path or path == "." else f"./{path}"
        return f"-e {path}" if origin["dir_info"].get("editable") else path
    return f"{name}=={distribution.version.removesuffix('+cpu')}"
