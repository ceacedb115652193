"""Work out what to load for each package that was asked for, from its installed metadata."""

from __future__ import annotations

import keyword
import re
from fnmatch import fnmatchcase
from importlib.machinery import all_suffixes
from pathlib import Path
from typing import Any, Dict, Iterator

from ..inventory import is_installed, read_text
from . import records
from .native import is_native
from .records import Distribution, normalized

Wanted = Dict[str, Any]
"""The fields of envkit.proof.loading.model.Wanted."""

# Folders and scripts that wheels ship by accident.
_STRAY = re.compile(
    r"tests?|testing|test_.*|.*_tests?|docs?|(.*_)?examples?|samples?|demos?|benchmarks?|scripts?|tools|bin|build"
    r"|setup|conftest|noxfile|versioneer|sitecustomize|third_?party|__\w+"
)
_SUFFIXES = sorted(all_suffixes(), key=len, reverse=True)


def find(load: dict[str, Any]) -> list[Wanted]:
    """Return what envkit's request asks to load, in order: torch, the other packages, and the `also` modules.

    A change to one package makes all the later ones load again, so `is_early` ones come first, and then
    those with many requirements. pip is last, because importing it switches off setuptools' distutils.
    """
    wanted = _packages(records.asked_by_records() if load["asked"] is None else load["asked"])
    wanted.sort(key=lambda each: (each["name"] == "pip", not is_early(each, load)))
    wanted += _also(load["also"], wanted, load["root"])
    for each in wanted:
        each["is_kept"] = each["name"] in load.get("kept", ())
        for script in load.get("unloaded_scripts", ()):
            each["scripts"].pop(script, None)
    return [_apply_skip(load["skip"], each) for each in wanted]


def is_early(wanted: Wanted, load: dict[str, Any]) -> bool:
    """Return whether the package uses torch, and so loads slowly, or the project imports it."""
    if wanted["name"] == "torch" or wanted.get("is_indirect"):
        return True
    is_imported = any(module.partition(".")[0] in load.get("imported", ()) for module in wanted["modules"])
    return is_imported or "torch" in map(records.name_in, wanted["requirements"])


def _packages(asked: list[tuple[str, str]]) -> list[Wanted]:
    """Return torch, the package of each manager and name, and the extensions that they bring in."""
    found: dict[str, Wanted] = {}
    for manager, name in sorted(asked, key=lambda package: package[1]):
        if name not in ("torch", "pytorch", "python"):
            for each in _with_modules(manager, normalized(name), set()):
                found.setdefault(each["name"], each)
    wanted = sorted(found.values(), key=lambda each: -len(each["requirements"]))
    if is_installed("torch"):
        # Training proves torch's own libraries, and its other modules and scripts are its developers' tools.
        torch = records.distributions().get("torch")
        first = _described("torch", torch.version if torch else "", ["torch"], [], [torch] if torch else [])
        first["scripts"] = {name: first["scripts"][name] for name in first["scripts"] if name == "torchrun"}
        wanted = [first, *(each for each in wanted if "torch" not in each["modules"])]
        wanted += _indirect_extensions({name for each in wanted for name in each["aliases"]})
    return wanted


def _also(entries: list[str], packages: list[Wanted], root: str | None) -> list[Wanted]:
    """Return what to load for each `module`, `module:name` or `module:name:keyword`."""
    names = {each["name"] for each in packages}
    modules = {module for each in packages for module in each["modules"]}
    wanted = []
    for entry in dict.fromkeys(entries):
        module, member, keyword = [*entry.split(":"), "", ""][:3]
        if member:
            check = f"; check_keyword({member}, {keyword!r})" if keyword else ""
            statements = [f"from {module} import {member}{check}"]
            wanted.append({**_described(entry, "", [module], [], []), "statements": statements, "root": root})
        elif module not in modules:
            name = f"{module} (module)" if module in names else module
            wanted.append({**_described(name, "", [module], [], []), "root": root})
        modules.add(module)
    return wanted


def _with_modules(manager: str, name: str, seen: set[str]) -> Iterator[Wanted]:
    """Yield the package. For one with no modules, such as conda's matplotlib, yield matplotlib-base."""
    seen.add(name)
    record = records.conda_record(name) if manager == "conda" else None
    distribution = records.distributions().get(name) if manager == "pip" else None
    if record:
        site, files, infos = record.site, record.files, record.distributions()
        version, needs = record.version, record.needs
    elif distribution:
        site, files, infos = distribution.site, distribution.files(), [distribution]
        version, needs = distribution.version, distribution.needs()
    else:
        return
    modules = _modules(name, site, files, infos)
    natives = [str(site / file) for file in files if is_native(file) and not file.startswith("..")]
    if modules or any(info.scripts() for info in infos):
        yield _described(name, version, modules, natives, infos)
    if not modules:
        stem = re.sub(r"^(py|python)-", "", name).partition("-")[0]
        for needed in sorted(needs - seen - {"python", "pytorch"}):
            if stem in needed:
                for each in _with_modules(manager, needed, seen):
                    yield {**each, "aliases": [*each["aliases"], name]}


def _described(
    name: str, version: str, modules: list[str], natives: list[str], infos: list[Distribution]
) -> Wanted:
    return {
        "name": name,
        "version": version,
        "aliases": [name, *(info.name for info in infos)],
        "modules": modules,
        "natives": natives,
        "scripts": {script: target for info in infos for script, target in info.scripts().items()},
        "requirements": [line for info in infos for line in info.requirements()],
        "is_editable": any(info.is_editable for info in infos),
    }


def _indirect_extensions(named: set[str]) -> Iterator[Wanted]:
    """Yield the compiled files of the packages that others brought in, which must fit torch too."""
    for name, each in records.distributions().items():
        if name not in named and ("torch" in name or "torch" in each.needs()):
            files = [file for file in each.files() if is_native(file) and not file.startswith("..")]
            if files:
                described = _described(name, each.version, [], [str(each.site / f) for f in files], [each])
                folders = sorted({str(each.site / file.partition("/")[0]) for file in files})
                yield {**described, "scripts": {}, "is_indirect": True, "folders": folders}


def _apply_skip(skip: list[str], wanted: Wanted) -> Wanted:
    """Return the package without the modules and scripts that `skip` matches, or marked as skipped."""

    def is_skipped(name: str) -> bool:
        return any(fnmatchcase(normalized(name), normalized(pattern)) for pattern in skip)

    kept = [
        module
        for module in wanted["modules"]
        if not (is_skipped(module) or is_skipped(module.partition(".")[0]))
    ]
    if any(map(is_skipped, wanted["aliases"])) or (wanted["modules"] and not kept):
        return {**wanted, "is_skipped": True}
    scripts = {name: target for name, target in wanted["scripts"].items() if not is_skipped(name)}
    skips_use = any(is_skipped(f"use.{name}") for name in wanted["aliases"])
    return {**wanted, "modules": kept, "scripts": scripts, "skips_use": skips_use}


def _modules(name: str, site: Path, files: list[str], infos: list[Distribution]) -> list[str]:
    """Return the package's public top-level modules, starting with the one that is named after it."""
    declared = [word.replace("/", ".") for info in infos for word in info.read("top_level.txt").split()]
    names = {name, *(info.name for info in infos)}
    folders = _path_entries(site, files)
    if any(info.is_editable for info in infos):
        found = declared or _in_source_tree(names, folders) or [name.replace("-", "_")]
    elif files:
        found = _in_files(names, [_below(file, site, folders) for file in files])
    else:
        found = [module for module in declared if is_installed(module)]
    found = [each for each in found if normalized(each) in names or not is_stray(each)]
    public = [each for each in found if not each.startswith("_")]
    return sorted(set(public or found), key=lambda each: (normalized(each) not in names, each))


def is_stray(module: str) -> bool:
    """Return whether a module has no importable name, or looks shipped by accident, as `tests` does."""
    return any(
        _STRAY.fullmatch(part) or not part.isidentifier() or keyword.iskeyword(part)
        for part in module.split(".")
    )


def _path_entries(site: Path, files: list[str]) -> list[Path]:
    """Return the folders that the package's .pth files put on sys.path."""
    texts = [read_text(site / file) for file in files if file.endswith(".pth") and "/" not in file]
    lines = [line.strip() for text in texts for line in text.splitlines()]
    return [site / line for line in lines if line and not line.startswith(("#", "import ", "import\t"))]


def _below(file: str, site: Path, folders: list[Path]) -> str:
    """Return a file's path from the entry of sys.path that holds it."""
    holders = [folder for folder in folders if folder in (site / file).parents]
    return (site / file).relative_to(max(holders)).as_posix() if holders else file


def _in_source_tree(names: set[str], folders: list[Path]) -> list[str]:
    """Return an editable project's modules, without its scripts, which importing would run."""
    packages = [path.parent.name for folder in folders for path in folder.glob("*/__init__.py")]
    modules = [path.stem for folder in folders for path in folder.glob("*.py")]
    namespaces = sorted({path.parent.name for folder in folders for path in folder.glob("*/*.py")})
    return [each for each in packages + modules if normalized(each) in names] or packages or namespaces


def _in_files(names: set[str], files: list[str]) -> list[str]:
    """Return the outermost packages and modules.

    A folder with no __init__ is a namespace, and is looked into.
    """
    modules = set()
    for file in files:
        suffix = next((suffix for suffix in _SUFFIXES if file.endswith(suffix)), ".pyc")
        stem = file[: -len(suffix)]
        is_plain_library = suffix == ".so" and stem.rpartition("/")[2].startswith("lib")
        if suffix != ".pyc" and "." not in stem and not is_plain_library:
            folder, _, name = stem.rpartition("/")
            modules.add((folder if name == "__init__" and folder else stem).replace("/", "."))
    outermost = [
        module
        for module in modules
        if not any(module[:at] in modules for at, letter in enumerate(module) if letter == ".")
    ]
    namesakes = [module for module in modules if normalized(module) in names]
    if namesakes:
        # Beside the package's own module, a folder with no __init__ holds data or samples.
        return namesakes + [module for module in outermost if "." not in module]
    usable = [module for module in outermost if not is_stray(module)]
    depth = min((module.count(".") for module in usable), default=0)
    return [module for module in usable if module.count(".") == depth]
