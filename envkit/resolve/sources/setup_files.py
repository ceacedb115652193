"""What a folder or repository says of itself, read without running it.

Most that cannot be built while locking import torch in their setup.py, to compile against it.
"""

import ast
import configparser
import re
import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from envkit.backends import git
from envkit.backends.indexes import Indexes
from envkit.backends.uv.problem import Metadata
from envkit.errors import NetworkError
from envkit.lock.model import NO_VERSION
from envkit.manifest import names
from envkit.manifest.model import LOCAL, PipRequirement

_FILES = ("setup.py", "setup.cfg", "pyproject.toml", "requirements.txt")


@dataclass(frozen=True)
class Stated:
    metadata: Metadata
    is_complete: bool
    """False where code that was not run may require more."""


def stated_by(line: PipRequirement, indexes: Indexes) -> Stated | None:
    texts = {
        name: content.decode("utf-8-sig", "replace") for name, content in files_of(line, indexes).items()
    }
    fields = _of_setup_cfg(texts) | of_setup_py(texts) | _of_pyproject(texts)
    guess = re.sub(r"[^a-z0-9]+", "-", names.repository(line.url)[0].rpartition("/")[2].lower()).strip("-")
    name = line.name or fields.get("name") or guess
    if not texts or not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
        return None
    version, requires, is_complete = NO_VERSION, [], False
    with suppress(ValueError):
        version = str(Version(str(fields.get("version"))))
    with suppress(ValueError, TypeError):
        requires = [str(Requirement(text)) for text in fields["install_requires"]]
        is_complete = not fields.get("is_computed") and not line.extras
    return Stated(Metadata(canonicalize_name(name), version, tuple(requires)), is_complete)


def files_of(line: PipRequirement, indexes: Indexes) -> dict[str, bytes]:
    if line.url.startswith(LOCAL):
        folder = indexes.path(line.url)
        return {name: (folder / name).read_bytes() for name in _FILES if (folder / name).is_file()}
    if not line.url.startswith("git+"):
        return {}
    if indexes.session.offline:
        what = f"the files of {names.repository(line.url)[0]} are not in the cache"
        raise NetworkError(what, "--offline was given.", "Lock without --offline.")
    location, _, fragment = indexes.located(line.url).removeprefix("git+").partition("#")
    repository, ref = re.findall(r"(.*?://[^/]*/[^@]*)@?(.*)", location)[0]
    inside = "".join(f"{name}/" for name in parse_qs(fragment).get("subdirectory", []))
    found = git.remote_files(indexes.session, repository, ref, [inside + name for name in _FILES])
    return {path.removeprefix(inside): content for path, content in found.items()}


def of_setup_py(texts: dict[str, str]) -> dict[str, Any]:
    """The arguments of setup() that are written out, at once or in a variable."""
    try:
        nodes = list(ast.walk(ast.parse(texts.get("setup.py", ""))))
    except (SyntaxError, ValueError, RecursionError):
        return {"is_computed": True}
    assigned = {ast.unparse(n.targets[0]): n.value for n in reversed(nodes) if isinstance(n, ast.Assign)}
    uses = Counter(node.id for node in nodes if isinstance(node, ast.Name))
    calls = (n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func).endswith("setup"))
    keywords = {keyword.arg: keyword.value for call in calls for keyword in call.keywords}
    fields: dict[str, Any] = {}
    for key, value in keywords.items():
        with suppress(ValueError, TypeError):
            fields[key or "**"] = ast.literal_eval(assigned.get(ast.unparse(value), value))
    if "install_requires" in fields:
        # Any use of the variable but its assignment and this one may add to it.
        return fields | {"is_computed": uses[ast.unparse(keywords["install_requires"])] > 2}
    if "install_requires" in keywords and "requirements.txt" in texts["setup.py"]:
        fields["install_requires"] = _entries(texts.get("requirements.txt", ""))
    return fields | {"is_computed": "install_requires" in keywords or None in keywords}


def _of_setup_cfg(texts: dict[str, str]) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error):
        parser.read_string(texts.get("setup.cfg", ""))
    fields: dict[str, Any] = dict(parser["metadata"]) if "metadata" in parser else {}
    return fields | {"install_requires": _entries(parser.get("options", "install_requires", fallback=""))}


def _of_pyproject(texts: dict[str, str]) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
        project = tomllib.loads(texts["pyproject.toml"])["project"]
        fields = {key: project[key] for key in ("name", "version") if key in project}
        if "dependencies" not in project.get("dynamic", ()):
            return fields | {"install_requires": project.get("dependencies", []), "is_computed": False}
        return fields if "install_requires" in texts.get("setup.py", "") else fields | {"is_computed": True}
    return {}


def _entries(text: str) -> list[str]:
    return [entry for line in text.splitlines() if (entry := re.sub(r"(^|\s)#.*", "", line).strip())]
