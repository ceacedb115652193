"""Find the imports of other packages that a project's code cannot do without. No code is run."""

import ast
import json
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from envkit.breakages import was_in_numpy, was_in_standard_library
from envkit.revive.reading.modules import packages_for

ProjectImports = dict[str, str]
"""From `module`, `module:name` or `module:name:keyword` to the first file that imports it."""

_SECONDARY_FOLDERS = (
    "build",
    "dist",
    "doc",
    "docs",
    "node_modules",
    "site-packages",
    "test",
    "tests",
    "__pycache__",
)


def is_secondary(folder: str) -> bool:
    """Return whether a folder of this name holds tests, docs or build output, and not the main code."""
    return folder.startswith(".") or folder in _SECONDARY_FOLDERS or folder.endswith(".egg-info")


def module_of(entry: str) -> str:
    """Return the module of an entry such as `torch.nn:Linear`."""
    return entry.partition(":")[0]


def top_module_of(entry: str) -> str:
    """Return the top-level module of an entry: `torch` for `torch.nn:Linear`."""
    return module_of(entry).partition(".")[0]


def imports_in(root: Path) -> ProjectImports:
    """Return the project's imports, torch's first. Notebooks count only if there is no other code."""
    files = list(_files(root))
    scripts = [file for file in files if file.suffix == ".py"]
    own = _OwnCode(root, files)
    found: ProjectImports = {}
    for file in [each for each in scripts if not _is_tooling(each)] or files:
        for entry in (entry for tree in _trees(file) for entry in _entries(tree)):
            is_standard = top_module_of(entry) in sys.stdlib_module_names and not was_in_standard_library(
                module_of(entry)
            )
            if not is_standard and not own.holds(entry, file):
                found.setdefault(entry, file.relative_to(root).as_posix())
    return dict(sorted(found.items(), key=lambda item: (top_module_of(item[0]) != "torch", item[0])))


def _files(root: Path) -> Iterator[Path]:
    """Yield the project's code files and notebooks, each folder's before its subfolders'."""
    for folder, subfolders, names in os.walk(root):
        is_environment = "pyvenv.cfg" in names or "conda-meta" in subfolders
        subfolders[:] = (
            [] if is_environment else sorted(name for name in subfolders if not is_secondary(name))
        )
        yield from (Path(folder, name) for name in sorted(names) if name.endswith((".py", ".pyx", ".ipynb")))


def _is_tooling(file: Path) -> bool:
    return file.name in ("setup.py", "conftest.py", "noxfile.py")


def _trees(file: Path) -> Iterator[ast.Module]:
    """Yield the syntax tree of a file, or of each cell of a notebook. Code that does not parse is skipped."""
    sources: list[bytes | str] = []
    with suppress(OSError, ValueError, LookupError, TypeError):
        if file.suffix == ".ipynb":
            cells = [cell for cell in json.loads(file.read_bytes())["cells"] if cell["cell_type"] == "code"]
            sources += [re.sub(r"(?m)^(\s*)[!%].*", r"\1pass", "".join(cell["source"])) for cell in cells]
        elif not _is_tooling(file):
            sources.append(file.read_bytes())
    for source in sources:
        with suppress(SyntaxError, ValueError, RecursionError):
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source)
            yield tree


def _entries(tree: ast.Module) -> Iterator[str]:
    """Yield the file's top-level imports. One under `try`, `if` or `def` is optional, and is left out."""
    nodes = list(_unguarded(tree))
    keywords = _keywords_passed(nodes)
    for node in tree.body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name
                if alias.name == "numpy":
                    yield from (
                        f"numpy:{name}" for name in _removed_numpy_names(nodes, alias.asname or "numpy")
                    )
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            for alias in node.names:
                entry = node.module if alias.name == "*" else f"{node.module}:{alias.name}"
                yield entry
                yield from (f"{entry}:{word}" for word in keywords.get(alias.asname or alias.name, ()))


def _unguarded(tree: ast.Module) -> Iterator[ast.AST]:
    """Yield the nodes outside any `try` or test of a version, where code may be meant for other releases."""
    waiting: list[ast.AST] = [tree]
    while waiting:
        yield (node := waiting.pop())
        test = ast.dump(node.test).lower() if isinstance(node, ast.If | ast.IfExp) else ""
        if not isinstance(node, ast.Try) and "version" not in test and "hasattr" not in test:
            waiting += ast.iter_child_nodes(node)


def _removed_numpy_names(nodes: list[ast.AST], numpy: str) -> list[str]:
    """Return the attributes of NumPy that the code uses and that later releases lack."""
    return [
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and was_in_numpy(node.attr)
        if isinstance(node.value, ast.Name) and node.value.id == numpy and isinstance(node.ctx, ast.Load)
    ]


def _keywords_passed(nodes: list[ast.AST]) -> dict[str, set[str]]:
    """Return the keywords passed to each called name, unless the file binds that name twice."""
    passed: dict[str, set[str]] = {}
    bound: Counter[str] = Counter()
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id=name), keywords=keywords):
                passed.setdefault(name, set()).update(each.arg for each in keywords if each.arg)
            case ast.alias():
                bound[node.asname or node.name] += 1
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                bound[name] += 1
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                bound[name] += 1
    return {name: words for name, words in passed.items() if bound[name] == 1}


class _OwnCode:
    """Tells the project's own modules from those of other packages."""

    def __init__(self, root: Path, files: list[Path]) -> None:
        self._root = root
        paths = [file.relative_to(root).with_suffix("") for file in files if file.suffix != ".ipynb"]
        self._names = {part for path in paths for part in path.parts} | {root.name}

    def holds(self, entry: str, importer: Path) -> bool:
        """Return whether the import is of the project's own code.

        Scripts edit sys.path, so a name that no known package has counts wherever it lies in the project.
        """
        top = top_module_of(entry)
        if not packages_for(module_of(entry)):
            return top in self._names or (self._root / top).is_dir()
        above = [folder for folder in importer.parents if folder.is_relative_to(self._root)]
        starts = [self._root, self._root / "src", *(f for f in above if not (f / "__init__.py").exists())]
        return any(_is_in(start, entry, importer) for start in starts)


def _is_in(start: Path, entry: str, importer: Path) -> bool:
    """Return whether Python would find the entry with `start` on its path."""
    top, *rest = re.split("[.:]", entry)
    module, folder = start / f"{top}.py", start / top
    if (module.is_file() and module != importer) or (folder / "__init__.py").is_file():
        return True
    # A folder with no __init__, such as wandb's logs, counts only if it holds what is asked of it.
    return bool(rest) and ((folder / f"{rest[0]}.py").is_file() or any((folder / rest[0]).glob("*.py")))
