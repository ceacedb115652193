"""Notice an edit to a local folder that was installed as a copy, and not as an editable package.

Only the files that went into the package are watched, so data and results beside them may change freely.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from importlib.metadata import distributions
from pathlib import Path, PurePosixPath
from typing import Any

from envkit.files import read_versioned_json, relative_path, sha256_of, write_json
from envkit.install.layout import STATE_FOLDER, site_packages
from envkit.lock.model import Lock
from envkit.manifest.source import LocalSource

FORMAT = 1
_RECORD = STATE_FOLDER / "local-sources.json"
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "MANIFEST.in")
_COMPILED = (".so", ".pyd", ".dylib", ".dll")
_COMPILER_INPUTS = (
    *(".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".cu", ".cuh", ".hip", ".mm", ".metal", ".f90"),
    *(".pyx", ".pxd", ".rs", ".cmake", "CMakeLists.txt", "meson.build", "Cargo.toml"),
)
_BUILD_OUTPUTS = ("build", "dist", "target")
"""Folders of these names are passed over at a project's top only. Deeper, they may be packages."""


def write(prefix: Path, lock: Lock, root: Path, prebuilt: Collection[str]) -> None:
    """Record the source files of each copied folder. `prebuilt` names those whose wheel came in a pack."""
    packages = {
        name: _describe(
            _installed_files(prefix, name), folder, root, name in prebuilt, name in lock.compilers
        )
        for name, folder in _copied_folders(lock, root, prebuilt).items()
    }
    absent = [
        package.source.path
        for package in lock.packages
        if package.name in prebuilt
        and isinstance(package.source, LocalSource)
        and package.name not in packages
    ]
    if packages or absent:
        write_json(prefix / _RECORD, {"format": FORMAT, "packages": packages, "absent": absent})


def changed(prefix: Path, lock: Lock, root: Path) -> list[str]:
    """Return the source files that were edited, added or deleted since the install, relative to `root`.

    A folder with no record cannot be known to be unchanged, so the folder itself is returned.
    """
    packages = _read(prefix)
    folders = _copied_folders(lock, root)
    found = [relative_path(folder, root) for name, folder in folders.items() if name not in packages]
    for package in packages.values():
        if not (root / package["folder"]).is_dir():
            continue  # as in an image, which holds the package but not its source
        hashes = package["files"]
        found += [path for path, sha256 in hashes.items() if _hash(root / path) != sha256]
        present = (relative_path(path, root) for path in _package_files(package, root))
        found += [path for path in present if path not in hashes]
        for place, known in package.get("top_level", {}).items():
            new = _top_level_names(root / place, root / package["folder"]).difference(known)
            found += [relative_path(root / place / name, root) for name in new]
    return sorted(set(found))


def without_source(prefix: Path, root: Path) -> list[Path]:
    """Return the folders of the packages that came ready built, in a pack, and whose source is not here."""
    record = read_versioned_json(prefix / _RECORD, FORMAT) or {}
    return [root / path for path in record.get("absent", ()) if not (root / path).exists()]


def watched_paths(prefix: Path, root: Path) -> Iterator[Path]:
    """Yield the files and folders that `changed` looks at."""
    yield prefix / _RECORD
    for package in _read(prefix).values():
        yield from (root / path for path in package["files"])
        for top in package["package_folders"]:
            yield from (folder for folder, _ in _walk(root / top))
        for place in package.get("top_level", {}):
            if place == package["folder"]:
                yield root / place
                yield from (path / "__init__.py" for path in (root / place).glob("[!.]*/"))
            else:
                yield from (folder for folder, _ in _walk(root / place))


def _read(prefix: Path) -> dict[str, dict[str, Any]]:
    return dict((read_versioned_json(prefix / _RECORD, FORMAT) or {}).get("packages", {}))


def _copied_folders(lock: Lock, root: Path, prebuilt: Collection[str] = ()) -> dict[str, Path]:
    """Return the source folder of each local package that is not editable, by the package's name."""
    folders = {}
    for package in lock.packages:
        source = package.source if package.is_local else None
        is_copied = not package.editable or package.name in prebuilt
        if isinstance(source, LocalSource) and is_copied and source.under(root).is_dir():
            folders[package.name] = source.under(root)
    return folders


def _installed_files(prefix: Path, name: str) -> dict[PurePosixPath, Path]:
    """Return the package's own files, by their paths from site-packages."""
    found = {}
    for distribution in distributions(name=name, path=[str(site_packages(prefix))]):
        for file in distribution.files or ():
            if not file.parts[0].endswith(".dist-info") and file.suffix != ".pyc":
                found[PurePosixPath(file)] = Path(file.locate())
    return found


def _describe(
    installed: dict[PurePosixPath, Path], folder: Path, root: Path, is_prebuilt: bool, compiles: bool
) -> dict[str, Any]:
    """Return one package's record: the hash of each source file, and where a new file would count."""
    candidates = [parent / name for parent, names in _walk(folder, _BUILD_OUTPUTS) for name in names]
    sources = _match_sources(installed, candidates, folder)
    parents = {source.parent for path, source in sources.items() if path.parts[1:] and path.parts[0] != ".."}
    parents.discard(folder)  # results and data lie there too
    record: dict[str, Any] = {
        "folder": relative_path(folder, root),
        "package_folders": sorted(relative_path(p, root) for p in parents if parents.isdisjoint(p.parents)),
        "top_level": {
            relative_path(place, root): sorted(_top_level_names(place, folder))
            for place in _import_roots(sources)
        },
        "suffixes": sorted({".py", *(source.suffix for source in sources.values() if source.suffix)}),
    }
    watched = {*sources.values(), *_package_files(record, root), *(folder / name for name in _BUILD_FILES)}
    if compiles or any(path.suffix in _COMPILED for path in installed.keys() - sources.keys()):
        watched |= {path for path in candidates if path.name.endswith(_COMPILER_INPUTS)}
    hashes = {path: _hash(path) for path in watched}
    if is_prebuilt:  # the wheel was built from the code as it was then
        hashes |= {
            source: _hash(installed[path]) for path, source in sources.items() if ".." not in path.parts
        }
    return record | {"files": {relative_path(path, root): hashes[path] for path in sorted(hashes)}}


def _import_roots(sources: dict[PurePosixPath, Path]) -> set[Path]:
    """Return the folders, such as src/, from which the build took top-level packages and modules."""
    return {
        source.parents[len(path.parts) - 1]
        for path, source in sources.items()
        if path.suffix == ".py" and source.parts[-len(path.parts) :] == path.parts
    }


def _top_level_names(place: Path, project: Path) -> set[str]:
    """Return the names of the packages and modules that a build may discover in one of the import roots.

    The project's own folder also holds scripts, so there only a folder with an __init__.py counts.
    """
    if place == project:
        return {path.parent.name for path in place.glob("[!.]*/__init__.py")}
    code = (folder / name for folder, names in _walk(place) for name in names if name.endswith(".py"))
    return {path.relative_to(place).parts[0] for path in code}


def _match_sources(
    installed: dict[PurePosixPath, Path], candidates: Iterable[Path], folder: Path
) -> dict[PurePosixPath, Path]:
    """Return the source of each installed file: one whose path ends the same, or else an equal namesake."""
    names = {path.name for path in installed}
    namesakes = sorted((path for path in candidates if path.name in names), key=lambda path: len(path.parts))
    by_ending: dict[tuple[str, ...], Path] = {}
    by_content: dict[tuple[str, str | None], Path] = {}
    for candidate in namesakes:
        parts = candidate.relative_to(folder).parts
        for start in range(len(parts)):
            by_ending.setdefault(parts[start:], candidate)
        if candidate.stat().st_size:  # every empty __init__.py is like every other
            by_content.setdefault((candidate.name, _hash(candidate)), candidate)
    sources = {}
    for path, file in installed.items():
        # A script or data file lies outside site-packages, and only its name is known.
        ending = path.parts[-1:] if path.parts[0] == ".." else path.parts
        if source := by_ending.get(ending) or by_content.get((path.name, _hash(file))):
            sources[path] = source
    return sources


def _package_files(record: dict[str, Any], root: Path) -> Iterator[Path]:
    """Yield the files that a build would take now: those in the package's folders, of the kinds it holds."""
    suffixes = tuple(record["suffixes"])
    for top in record["package_folders"]:
        for folder, names in _walk(root / top):
            yield from (folder / name for name in names if name.endswith(suffixes))


def _walk(top: Path, skipped_at_top: Collection[str] = ()) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder with its files' names, leaving out hidden ones, bytecode and environments."""
    for parent, folders, names in os.walk(top):
        folder = Path(parent)
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
            continue
        skipped = {"__pycache__", *(skipped_at_top if folder == top else ())}
        folders[:] = [name for name in folders if name not in skipped and not name.startswith(".")]
        yield folder, [name for name in names if not name.startswith(".") and (folder / name).is_file()]


def _hash(path: Path) -> str | None:
    return sha256_of(path) if path.is_file() else None
