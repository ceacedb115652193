"""An entry of uv's pylock.toml output to the one file that the target will install."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from envkit.errors import EnvkitError, NoSolutionError
from envkit.files import sha256_of
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import LOCAL
from envkit.resolve import tags
from envkit.resolve.intent import Intent
from envkit.secrets import redact


def package(entry: dict[str, Any], intent: Intent, python_minor: int) -> Package:
    name, version = entry["name"], entry.get("version", "0")
    editables = [line.url for line in intent.pip if line.editable]
    if git := entry.get("vcs"):
        repository = "git+" + redact(git["url"])
        subdirectory = f"#subdirectory={git['subdirectory']}" if git.get("subdirectory") else ""
        editable = names.repository(repository + subdirectory) in map(names.repository, editables)
        return Package(
            "pip",
            name,
            version,
            f"{repository}@{git['commit-id']}{subdirectory}",
            git["commit-id"],
            editable=editable,
        )
    if folder := entry.get("directory"):
        url = _local(Path(folder["path"]), intent)
        return Package("pip", name, version, url, editable=url in editables)
    file = entry.get("archive") or _best_file(entry, intent, python_minor)
    _check_listed_hash(file, intent)
    url = file.get("url", "file:")
    if url.startswith("file:"):
        path = Path(file.get("path") or url2pathname(urlsplit(url).path))
        return Package("pip", name, version, _local(path, intent), sha256_of(path))
    subdirectory = f"#subdirectory={file['subdirectory']}" if file.get("subdirectory") else ""
    return Package(
        "pip",
        name,
        version,
        redact(url.partition("#")[0]) + subdirectory,
        file.get("hashes", {}).get("sha256", ""),
    )


def _check_listed_hash(file: dict[str, Any], intent: Intent) -> None:
    for line in intent.pip:
        location, listed = line.url.partition("#")[0], line.hashes
        found = file.get("hashes", {}).get("sha256")
        if (
            listed
            and location
            and redact(location) == redact(file.get("url", "")).partition("#")[0]
            and found not in listed
        ):
            what = f"{line.origin}: the file does not have the listed hash"
            raise EnvkitError(what, f"Its sha256 is {found}.", "Check the file, then mend the hash.")


def _local(path: Path, intent: Intent) -> str:
    return LOCAL + Path(os.path.relpath(path, intent.request.root)).as_posix()


def _best_file(entry: dict[str, Any], intent: Intent, python_minor: int) -> dict[str, Any]:
    pinned = [line for line in intent.pip if line.name == entry["name"] and line.hashes]

    def is_allowed(file: dict[str, Any]) -> bool:
        return all(file.get("hashes", {}).get("sha256") in line.hashes for line in pinned)

    def filename(file: dict[str, Any]) -> str:
        return str(file.get("name") or Path(unquote(urlsplit(file.get("url", "")).path) or file["path"]).name)

    wheels = {filename(file): file for file in entry.get("wheels", []) if is_allowed(file)}
    best = tags.best_wheel(wheels, intent.target, python_minor)
    file: dict[str, Any] | None = wheels[best] if best else entry.get("sdist")
    if file and is_allowed(file):
        return file
    if pinned:
        what = f"{pinned[0].origin}: no file of {entry['name']} for {intent.target.name} has a listed hash"
        raise NoSolutionError(
            what, hint="Add this platform's hash, or remove --hash: the lock records it anyway."
        )
    raise NoSolutionError(
        f"{entry['name']} {entry.get('version')} has no file for {intent.target.name}",
        hint="Pin another version.",
    )
