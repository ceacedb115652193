"""Start the user's shell so that its start-up files cannot put another Python first."""

import os
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from envkit import settings
from envkit.files import write_atomically
from envkit.install.layout import STATE_FOLDER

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


def interactive_shell(prefix: Path, environ: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The command, and the variables that it needs."""
    default = environ.get("COMSPEC", "cmd.exe") if sys.platform == "win32" else "/bin/sh"
    shell = environ.get("SHELL") or default
    variables = {"ENVKIT_PREFIX": str(prefix)}
    match Path(shell).name:
        case "bash":
            folder = _holding({"bashrc": _BASH}, prefix)
            return [shell, "--rcfile", str(folder / "bashrc")], variables
        case "zsh":
            folder = _holding(_ZSH, prefix)
            own = environ.get("ZDOTDIR") or os.fspath(Path.home())
            return [shell], variables | {"ZDOTDIR": str(folder), "ENVKIT_ZDOTDIR": own}
        case "fish":
            return [shell, "--init-command", _FISH], variables
    return [shell], variables


def _holding(files: Mapping[str, str], prefix: Path) -> Path:
    """A folder with these start-up files. The cache and the environment may both be read-only."""
    for folder in (settings.cache_dir() / "shell", prefix / STATE_FOLDER / "shell"):
        with suppress(OSError):
            return _filled(folder, files)
    return _filled(Path(tempfile.mkdtemp(prefix="envkit-shell-")), files)


def _filled(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        if not (folder / name).is_file() or (folder / name).read_bytes() != text.encode():
            write_atomically(folder / name, text)
    return folder
