"""What a folder or repository that cannot be built while locking says of itself, without running it.

Most such projects import torch in their setup.py, to compile against it.
"""

import ast
import configparser
import os
import re
import subprocess
import tempfile
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from envkit.legacy import credentials, settings
from envkit.manifest import names
from envkit.manifest.model import LOCAL, PipRequirement
from envkit.resolve import locations

_FILES = ("setup.py", "setup.cfg", "pyproject.toml", "requirements.txt")
UNKNOWN_VERSION = "0"


@dataclass(frozen=True)
class Stated:
    name: str
    version: str
    requires: list[str] | None
    """None where they are computed."""


def stated_by(line: PipRequirement, root: Path) -> Stated | None:
    if line.url.startswith(LOCAL):
        folder = locations.local_path(line.url, root)
        texts = {n: (folder / n).read_text("utf-8-sig", "replace") for n in _FILES if (folder / n).is_file()}
    else:
        texts = _from_git(locations.located(line.url, root)) if line.url.startswith("git+") else {}
    fields = _of_setup_cfg(texts) | _of_setup_py(texts) | _of_pyproject(texts)
    guess = re.sub(r"[^a-z0-9]+", "-", names.repository(line.url)[0].rpartition("/")[2].lower()).strip("-")
    name = line.name or fields.get("name") or guess
    if not texts or not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
        return None
    version, requires = UNKNOWN_VERSION, None
    with suppress(ValueError):
        version = str(Version(str(fields.get("version"))))
    with suppress(ValueError, TypeError):
        requires = [str(Requirement(text)) for text in fields.get("install_requires", [])]
    return Stated(canonicalize_name(name), version, requires)


def _of_setup_py(texts: dict[str, str]) -> dict[str, Any]:
    """The arguments of setup(). One that is not written out in full is None."""
    try:
        nodes = list(ast.walk(ast.parse(texts.get("setup.py", ""))))
    except (SyntaxError, ValueError, RecursionError):
        return {"install_requires": None}
    assigned = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
    calls = (n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func).endswith("setup"))
    fields: dict[str, Any] = {}
    for keyword in (keyword for call in calls for keyword in call.keywords):
        key = keyword.arg or "install_requires"  # **arguments could hold anything
        fields[key] = None
        with suppress(ValueError, TypeError):
            literal = ast.literal_eval(assigned.get(ast.unparse(keyword.value), keyword.value))
            fields[key] = literal if keyword.arg else None
    if fields.get("install_requires", []) is None and "requirements.txt" in texts["setup.py"]:
        fields["install_requires"] = (
            _entries(texts["requirements.txt"]) if "requirements.txt" in texts else None
        )
    return fields


def _of_setup_cfg(texts: dict[str, str]) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error):
        parser.read_string(texts.get("setup.cfg", ""))
    fields: dict[str, Any] = dict(parser["metadata"]) if "metadata" in parser else {}
    return fields | {"install_requires": _entries(parser.get("options", "install_requires", fallback=""))}


def _of_pyproject(texts: dict[str, str]) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
        project = tomllib.loads(texts["pyproject.toml"])["project"]
        keys = {"name": "name", "version": "version", "dependencies": "install_requires"}
        return {keys[key]: project[key] for key in keys if key in project}
    return {}


def _entries(text: str) -> list[str]:
    return [entry for line in text.splitlines() if (entry := re.sub(r"(^|\s)#.*", "", line).strip())]


def _from_git(url: str) -> dict[str, str]:
    """The same files at the requirement's ref; none where they cannot be fetched."""
    location, _, fragment = url.removeprefix("git+").partition("#")
    repository, ref = re.findall(r"(.*?://[^/]*/[^@]*)@?(.*)", location)[0]
    subdirectory = "".join(f"{name}/" for name in parse_qs(fragment).get("subdirectory", []))
    outer = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # set when envkit runs in a git hook
    environ = {k: v for k, v in os.environ.items() if k not in outer} | {"GIT_TERMINAL_PROMPT": "0"}
    with tempfile.TemporaryDirectory(prefix="envkit-") as folder:

        def git(*words: str) -> str | None:
            done = subprocess.run(
                ["git", *words], cwd=folder, env=environ, stdin=subprocess.DEVNULL, capture_output=True
            )
            return None if done.returncode else done.stdout.decode(errors="replace")

        if settings.offline or git("init", "--bare") is None:
            return {}
        remote, commit = credentials.with_login(repository), "FETCH_HEAD"
        if git("fetch", "--depth=1", "--", remote, ref or "HEAD") is None:
            # A shortened commit can only be found in the whole history.
            git("fetch", "--", remote, "+refs/heads/*:refs/heads/*")
            commit = ref if re.fullmatch(r"[0-9a-f]+", ref) else commit
        return {n: text for n in _FILES if (text := git("show", f"{commit}:{subdirectory}{n}")) is not None}
