"""Installed by envkit as this environment's `sitecustomize`. Any other module of that name still runs.

iCloud marks files in dot-folders hidden, and Python skips a hidden .pth file (python/cpython#148121).
Editable packages and envkit's pin need theirs, so they are read here.
"""

import os
import site
import stat
import sys


def _read(sitedir: str, path: str) -> None:
    """Process one .pth file as `site` does. setuptools' lines need a local variable called `sitedir`."""
    with open(path, "rb") as file:
        lines = file.read().decode("utf-8-sig").splitlines()
    for line in lines:
        if line.startswith(("import ", "import\t")):
            exec(line, dict(vars(site)))
        elif line.strip() and not line.startswith("#"):
            folder = os.path.normpath(os.path.join(sitedir, line.rstrip()))
            if folder not in sys.path and os.path.exists(folder):
                sys.path.append(folder)


def _read_hidden(sitedir: str) -> None:
    """Process each .pth file in the folder that is marked hidden."""
    for name in sorted(os.listdir(sitedir)):
        path = os.path.join(sitedir, name)
        if name.endswith(".pth") and not name.startswith("."):
            try:
                if getattr(os.lstat(path), "st_flags", 0) & stat.UF_HIDDEN:
                    _read(sitedir, path)
            except Exception as error:  # as in `site`, one bad file does not stop the others
                sys.stderr.write(f"Error processing {path}: {error!r}\n")


def _run_the_next() -> None:
    """Run the `sitecustomize` that this one hides, if there is one."""
    from importlib.machinery import PathFinder

    here = os.path.realpath(os.path.dirname(__file__))
    others = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        module = sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(module)


# One on PYTHONPATH may call this one in turn.
if not hasattr(site, "envkit_reads_hidden_pth"):
    site.envkit_reads_hidden_pth = True  # type: ignore[attr-defined]
    # The releases that skip hidden files are those whose `site` imports `stat`.
    for _sitedir in filter(os.path.isdir, site.getsitepackages() if hasattr(site, "stat") else ()):
        _read_hidden(_sitedir)
    _run_the_next()
