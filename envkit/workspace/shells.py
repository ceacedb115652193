"""Start the user's shell so that its start-up files cannot put another Python first."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from envkit import settings
from envkit.files import write_atomically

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
    folder, variables = settings.cache_dir() / "shell", {"ENVKIT_PREFIX": str(prefix)}
    match Path(shell).name:
        case "bash":
            write_atomically(folder / "bashrc", _BASH)
            return [shell, "--rcfile", str(folder / "bashrc")], variables
        case "zsh":
            for name, text in _ZSH.items():
                write_atomically(folder / name, text)
            own = environ.get("ZDOTDIR") or os.fspath(Path.home())
            return [shell], variables | {"ZDOTDIR": str(folder), "ENVKIT_ZDOTDIR": own}
        case "fish":
            return [shell, "--init-command", _FISH], variables
    return [shell], variables
