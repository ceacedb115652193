"""Work out the environment variables that a program needs to run in a conda prefix."""

import json
import os
import sys
from pathlib import Path

from envkit import advice
from envkit.errors import EnvkitError, InputError
from envkit.install import layout, variables

DIGEST_VARIABLE = "ENVKIT_LOCK_DIGEST"
LOCK_FILE_VARIABLE = "ENVKIT_LOCK_FILE"
# These would make the environment's Python load another's standard library, or look like a virtualenv.
_FOREIGN = ("PYTHONHOME", "VIRTUAL_ENV", "__PYVENV_LAUNCHER__")
_OF_ANOTHER_LOCK = (DIGEST_VARIABLE, LOCK_FILE_VARIABLE)
_DUMP = "import json, os; print(); print(json.dumps(dict(os.environ)))"


def program_folders(prefix: Path) -> list[Path]:
    """Return the folders that activation puts on PATH."""
    if sys.platform == "win32":
        folders = ("", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin")
        return [prefix / folder for folder in folders]
    return [prefix / "bin"]


def activated(prefix: Path, strict: bool = True) -> dict[str, str]:
    """Return this process's variables as `conda activate` would leave them, with the manifest's added.

    Unless `strict`, a run-variable that the caller does not supply is left out, as envkit's own jobs need.
    """
    environ = {name: value for name, value in os.environ.items() if name not in _FOREIGN + _OF_ANOTHER_LOCK}
    environ["PATH"] = os.pathsep.join([*map(str, program_folders(prefix)), environ.get("PATH", os.defpath)])
    if (prefix / layout.SPARE_PROGRAMS).is_dir():
        environ["PATH"] += os.pathsep + str(prefix / layout.SPARE_PROGRAMS)
    # With the outer CONDA_DEFAULT_ENV left at "base", uv would take this for conda's own and ignore it.
    environ["CONDA_PREFIX"] = environ["CONDA_DEFAULT_ENV"] = str(prefix)
    for package_file in sorted(prefix.glob("etc/conda/env_vars.d/*.json")):
        environ |= variables.read_values(package_file)
    declared = variables.literal(prefix)
    environ |= declared
    scripts = sorted(prefix.glob(f"etc/conda/activate.d/*.{'bat' if sys.platform == 'win32' else 'sh'}"))
    if scripts:
        environ = _after_scripts(scripts, environ) | declared
    return environ | variables.found_now(prefix, environ, strict)


def lock_variables(prefix: Path, digest: str) -> dict[str, str]:
    """Return the variables with which a job can record the lock that it runs in."""
    return {DIGEST_VARIABLE: digest, LOCK_FILE_VARIABLE: str(prefix / layout.INSTALLED_LOCK)}


def find_program(name: str, environ: dict[str, str], where: str) -> str:
    """Return the program's path by the environment's PATH. Windows would search envkit's own."""
    import shutil  # `run` passes through this module, and gets here only on Windows

    if program := shutil.which(name, path=environ["PATH"]):
        return program
    hint = "Check its name. A script needs its interpreter, as in `-- python train.py`."
    raise InputError(f"there is no program {name} in {where} or on PATH", hint=hint)


def _after_scripts(scripts: list[Path], environ: dict[str, str]) -> dict[str, str]:
    """Run the packages' activation scripts in a shell, and return the variables that they leave."""
    # `run` passes through this module, and most environments have no scripts.
    import shutil

    from envkit import processes

    # Paths travel in variables, so that no character of theirs is read as shell syntax.
    paths = {f"ENVKIT_SCRIPT_{number}": str(script) for number, script in enumerate(scripts)}
    carried = {**paths, "ENVKIT_PYTHON": sys.executable}
    command: str | list[str]
    if sys.platform == "win32":
        calls = "".join(f'call "%{name}%" & ' for name in paths)
        command = f'cmd /d /s /c "{calls}"%ENVKIT_PYTHON%" -I -S -c "{_DUMP}""'
    else:
        calls = "".join(f'. "${name}"; ' for name in paths)
        shell = shutil.which("bash") or "/bin/sh"
        command = [shell, "-c", f"{calls}exec \"$ENVKIT_PYTHON\" -I -S -c '{_DUMP}'"]
    done = processes.run(command, env=environ | carried)
    try:
        result: dict[str, str] = json.loads(done.stdout.splitlines()[-1])
    except (IndexError, ValueError):
        raise EnvkitError(
            f"an activation script in {scripts[0].parent} failed",
            done.stderr.decode(errors="replace").strip(),
            f"Run {advice.command('create --repair')}, or remove the package that owns the script.",
        ) from None
    return {name: value for name, value in result.items() if name not in carried}
