"""Copy the bytecode that Python writes for a package into envkit's cache, for later environments.

envkit installs this module in every environment. `install/cache/bytecode.py` reads what it stores.
"""

import os
import sys

# importlib.machinery has the same class, but importing that takes a millisecond.
SourceFileLoader = sys.modules["_frozen_importlib_external"].SourceFileLoader
_usual_set_data = SourceFileLoader.set_data
_usual_source_to_code = SourceFileLoader.source_to_code

_PREFIX = sys.base_prefix + os.sep
_SITE = os.path.dirname(__file__) + os.sep
_LIBRARY = os.path.dirname(_SITE[:-1]) + os.sep
_TAG = sys.implementation.cache_tag
_entries = []  # type: list[str]
"""The cache's folder of each package in this environment. The one that was needed last comes first."""


def _set_data(loader, path, data, **options):  # type: ignore[no-untyped-def]
    _usual_set_data(loader, path, data, **options)
    # Tools such as type checkers alter the code as they compile it. That is not for other environments.
    is_plain = type(loader) is SourceFileLoader and SourceFileLoader.source_to_code is _usual_source_to_code
    source = str(loader.path)
    if is_plain and path.endswith(f".{_TAG}.pyc") and source.startswith(_LIBRARY) and source.endswith(".py"):
        try:  # noqa: SIM105 (contextlib would slow every start)
            _share(source, data)
        except (OSError, ValueError):
            pass  # the cache may be gone, full or read-only


def _share(source: str, bytecode: bytes) -> None:
    """Store the bytecode with the cached package that has this very source file, if there is one."""
    entry = _entry_of(source)
    module = source[len(_LIBRARY) : -len(".py")]
    if not entry or "%" in module:
        return
    folder = os.path.join(entry, "bytecode-" + _TAG)
    if not os.path.isdir(folder):
        os.mkdir(folder)
    temporary = os.path.join(folder, "." + os.urandom(8).hex())
    with open(temporary, "xb") as file:
        file.write(bytecode)
    name = f"{module.replace(os.sep, '%')} {len(bytecode)} {os.stat(temporary).st_mtime_ns}"
    try:
        os.rename(temporary, os.path.join(folder, name))
    except OSError:
        os.unlink(temporary)


def _entry_of(source: str) -> str:
    """Return the cache's folder that has this file, with the same content and time, or else ""."""
    global _entries  # replaced and never changed, since another thread may be reading it
    if not _entries:
        with open(os.path.join(_PREFIX, "conda-meta", "envkit", "cache-entries"), "rb") as file:
            _entries = os.fsdecode(file.read()).split("\0")
    installed = os.stat(source)
    # A wheel's paths start in site-packages, a noarch conda package's above it, and others' in the prefix.
    paths = [source[len(start) :] for start in (_SITE, _LIBRARY, _PREFIX) if source.startswith(start)]
    for entry in _entries:
        for path in paths:
            if _is_same(source, installed, os.path.join(entry, "files", path)):
                _entries = sorted(_entries, key=entry.__ne__)
                return entry
    return ""


def _is_same(source: str, installed: os.stat_result, other: str) -> bool:
    try:
        cached = os.stat(other)
    except OSError:
        return False
    if (cached.st_size, cached.st_mtime_ns) != (installed.st_size, installed.st_mtime_ns):
        return False
    if os.path.samestat(cached, installed):
        return True
    with open(source, "rb") as one, open(other, "rb") as another:
        return one.read() == another.read()


SourceFileLoader.set_data = _set_data
