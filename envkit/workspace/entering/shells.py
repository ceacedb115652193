"""Start the user's shell so that its start-up files cannot put another Python first."""

import os
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from envkit import progress, settings
from envkit.files import write_atomically
from envkit.install.layout import STATE_FOLDER
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project

# `conda init` and pyenv both prepend to PATH in those files. Paths and names travel in variables.
_RESTORE = """\
export PATH="$ENVKIT_PREFIX/bin:$PATH" CONDA_PREFIX="$ENVKIT_PREFIX"
PS1="($ENVKIT_TARGET) $PS1"
"""
_BASH = "[ -f ~/.bashrc ] && . ~/.bashrc\n" + _RESTORE
_ZSH = {
    ".zshenv": """\
envkit_own=$ZDOTDIR ZDOTDIR=$ENVKIT_ZDOTDIR
[ -f "$ZDOTDIR/.zshenv" ] && . "$ZDOTDIR/.zshenv"
ENVKIT_ZDOTDIR=$ZDOTDIR ZDOTDIR=$envkit_own
""",
    ".zshrc": """\
ZDOTDIR=$ENVKIT_ZDOTDIR
[[ $HISTFILE == $envkit_own/* ]] && HISTFILE=$ZDOTDIR/.zsh_history
[ -f "$ZDOTDIR/.zshrc" ] && . "$ZDOTDIR/.zshrc"
"""
    + _RESTORE,
}
_FISH = "set -gx PATH $ENVKIT_PREFIX/bin $PATH; set -gx CONDA_PREFIX $ENVKIT_PREFIX"


def shell_variables(generation: Generation) -> dict[str, str]:
    """Return the variables that tell later envkit commands which generation a shell has activated."""
    return {"ENVKIT_TARGET": generation.target, "ENVKIT_PREFIX": str(generation.prefix)}


def tell_if_left_behind(project: Project, name: str) -> None:
    """Warn if the calling shell has activated an earlier generation of the target, which it keeps."""
    current = project.home.current(name)
    if current and (entered := current.entered_sibling()) and entered.target == name:
        hook = project.command("shell-hook").strip("`")
        reach = f"{hook} | Invoke-Expression" if sys.platform == "win32" else f'eval "$({hook})"'
        progress.warn(f"this shell still has the earlier {name}. To reach the new one, run `{reach}`.")


def interactive_shell(prefix: Path, environ: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Return the command that starts the user's shell, and the extra variables that it needs."""
    default = environ.get("COMSPEC", "cmd.exe") if sys.platform == "win32" else "/bin/sh"
    shell = environ.get("SHELL") or default
    match Path(shell).name:
        case "bash":
            folder = _folder_with({"bashrc": _BASH}, prefix)
            return [shell, "--rcfile", str(folder / "bashrc")], {}
        case "zsh":
            folder = _folder_with(_ZSH, prefix)
            own = environ.get("ZDOTDIR") or os.fspath(Path.home())
            return [shell], {"ZDOTDIR": str(folder), "ENVKIT_ZDOTDIR": own}
        case "fish":
            return [shell, "--init-command", _FISH], {}
    return [shell], {}


def _folder_with(files: Mapping[str, str], prefix: Path) -> Path:
    """Return a folder that holds these start-up files. The cache and the prefix may both be read-only."""
    for folder in (settings.cache_dir() / "shell", prefix / STATE_FOLDER / "shell"):
        with suppress(OSError):
            return _filled(folder, files)
    return _filled(Path(tempfile.mkdtemp(prefix="envkit-shell-")), files)


def _filled(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        if not (folder / name).is_file() or (folder / name).read_bytes() != text.encode():
            write_atomically(folder / name, text)
    return folder
