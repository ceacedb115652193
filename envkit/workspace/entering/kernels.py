"""Register a Jupyter kernel that starts through `envkit run`, and so follows the project."""

import json
import os
import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from envkit.errors import EnvkitError, InputError
from envkit.files import write_json
from envkit.install import inventory
from envkit.workspace.project import Project

FORMAT = 1
_SPEC = "kernel.json"


def folder_for(project: Project, target: str | None, name: str | None) -> Path:
    """Return the kernel's folder, and refuse one that holds someone else's kernel.

    The default name has a hash of the manifest's path, so that projects of the same name do not collide.
    """
    if name is None:
        words = ["envkit", project.root.name[:40], target, f"{zlib.crc32(bytes(project.path)):08x}"]
        name = re.sub(r"[^a-z0-9._]+", "-", "-".join(filter(None, words)).lower())
    elif not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise InputError(f"'{name[:200]}' cannot name a kernel", hint="Use letters, digits, dots and dashes.")
    folder = _jupyter_data() / "kernels" / name.lower()
    if (folder / _SPEC).exists() and not _is_envkits(folder):
        why = f"It is in {folder}, and envkit did not make it."
        raise EnvkitError(f"there is another kernel called {name}", why, "Pass another --name.")
    return folder


def register(project: Project, target: str | None, folder: Path) -> str:
    """Write the kernel and return its title. With no target, it uses whichever one `run` does."""
    generation = project.installed(target)
    if "ipykernel" not in inventory.python_versions(generation.prefix):
        hint = f"Run {project.command('add', 'ipykernel')} first."
        raise EnvkitError(f"{generation.target} has no ipykernel", "A kernel runs on it.", hint)
    chosen = ["--target", generation.target] if target else []
    # -P, or a file beside the notebook could take the place of a module that envkit imports.
    run = [sys.executable, "-P", "-m", "envkit", "run", "--file", str(project.path), *chosen]
    title = f"{project.root.name} ({generation.target if target else 'envkit'})"
    spec = {
        "argv": [*run, "--", "python", "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": title,
        "language": "python",
        "metadata": {"debugger": True, "envkit": {"format": FORMAT}},
    }
    write_json(folder / _SPEC, spec)
    return title


def remove(folder: Path) -> None:
    if not _is_envkits(folder):
        hint = "Pass the --name and --target that registered it."
        raise EnvkitError(f"there is no kernel called {folder.name}", f"It would be in {folder}.", hint)
    (folder / _SPEC).unlink()
    with suppress(OSError):  # the user may have put a logo beside it
        folder.rmdir()


def _is_envkits(folder: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return "envkit" in json.loads((folder / _SPEC).read_bytes())["metadata"]
    return False


def _jupyter_data() -> Path:
    """Return the folder in which Jupyter looks for the user's kernels."""
    if chosen := os.environ.get("JUPYTER_DATA_DIR"):
        return Path(chosen)
    if sys.platform == "win32":
        folder = Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming", "jupyter")
    elif sys.platform == "darwin":
        folder = Path.home() / "Library" / "Jupyter"
    else:
        folder = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share", "jupyter")
    return folder
