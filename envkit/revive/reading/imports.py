"""List what a project's code cannot do without: its imports of other packages, and how it calls them."""

import ast
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from envkit.breakages import was_in_numpy, was_in_standard_library
from envkit.project_code.files import code_files, is_tooling
from envkit.project_code.own_modules import OwnNames, files_run_by, search_path
from envkit.project_code.statements import Import, imports_of, parsed

ProjectImports = dict[str, list[Path]]
"""From `module`, `module:name` or `module:name:keyword` to the files that have it."""


def module_of(entry: str) -> str:
    """Return the module of an entry such as `torch.nn:Linear`."""
    return entry.partition(":")[0]


def top_module_of(entry: str) -> str:
    """Return the top-level module of an entry: `torch` for `torch.nn:Linear`."""
    return module_of(entry).partition(".")[0]


def imports_in(root: Path) -> ProjectImports:
    """Return the project's imports, torch's first. Notebooks count only if there is no other code."""
    files = [file for file in code_files(root).paths if not is_tooling(file)]
    own_names = OwnNames(root, files)
    found: ProjectImports = {}
    for file in [each for each in files if each.suffix == ".py"] or files:
        folders = search_path(root, file)
        for statement, entry in (pair for source in _sources(file) for pair in _entries(source)):
            if _is_standard(statement) or own_names.may_hold(statement.module):
                continue
            if files_run_by(statement, file, folders) is None:
                found.setdefault(entry, []).append(file)
    return dict(sorted(found.items(), key=lambda item: (top_module_of(item[0]) != "torch", item[0])))


def unparsed_in(root: Path) -> list[Path]:
    """Return the project's Python files that envkit's own Python cannot parse, such as Python 2's."""
    files = [file for file in code_files(root).paths if file.suffix == ".py" and not is_tooling(file)]
    return [file for file in files if not any(imports_of(source, "__main__") for source in _sources(file))]


def _is_standard(statement: Import) -> bool:
    return statement.top in sys.stdlib_module_names and not was_in_standard_library(statement.module)


def _sources(file: Path) -> list[bytes | str]:
    """Return the content of a file, or of each cell of a notebook. What cannot be read is left out."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if file.suffix != ".ipynb":
            return [file.read_bytes()]
        cells = [cell for cell in json.loads(file.read_bytes())["cells"] if cell["cell_type"] == "code"]
        return [re.sub(r"(?m)^(\s*)[!%].*", r"\1pass", "".join(cell["source"])) for cell in cells]
    return []


def _entries(source: bytes | str) -> Iterator[tuple[Import, str]]:
    """Yield each import with its entries: names, keywords passed to them, and NumPy's removed names."""
    tree, read = parsed(source), imports_of(source, "__main__")
    if not tree or not read:
        return
    nodes = list(_unguarded(tree))
    keywords = _keywords_passed(nodes)
    local_names = {node.name: node.asname for node in nodes if isinstance(node, ast.alias) and node.asname}
    for statement in read.imports:
        module = statement.module
        if not statement.names:
            yield statement, module
        if not statement.names and module == "numpy":
            for name in _removed_numpy_names(nodes, local_names.get(module, module)):
                yield statement, f"numpy:{name}"
        for name in statement.names:
            yield statement, f"{module}:{name}"
            for word in keywords.get(local_names.get(name, name), ()):
                yield statement, f"{module}:{name}:{word}"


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
