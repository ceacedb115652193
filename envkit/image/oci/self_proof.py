"""Give a container the part of envkit that `verify` needs, so that it can prove itself."""

import importlib.util
import shlex
import shutil
from pathlib import Path

import envkit
from envkit.image import places, tools
from envkit.image.staging import Stage
from envkit.install import entrypoint, layout
from envkit.manifest.model import CondaSpec
from envkit.targets import facts

PROGRAM = places.PREFIX / "bin" / "envkit-verify"
_MODULES = ("click", "packaging", "platformdirs", "tomli", "yaml")
"""What `verify` imports. Each works from its Python files alone."""
_OLDEST_PYTHON = (3, 11)
_OWN_PYTHON, _OWN_PYTHONS_DAY = CondaSpec("python", "3.12.*"), "2026-12-01"
"""For an environment whose Python is too old for envkit. The day keeps its files the same in every image."""
_SCRIPT = """\
#!/bin/sh
# Written by envkit. Proves this container on this machine, and takes the options of `envkit verify`.
{writable}cd {folder} || exit
exec {python} -I -S -B {library} verify --file {manifest} --image {prefix} "$@"
"""


def add(stage: Stage, manifest: Path) -> list[Path]:
    """Add envkit and its script. Return the new conda prefixes. `manifest` is its path in the container."""
    folder = places.under(stage.root, places.SELF_PROOF)
    sources = {name: _folder_of(name) for name in _MODULES} | {"envkit": Path(envkit.__file__).parent}
    for name, source in sources.items():
        shutil.copytree(source, folder / "lib" / name, ignore=shutil.ignore_patterns("__pycache__", "*.so"))
    shutil.copyfile(sources["envkit"] / "__main__.py", folder / "lib" / "__main__.py")
    python, prefixes = places.PREFIX, []
    if facts.numbers(stage.lock.python) < _OLDEST_PYTHON:
        python = places.SELF_PROOF / "python"
        prefixes.append(places.under(stage.root, python))
        tools.install(stage.session, stage.lock.target, _OWN_PYTHON, prefixes[0], _OWN_PYTHONS_DAY)
    script = places.under(stage.root, PROGRAM)
    script.write_text(
        _SCRIPT.format(
            writable=entrypoint.WRITABLE_FOLDERS,
            folder=shlex.quote(str(manifest.parent)),
            python=layout.python_in(python),
            library=places.SELF_PROOF / "lib",
            manifest=shlex.quote(str(manifest)),
            prefix=places.PREFIX,
        )
    )
    script.chmod(0o755)
    return prefixes


def _folder_of(module: str) -> Path:
    spec = importlib.util.find_spec(module)
    assert spec
    assert spec.origin
    return Path(spec.origin).parent
