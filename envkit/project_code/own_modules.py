"""Tell the project's own modules from those of other packages, and find their files."""

# ruff: noqa: PTH118 (Path objects would take most of the time that reading a large project takes)

from collections.abc import Iterable, Sequence
from os.path import isdir, isfile, join
from pathlib import Path

from envkit.project_code.modules import well_known_packages_for
from envkit.project_code.statements import Import


def search_path(root: Path, importer: Path) -> list[Path]:
    """Return the folders in which a file's imports may find the project's modules, the nearest first."""
    above = folders_above(importer, root)
    return [*(folder for folder in above if not isfile(f"{folder}/__init__.py")), root, root / "src"]


def folders_above(file: Path, root: Path) -> Sequence[Path]:
    """Return the folders between the file and the root, the nearest first. The root is not one of them."""
    is_inside = file.parts[: len(root.parts)] == root.parts
    return file.parents[: max(len(file.parts) - len(root.parts) - 1, 0)] if is_inside else ()


def files_run_by(statement: Import, importer: Path, folders: Sequence[Path]) -> list[Path] | None:
    """Return the project's files that the import runs, in order, or None if it is of another package."""
    parts = statement.module.split(".") if statement.module else []
    if statement.level:
        return _files(
            importer.parents[min(statement.level, len(importer.parents)) - 1], parts, statement.names
        )
    for folder in folders:
        if _holds(folder, [*parts, *statement.names[:1]], importer):
            return _files(folder, parts, statement.names)
    return None


def absent_submodule(statement: Import, files: Sequence[Path]) -> str | None:
    """Return the imported module if `files` end at its package, which has no such file."""
    *_, package, name = ["", "", *statement.module.split(".")]
    if statement.level or not files or files[-1].parts[-2:] != (package, "__init__.py"):
        return None
    has_it = any(files[-1].parent.glob(f"{name}*")) or b"__path__" in files[-1].read_bytes()
    return None if has_it or name == package else statement.module


def _holds(folder: Path, parts: list[str], importer: Path) -> bool:
    """Return whether Python would find the module with this folder on its path."""
    package = join(folder, parts[0])
    if isfile(f"{package}.py") and Path(f"{package}.py") != importer:
        return True
    if isfile(f"{package}/__init__.py"):
        return True
    # A folder with no __init__, such as wandb's logs, counts only if it holds what is asked of it.
    if len(parts) == 1 or not isdir(package):
        return False
    return isfile(f"{package}/{parts[1]}.py") or any(Path(package, parts[1]).glob("*.py"))


def _files(folder: Path, parts: list[str], names: Iterable[str]) -> list[Path]:
    """Return the files of the module, of the packages above it, and of those names that are submodules."""
    modules = [join(folder, *parts[: count + 1]) for count in range(len(parts))] or [str(folder)]
    modules += [join(modules[-1], name) for name in names]
    found = (next(filter(isfile, (f"{module}/__init__.py", f"{module}.py")), None) for module in modules)
    return [Path(file) for file in found if file]


class OwnNames:
    """Knows the names of the project's files and folders, any of which a script may put on sys.path."""

    def __init__(self, root: Path, files: Iterable[Path]) -> None:
        self._root = root
        paths = [file.relative_to(root).with_suffix("") for file in files if file.suffix != ".ipynb"]
        self._names = {part for path in paths for part in path.parts} | {root.name}

    def may_hold(self, module: str) -> bool:
        """Return whether something in the project has the module's name, and no well-known package does."""
        top = module.partition(".")[0]
        return not well_known_packages_for(module) and (top in self._names or isdir(self._root / top))
