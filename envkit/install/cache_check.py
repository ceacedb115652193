"""Find packages whose unpacked copy in the cache was changed.

Environments hard-link their files from the cache, so an edit in one reaches all that come after it.
A stamp says when a package was last found whole, so that only newer files need hashing.
"""

import json
import time
from collections.abc import Collection
from pathlib import Path

from envkit.files import read_versioned_json, replacing
from envkit.install.contents import Contents, departures
from envkit.lock.model import Lock, Package

FORMAT = 1
FOLDER = "unpacked"
_STAMP = "checked.json"


def records_of(cache: Path, package: Package) -> Path:
    """The folder with a package's stamp and its bytecode."""
    return cache / FOLDER / package.sha256


def cached_packages(lock: Lock, contents: Contents) -> list[Package]:
    """Those whose files in the prefix came from the cache."""
    return [p for p in lock.packages if p.sha256 and not p.editable and (p.manager, p.name) in contents]


def check(
    cache: Path, lock: Lock, prefix: Path, contents: Contents, thorough: bool, refreshed: Collection[Package]
) -> tuple[list[Package], list[str]]:
    """The corrupt packages of a new prefix, and every path unlike its record.

    `refreshed` are the packages that are known to have just been unpacked.
    """
    started = time.time()
    paths = {package: records_of(cache, package) / _STAMP for package in cached_packages(lock, contents)}
    stamps = {package: read_versioned_json(path, FORMAT) for package, path in paths.items()}
    # With no stamp, a package has just been unpacked from a checked file.
    trusted = dict.fromkeys(contents, started)
    trusted |= {(package.manager, package.name): stamp["time"] for package, stamp in stamps.items() if stamp}
    found = departures(prefix, contents, {} if thorough else trusted)
    corrupt = []
    for package, stamp in stamps.items():
        # From site-packages, so that the stamp holds for every Python.
        unlike = {p.rpartition("site-packages/")[2] for p in found.get((package.manager, package.name), {})}
        # Some packages list their own files wrongly, or change them in a link script.
        accepted = set(stamp["unlike"] if stamp else ())
        if not stamp and (package in refreshed or not thorough):
            accepted = unlike
        if not unlike <= accepted:
            corrupt.append(package)
            continue
        with replacing(paths[package]) as temporary:  # `write_json` would wait for the disk for each package
            temporary.write_text(json.dumps({"format": FORMAT, "time": started, "unlike": sorted(accepted)}))
    return corrupt, sorted(path for changed in found.values() for path in changed)
