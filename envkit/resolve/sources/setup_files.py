"""Read what a folder or repository says of itself, without running it.

Most that cannot be built while locking import torch in their setup.py, to compile against it.
"""

import ast
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import tomli
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from envkit.backends import git
from envkit.backends.indexes import Indexes
from envkit.backends.uv.problem import Metadata
from envkit.errors import InputError, NetworkError
from envkit.lock.model import NO_VERSION
from envkit.manifest.local_projects import BUILD_FILES
from envkit.manifest.model import PipRequirement
from envkit.manifest.setup_cfg import read_setup_cfg
from envkit.manifest.source import GitSource, LocalSource, Source


@dataclass(frozen=True)
class Stated:
    """The name, version and requirements that a project's build files state."""

    metadata: Metadata
    is_complete: bool
    """False where code that was not run may require more."""


def stated_by(line: PipRequirement, indexes: Indexes) -> Stated | None:
    """Return what a line's folder or repository states, or None without build files or a usable name."""
    if not line.source:
        return None
    place = line.source.name if isinstance(line.source, GitSource) else str(line.source).rstrip("/")
    guess = re.sub(r"[^a-z0-9]+", "-", place.rpartition("/")[2].lower()).strip("-")
    stated = stated_in(files_of(line.source, indexes), line.name, guess)
    # The requirements of extras are not read.
    return replace(stated, is_complete=False) if stated and line.extras else stated


def stated_in(texts: dict[str, str], known_name: str, guessed_name: str) -> Stated | None:
    """Return what the build files state. Their own name gives way to `known_name`, and not to the guess."""
    fields = _of_setup_cfg(texts) | of_setup_py(texts) | _of_pyproject(texts)
    name = known_name or fields.get("name") or guessed_name
    if not texts or not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
        return None
    version, requires, is_complete = NO_VERSION, [], False
    with suppress(ValueError):
        version = str(Version(str(fields.get("version"))))
    with suppress(ValueError, TypeError):
        requires = [str(Requirement(text)) for text in fields["install_requires"]]
        is_complete = not fields.get("is_computed")
    return Stated(Metadata(canonicalize_name(name), version, tuple(requires)), is_complete)


def files_of(source: Source, indexes: Indexes) -> dict[str, str]:
    """Return the texts of a folder's or a repository's build files, by name. An archive gives none."""
    contents: dict[str, bytes] = {}
    if isinstance(source, LocalSource):
        folder = source.under(indexes.root)
        contents = {name: (folder / name).read_bytes() for name in BUILD_FILES if (folder / name).is_file()}
    elif isinstance(source, GitSource):
        if indexes.session.offline:
            what = f"the files of the repository {source.name} are not in the cache"
            raise NetworkError(what, "--offline was given.", "Lock without --offline.")
        inside = f"{source.subdirectory.strip('/')}/" if source.subdirectory else ""
        repository = indexes.session.credentials.plain(source.repository)
        found = git.remote_files(indexes.session, repository, source.ref, [inside + n for n in BUILD_FILES])
        contents = {path.removeprefix(inside): content for path, content in found.items()}
    return {name: content.decode("utf-8-sig", "replace") for name, content in contents.items()}


def of_setup_py(texts: dict[str, str]) -> dict[str, Any]:
    """Return the arguments of setup() that are literals, or variables that hold one.

    The key `is_computed` says whether running the script may give other requirements.
    """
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
    """Return setup.cfg's name, version and requirements. A malformed file leaves the requirements unknown."""
    try:
        config = read_setup_cfg(texts.get("setup.cfg", ""))
    except InputError:
        return {"install_requires": None}
    return {
        "name": config.name,
        "version": config.version,
        "install_requires": _entries(config.install_requires),
    }


def _of_pyproject(texts: dict[str, str]) -> dict[str, Any]:
    """Return the same fields from the [project] table, which outranks the other files."""
    with suppress(tomli.TOMLDecodeError, KeyError, TypeError):
        project = tomli.loads(texts["pyproject.toml"])["project"]
        fields = {key: project[key] for key in ("name", "version") if key in project}
        if "dependencies" not in project.get("dynamic", ()):
            return fields | {"install_requires": project.get("dependencies", []), "is_computed": False}
        return fields if "install_requires" in texts.get("setup.py", "") else fields | {"is_computed": True}
    return {}


def _entries(text: str) -> list[str]:
    """Return the lines of a list of requirements, without comments or empty ones."""
    lines = [re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines()]
    return [line for line in lines if line]
