"""Read a lock file, and refuse one that is cut short, half merged or from a newer envkit."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from envkit.errors import InputError
from envkit.lock import format_1
from envkit.lock.model import FORMAT, Lock, Options, Package, Torch
from envkit.manifest.document import LOADER, MAX_DEPTH, yaml_error
from envkit.notes import Note
from envkit.targets.miniforge import Installer
from envkit.targets.needs import Needs
from envkit.targets.target import MACHINES, Target

REPAIR_HINT = (
    "Restore it from git, or run `envkit lock --repair`, which keeps the installed environment's pins."
)
CONFLICT = re.compile(
    rb"^<{7}[^\n]*\n(?P<ours>.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(?P<theirs>.*?)^>{7}[^\n]*\n?", re.M | re.S
)
# The shape of each JSON value in custom_metadata. `...` stands for every other key, and a tuple for a
# value that may be null.
_NOTE = {"data": dict, ...: str}
_SHAPES = {
    "target": {"gpu": [str], ...: str},
    "asked": {...: [str]},
    "options": {"relax": bool, ...: str},
    "torch": {"index": str | None, "reason": _NOTE, "held_back": (_NOTE, None), ...: str},
    "needs": {"gpus": [str], ...: str},
    "miniforge": {"sha256": str | None, ...: str},
    "variables": {...: str},
    "notes": [_NOTE],
    "no_build_isolation": [str],
    "build_index": str | None,
    "named": [str],
    "groups": {...: [str]},
    "left_out": [str],
    "overrules": {...: [str]},
    "compilers": {...: str},
    "build_tools": [{"dependencies": {...: str}, ...: str}],
    "local": [{"dependencies": {...: str}, ...: str}],
    "editable": [str],
}


class DamagedLockError(InputError):
    """The lock was cut short, edited by hand or badly merged."""


class ConflictedLockError(DamagedLockError):
    """The lock holds git's conflict markers."""


class ForeignLockError(InputError):
    """The lock was written by conda-lock, and not by envkit."""


class NewerLockError(InputError):
    """The lock has a format that this envkit does not know."""


def shown(path: Path) -> str:
    """Return a lock's path as messages give it: its folder and its name."""
    return Path(path.parent.name, path.name).as_posix()


def load_document(path: Path) -> Any:
    """Read a YAML lock of any tool as plain mappings, lists and strings."""
    return _document(path.read_bytes(), shown(path))


def _document(raw: bytes, name: str) -> Any:
    try:
        return _plain_values(raw)
    except (yaml.YAMLError, ValueError) as error:
        cause = error if isinstance(error, yaml.YAMLError) else yaml.YAMLError(str(error))
        found = yaml_error(cause, name, raw.decode(errors="replace"), REPAIR_HINT)
        raise DamagedLockError(
            found.what, f"{found.why}\nThe lock was cut, edited or badly merged.", found.hint
        ) from None


def _plain_values(raw: bytes) -> Any:
    """Build mappings, lists and strings from the parser's events, several times faster than yaml.load."""
    stack: list[list[Any]] = [[]]
    anchors: dict[str | None, Any] = {}
    open_anchors: list[str | None] = []
    for event in yaml.parse(raw, LOADER):
        if isinstance(event, yaml.ScalarEvent):
            stack[-1].append(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append([])
            open_anchors.append(event.anchor)
            if len(stack) > MAX_DEPTH:
                raise ValueError("It is nested too deeply.")
        elif isinstance(event, yaml.CollectionEndEvent):
            items: Any = stack.pop()
            if isinstance(event, yaml.MappingEndEvent):
                items = {
                    key: value
                    for key, value in zip(items[::2], items[1::2], strict=True)
                    if isinstance(key, str)
                }
            anchors[open_anchors.pop()] = items
            stack[-1].append(items)
        elif isinstance(event, yaml.AliasEvent):
            stack[-1].append(anchors.get(event.anchor))
    return stack[0][0] if stack[0] else None


def read_package(entry: dict[str, Any], editable: bool = False) -> Package:
    """Read one of conda-lock's entries. Raise ValueError if a value is unsafe to use."""
    package = Package(
        manager=entry["manager"],
        name=entry["name"],
        version=entry["version"],
        url=entry["url"],
        sha256=entry["hash"].get("sha256", ""),
        md5=entry["hash"].get("md5", ""),
        depends=tuple((entry.get("dependencies") or {}).items()),
        editable=editable,
    )
    # These values become parts of paths and of requirement lines.
    is_safe = (
        package.manager in ("conda", "pip")
        and re.fullmatch(r"\w[\w.-]*", package.name)
        and re.fullmatch(r"[\w.+!]*", package.version)
        and re.fullmatch(r"[0-9a-f]*", package.sha256)
        and re.fullmatch(r"path:.+|[\w$]\S+", package.url)
        and (not package.is_download or re.fullmatch(r"\w[\w.+!=@ -]*", package.filename))
    )
    if not is_safe:
        raise ValueError(f"the entry for {package.name} holds characters that no package has")
    return package


def read_lock(path: Path) -> Lock:
    return parse_lock(path.read_bytes(), shown(path))


@lru_cache(maxsize=32)  # several steps of one command read each lock
def parse_lock(raw: bytes, name: str, check: bool = True) -> Lock:
    """Parse a lock's bytes, which errors call `name`. With `check`, its packages must match its digest."""
    if b"\n>>>>>>>" in raw and CONFLICT.search(raw):
        hint = "Run `envkit lock`, which keeps what both sides changed."
        raise ConflictedLockError(f"{name} has merge conflicts", hint=hint)
    document = _document(raw, name)

    def damaged(why: str) -> DamagedLockError:
        return DamagedLockError(f"{name} is cut, edited or badly merged", why, REPAIR_HINT)

    try:
        custom = document["metadata"].get("custom_metadata") or {}
        if "envkit_format" not in custom and "package" in document:
            hint = f"Install it with `envkit create --lockfile {name}`, or move it away."
            raise ForeignLockError(f"{name} was not written by envkit", hint=hint)
        if int(custom["envkit_format"]) > FORMAT:
            raise NewerLockError(
                f"{name} was written by a newer envkit",
                f"It has format {custom['envkit_format']}; this envkit reads up to {FORMAT}.",
                "Upgrade envkit.",
            )
        lock = _lock(document, custom)
        stated = custom["envkit_digest"]
        if document["package"][-1]["optional"] != "false":
            raise ValueError("its last entry is not whole")
    except KeyError as error:
        raise damaged(f"It lacks {error}.") from None
    except ValueError as error:
        raise damaged(f"Cause: {error}.") from None
    except (TypeError, AttributeError, IndexError):
        raise damaged("Part of it is missing or out of place.") from None
    if check and lock.digest != stated:
        raise damaged(f"Its {len(lock.packages)} packages do not match the digest that it was written with.")
    object.__setattr__(lock, "stored", raw)
    return lock


def _has_shape(value: Any, shape: Any) -> bool:
    """Return whether a JSON value has one of the shapes in _SHAPES."""
    if isinstance(shape, tuple):
        return value is None or _has_shape(value, shape[0])
    if isinstance(shape, list):
        return isinstance(value, list) and all(_has_shape(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(
            _has_shape(item, shape.get(key, shape[...])) for key, item in value.items()
        )
    return isinstance(value, shape)


def _lock(document: dict[str, Any], custom: dict[str, str]) -> Lock:
    """Build the Lock from a document and its custom metadata. A malformed one raises a built-in error."""
    metadata = {key: json.loads(custom[f"envkit_{key}"]) for key in _SHAPES if f"envkit_{key}" in custom}
    if int(custom["envkit_format"]) == 1:
        metadata = format_1.upgraded(metadata, document["package"])
    for key, value in metadata.items():
        if not _has_shape(value, _SHAPES[key]):
            raise ValueError(f"envkit_{key} is not as envkit writes it")
    target, needs = Target.from_json(metadata["target"]), metadata.get("needs", {})
    if document["metadata"]["platforms"] != [target.platform] or target.platform not in MACHINES.values():
        raise ValueError("its platform is not its target's")
    local = [{**entry, "manager": "pip", "hash": entry} for entry in metadata.get("local", [])]
    return Lock(
        target=target,
        packages=tuple(
            read_package(entry, entry["manager"] == "pip" and entry["name"] in metadata.get("editable", ()))
            for entry in document["package"] + local
        ),
        channels=tuple(channel["url"] for channel in document["metadata"]["channels"]),
        asked=metadata.get("asked", {}),
        options=Options(**metadata.get("options", {})),
        torch=_torch(metadata["torch"]) if "torch" in metadata else None,
        needs=Needs(**{**needs, "gpus": tuple(needs.get("gpus", ()))}),
        miniforge=Installer(**metadata["miniforge"]) if "miniforge" in metadata else None,
        variables=metadata.get("variables", {}),
        notes=tuple(Note(**note) for note in metadata.get("notes", ())),
        no_build_isolation=tuple(metadata.get("no_build_isolation", ())),
        build_index=metadata.get("build_index"),
        named=tuple(metadata.get("named", ())),
        overrules=metadata.get("overrules", {}),
        compilers=metadata.get("compilers", {}),
        build_tools=tuple(
            read_package({**entry, "manager": "conda", "hash": entry})
            for entry in metadata.get("build_tools", [])
        ),
        groups=metadata.get("groups", {}),
        left_out=tuple(metadata.get("left_out", ())),
        format=int(custom["envkit_format"]),
    )


def _torch(values: dict[str, Any]) -> Torch:
    held_back = values.get("held_back") and Note(**values["held_back"])
    return Torch(**{**values, "reason": Note(**values["reason"]), "held_back": held_back})
