"""Find the installed packages that PYTHONPATH hides. `run` imports this module, so it must stay quick."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

# Wheels ship these by accident, and a project's own hide nothing that is used.
_STRAY = {"conftest", "docs", "examples", "scripts", "setup", "sitecustomize", "test", "tests", "tools"}


def hidden_packages(site: Path, environ: Mapping[str, str]) -> dict[str, list[str]]:
    """Return each folder on PYTHONPATH that has modules which site-packages has too, with their names."""
    hidden = {}
    for folder in filter(None, environ.get("PYTHONPATH", "").split(os.pathsep)):
        if Path(folder).resolve() != site.resolve():
            shared = _names_in(Path(folder)) & _names_in(site) - _STRAY
            if names := sorted(name for name in shared if _is_module(Path(folder), name)):
                hidden[folder] = names
    return hidden


def _names_in(folder: Path) -> set[str]:
    with suppress(OSError):
        return {path.name.removesuffix(".py") for path in folder.iterdir()}
    return set()


def _is_module(folder: Path, name: str) -> bool:
    """Return whether it is a module or a package. A folder with no __init__ hides nothing."""
    return (folder / f"{name}.py").exists() or (folder / name / "__init__.py").exists()
