"""Write a Lock in conda-lock's format, version 1. The same lock always gives the same bytes."""

import json
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from envkit.files import write_atomically
from envkit.lock.model import FORMAT, FORMAT_WITHOUT_BUILD_TOOLS, Lock, Package, Torch
from envkit.secrets import variables_in

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def _package_entry(package: Package, platform: str) -> dict[str, Any]:
    """Return a package as an entry of conda-lock's `package` list."""
    hashes = {"md5": package.md5, "sha256": package.sha256}
    return {
        "name": package.name,
        "version": package.version,
        "manager": package.manager,
        "platform": platform,
        "dependencies": dict(package.depends),
        "url": package.url,
        "hash": {kind: value for kind, value in hashes.items() if value},
        # Only for git: with a source, conda-lock installs a file without checking its hash.
        **({"source": {"type": "url", "url": package.url}} if package.is_git else {}),
        "category": "main",
        "optional": False,
    }


def document(locks: list[Lock], custom_metadata: dict[str, str]) -> dict[str, Any]:
    """Return conda-lock's document for one lock, or for several that are of different platforms."""
    channels = dict.fromkeys(channel for lock in locks for channel in lock.channels)
    return {
        "version": 1,
        "metadata": {
            "content_hash": {lock.target.platform: lock.digest for lock in locks},
            "channels": [{"url": channel, "used_env_vars": variables_in(channel)} for channel in channels],
            "platforms": [lock.target.platform for lock in locks],
            "sources": ["../environment.yml"],
            "custom_metadata": {"created_by": "envkit", **custom_metadata},
        },
        "package": [
            _package_entry(package, lock.target.platform)
            for lock in locks
            for package in sorted(lock.packages, key=lambda p: (p.manager, p.name))
            if not package.is_local
        ],
    }


def dump_yaml(value: object) -> str:
    """Return a value as YAML, with its keys in their order and no line folded."""
    return yaml.dump(value, Dumper=_DUMPER, sort_keys=False, width=1_000_000, allow_unicode=True)


def render(lock: Lock) -> str:
    """Return the text of a lock's file. A lock that was read and not changed keeps its own text."""
    if lock.stored is not None:
        return lock.stored.decode()
    metadata = {
        "target": lock.target.to_json(),
        "asked": lock.asked,
        "options": {name: value for name, value in asdict(lock.options).items() if value},
        "torch": lock.torch and _torch_json(lock.torch),
        "needs": {name: value for name, value in asdict(lock.needs).items() if value},
        "miniforge": lock.miniforge and asdict(lock.miniforge),
        "variables": lock.variables,
        "notes": [note.to_json() for note in lock.notes],
        "no_build_isolation": lock.no_build_isolation,
        "build_index": lock.build_index,
        "named": lock.named,
        "groups": lock.groups,
        "left_out": lock.left_out,
        "overrules": lock.overrules,
        "compilers": lock.compilers,
        "build_tools": [_package_json(tool) | {"md5": tool.md5} for tool in lock.build_tools],
        "local": [_package_json(package) for package in lock.packages if package.is_local],
        "editable": sorted(package.name for package in lock.packages if package.editable),
    }
    # conda-lock takes only strings here, so each value is JSON.
    encoded = {f"envkit_{key}": json.dumps(value, sort_keys=True) for key, value in metadata.items() if value}
    header = f"# Written by envkit. Do not edit. Install with: envkit create --target {lock.target.name}\n"
    version = FORMAT if lock.build_tools else FORMAT_WITHOUT_BUILD_TOOLS
    custom = {"envkit_format": str(version), "envkit_digest": lock.digest, **encoded}
    return header + _as_yaml(json.dumps(document([lock], custom)))


@lru_cache(maxsize=32)  # several steps of one command write each lock, and YAML is slow
def _as_yaml(as_json: str) -> str:
    return dump_yaml(json.loads(as_json))


def _package_json(package: Package) -> dict[str, Any]:
    """Return the entry in the custom metadata for a package that conda-lock must not install."""
    fields = {key: getattr(package, key) for key in ("name", "version", "url", "sha256")}
    return fields | {"dependencies": dict(package.depends)}


def _torch_json(torch: Torch) -> dict[str, Any]:
    held_back = torch.held_back and torch.held_back.to_json()
    return vars(torch) | {"reason": torch.reason.to_json(), "held_back": held_back}


def write_lock(path: Path, lock: Lock) -> None:
    write_atomically(path, render(lock))
