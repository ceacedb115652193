"""Write the code that sets variables in a shell that is already running."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from envkit import processes

# The shell that ran the activation scripts set these for itself.
_SHELLS_OWN = ("_", "SHLVL", "PWD", "OLDPWD")


class Dialect(NamedTuple):
    """How one kind of shell sets and unsets a variable, fails, and quotes text."""

    setting: str
    unsetting: str
    failing: str
    quoted: Callable[[str], str]


def _for_fish(text: str) -> str:
    """Quote text for fish."""
    return "'" + re.sub(r"(['\\])", r"\\\1", text).replace("\n", r"'\n'") + "'"


def _for_powershell(text: str) -> str:
    """Quote text for PowerShell, in ASCII and on one line, since it decodes and splits output."""

    def by_number(found: re.Match[str]) -> str:
        units = memoryview(found[0].encode("utf-16-le", "surrogatepass")).cast("H")
        return "".join(f"$([char]{unit})" for unit in units)

    return '"' + re.sub(r'[^ -~]|["$`]', by_number, text) + '"'


_SH = Dialect("export {}={};", "unset {};", "false", shlex.quote)
DIALECTS = {
    "bash": _SH,
    "zsh": _SH,
    "sh": _SH,
    "fish": Dialect("set -gx {} {};", "set -e {};", "false", _for_fish),
    "powershell": Dialect("$env:{} = {};", "$env:{} = $null;", 'throw "envkit failed"', _for_powershell),
}


def hook(dialect: Dialect, before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """Return the code that turns the variables in `before` into those in `after`."""
    lines = []
    for name in sorted({*before, *after}.difference(_SHELLS_OWN)):
        if before.get(name) == after.get(name) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            continue
        if name in after:
            lines.append(dialect.setting.format(name, dialect.quoted(after[name])))
        else:
            lines.append(dialect.unsetting.format(name))
    return "\n".join(lines) or "# Active already."  # PowerShell will not invoke an empty line


def calling_shell() -> str:
    """Return the dialect of the parent process. $SHELL names the login shell, which may be another."""
    if sys.platform == "win32":
        return "powershell"
    program = ""
    with suppress(OSError):
        if sys.platform == "linux":
            program = Path(f"/proc/{os.getppid()}/exe").readlink().name
        else:
            program = os.fsdecode(processes.run(["ps", "-o", "comm=", "-p", str(os.getppid())]).stdout)
    name = Path(program.strip()).name.lstrip("-")
    return "fish" if name.startswith("fish") else "powershell" if name.startswith("pwsh") else "sh"
