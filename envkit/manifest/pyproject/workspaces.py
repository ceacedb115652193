"""Find the members and the root of a uv workspace.

`run` may import this module, so it reads plain values and leaves faults for the manifest's reader to report.
"""

import os
from contextlib import suppress
from fnmatch import fnmatch
from glob import glob
from pathlib import Path

import tomli

PYPROJECT = "pyproject.toml"


def member_folders(root: Path) -> list[Path]:
    """Return the other folders of the workspace whose root this is. There are none if it is no root."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        workspace = tomli.loads((root / PYPROJECT).read_text("utf-8-sig"))["tool"]["uv"]["workspace"]
        excluded = [os.path.normpath(pattern) for pattern in workspace.get("exclude", [])]
        names = {
            os.path.normpath(name)
            for pattern in workspace.get("members", [])
            for name in glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (Path.glob refuses "..")
        }
        kept = [name for name in sorted(names) if not any(fnmatch(name, pattern) for pattern in excluded)]
        folders = [Path(os.path.normpath(root / name)) for name in kept]
        return [folder for folder in folders if folder != root and (folder / PYPROJECT).is_file()]
    return []


def workspace_root(folder: Path) -> Path:
    """Return the root of the workspace that the folder is a member of, or else the folder itself."""
    return next((parent for parent in folder.parents if folder in member_folders(parent)), folder)
