"""Read the import statements that always run in one file, in the order in which they run."""

import ast
import math
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import NamedTuple

_SIMPLE = (ast.Expr, ast.Assign, ast.AnnAssign, ast.Return, ast.Raise)


class Import(NamedTuple):
    """One `import module`, or one `from module import names`."""

    module: str
    names: tuple[str, ...]
    line: int
    level: int = 0
    """The number of dots that make it relative."""

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]

    @property
    def statement(self) -> str:
        if self.names:
            return f"from {'.' * self.level}{self.module} import {', '.join(self.names)}"
        return f"import {self.module}"

    @property
    def entries(self) -> list[str]:
        """The same as entries of `imports: also`, each a `module` or a `module:name`."""
        return [f"{self.module}:{name}" for name in self.names] or [self.module]


@dataclass
class FileImports:
    imports: list[Import] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    """The environment variables that it sets to literal values."""
    edits_path: bool = False
    """Whether it changes where Python looks for modules."""
    patches_modules: bool = False
    """Whether it sets an attribute of a module before it imports another, as workarounds do."""
    called: set[str] = field(default_factory=set)
    """The names that it always calls, when it is started."""
    is_script: bool = False
    """Whether it has an `if __name__ == "__main__"`."""


def parsed(source: bytes | str) -> ast.Module | None:
    """Return the syntax tree, or None if envkit's own Python cannot parse the source."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@cache
def imports_of(source: bytes | str, entry: str = "") -> FileImports | None:
    """Return what the source imports, or None if it does not parse.

    `entry` is how it is started: `__main__` as a script, a function's name as a console script, or nothing
    when it is only imported. An import under `try`, `if` or a loop is optional, and is left out. One in a
    function counts only where the file always calls that function.
    """
    tree = parsed(source)
    if tree is None:
        return None
    text = source.decode("latin-1") if isinstance(source, bytes) else source
    found = FileImports(
        edits_path=any(word in text for word in ("sys.path", "sys.modules[", "addsitedir", "rootutils")),
        is_script=any(map(_is_main_guard, tree.body)),
    )
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    called = _until_it_may_return(functions.pop(entry).body) if entry in functions else []
    body = list(takewhile(lambda node: not _ends_on_some_systems(node), tree.body))
    patched_after = math.inf
    for node in _always_run([*body, *called], functions, entry == "__main__"):
        match node:
            case ast.Import(names=names):
                found.imports += [Import(alias.name, (), node.lineno) for alias in names]
            case ast.ImportFrom(module=module, names=names, level=level) if module != "__future__":
                members = tuple(alias.name for alias in names if alias.name != "*")
                found.imports.append(Import(module or "", members, node.lineno, level))
            case ast.Assign(targets=[ast.Attribute(value=ast.Name())]):
                patched_after = min(patched_after, len(found.imports))
            case _:
                found.variables.update(_variable_set_by(node))
                found.called.update(_names_called_by(node) if entry else ())
    found.patches_modules = patched_after < len(found.imports)
    return found


def plain_imports_of(source: bytes) -> FileImports:
    """Return the unindented imports of a file that does not parse whole, such as one for a later Python."""
    text, found = source.decode("utf-8-sig", "replace"), FileImports()
    for line in re.finditer(r"(?m)^(import [^\n]+|from \S+ import (\([^)]*\)|[^\n]+))", text):
        read, number = imports_of(line[0]), text.count("\n", 0, line.start()) + 1
        found.imports += [each._replace(line=number) for each in (read.imports if read else ())]
    return found


def _always_run(
    body: Iterable[ast.stmt], functions: dict[str, ast.FunctionDef], is_main: bool
) -> Iterator[ast.stmt]:
    """Yield the statements that run whatever happens. A function leaves `functions` once it is entered."""
    for node in body:
        yield node
        yield from _always_run(_run_by(node, functions, is_main), functions, is_main)


def _run_by(node: ast.stmt, functions: dict[str, ast.FunctionDef], is_main: bool) -> list[ast.stmt]:
    """Return the statements that this one always runs: its own body, or those of the functions it calls."""
    match node:
        case ast.ClassDef() | ast.Try(handlers=[]):
            return node.body
        case ast.With():
            return [] if _suppresses_errors(node) else node.body
        case ast.If():
            return node.body if is_main and _is_main_guard(node) else []
    names = dict.fromkeys(name for name in _names_called_by(node) if name in functions) if functions else ()
    return [line for name in names for line in _until_it_may_return(functions.pop(name).body)]


def _names_called_by(node: ast.stmt) -> list[str]:
    """Return the plain names that a statement with no body of its own calls."""
    if not isinstance(node, _SIMPLE):
        return []
    calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    return [call.func.id for call in calls if isinstance(call.func, ast.Name)]


def _ends_on_some_systems(node: ast.stmt) -> bool:
    """Return whether it is an `if` that ends the program on some platforms, making the rest optional."""
    if not isinstance(node, ast.If) or not re.search(r"platform|os\.name", ast.unparse(node.test)):
        return False
    return bool(re.match(r"(sys\.)?exit\(|raise ", ast.unparse(node.body[-1])))


def _until_it_may_return(body: list[ast.stmt]) -> list[ast.stmt]:
    """Return a function's statements up to the first that may leave it, as a test of an option does.

    Calling a generator runs none of them.
    """
    if any(isinstance(each, ast.Yield | ast.YieldFrom) for node in body for each in ast.walk(node)):
        return []
    for place, node in enumerate(body):
        if not isinstance(node, (*_SIMPLE, ast.FunctionDef, ast.With)) and any(
            isinstance(each, ast.Return) for each in ast.walk(node)
        ):
            return body[:place]
    return body


def _suppresses_errors(node: ast.With) -> bool:
    """Return whether it is a `with` that guards optional imports, as `suppress` and `try_import` do."""
    managers = " ".join(ast.unparse(item.context_expr) for item in node.items)
    return "suppress" in managers or "import" in managers.lower()


def _is_main_guard(node: ast.stmt) -> bool:
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(node, ast.If) and ast.unparse(node.test) in tests


def _variable_set_by(node: ast.stmt) -> dict[str, str]:
    """Return the variable that `os.environ["A"] = "b"` or `os.environ.setdefault("A", "b")` sets, if any."""
    match node:
        case ast.Assign(
            targets=[ast.Subscript(value=ast.Attribute(attr="environ"), slice=ast.Constant(value=str(name)))],
            value=ast.Constant(value=str(value)),
        ) | ast.Expr(
            ast.Call(
                func=ast.Attribute(value=ast.Attribute(attr="environ"), attr="setdefault"),
                args=[ast.Constant(value=str(name)), ast.Constant(value=str(value))],
            )
        ) if name.isidentifier() and "\0" not in value:
            return {name: value}
    return {}
