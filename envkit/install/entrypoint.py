"""Write the script that activates a prefix and runs a command, on a machine that has no envkit."""

import re
import shlex
from pathlib import Path

from envkit.install import layout, variables
from envkit.install.activation import lock_variables
from envkit.lock.model import Lock
from envkit.settings import REFERENCE

PATH = Path("bin", "envkit-entrypoint")
WRITABLE_FOLDERS = """\
# Under a read-only root, shared memory is the only place to write.
[ -w "${TMPDIR:-/tmp}" ] || export TMPDIR=/dev/shm
[ -w "${HOME:-/nonexistent}" ] || export HOME="${TMPDIR:-/tmp}"
"""
_START = """\
#!/bin/sh
# Written by envkit. Runs its arguments in this environment.
# The packages' activation scripts may need bash.
[ -n "$BASH_VERSION" ] || ! command -v bash >/dev/null || exec bash "$0" "$@"
unset PYTHONHOME VIRTUAL_ENV
"""


def fixed_variables(lock: Lock, prefix: Path) -> dict[str, str]:
    """Return the variables that activation always sets, apart from PATH and the manifest's."""
    fixed = {"CONDA_PREFIX": str(prefix), "CONDA_DEFAULT_ENV": str(prefix)}
    for package_file in sorted(prefix.glob("etc/conda/env_vars.d/*.json")):
        fixed |= variables.read_values(package_file)
    return fixed | lock_variables(prefix, lock.digest)


def write(lock: Lock, prefix: Path) -> None:
    """Write the script. A variable of the manifest that the caller has set, as with `docker -e`, is kept."""
    declared = {name: value for name, value in lock.literal_variables.items() if _is_shell_name(name)}
    fixed = {name: value for name, value in fixed_variables(lock, prefix).items() if name not in declared}
    path = f'{shlex.quote(str(prefix / "bin"))}:"$PATH"'
    if (prefix / layout.SPARE_PROGRAMS).is_dir():
        path += f":{shlex.quote(str(prefix / layout.SPARE_PROGRAMS))}"
    lines = [f"export PATH={path}"]
    lines += [f"export {name}={shlex.quote(value)}" for name, value in fixed.items() if _is_shell_name(name)]
    for name, value in declared.items():
        lines.append(f'[ "${{{name}+set}}" ] || export {name}={shlex.quote(value)}; envkit_{name}=${name}')
    lines += [
        f". {shlex.quote(str(script))} >&2" for script in sorted(prefix.glob("etc/conda/activate.d/*.sh"))
    ]
    lines += [f'export {name}="$envkit_{name}"' for name in declared]
    lines.append(f': "${{{variables.ROOT_VARIABLE}:=$PWD}}"')  # an image starts in the project's folder
    for name, template in lock.run_variables.items():
        if _is_shell_name(name):
            lines.append(f"export {name}={_in_shell(name, template)}")
    script = prefix / PATH
    script.write_text(_START + WRITABLE_FOLDERS + "\n".join([*lines, 'exec "$@"\n']), "utf-8")
    script.chmod(0o755)


def _is_shell_name(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII))


def _in_shell(name: str, template: str) -> str:
    """Return a shell word that fills in a run-variable's template as `envkit run` does."""
    pieces, done = [], 0
    for reference in REFERENCE.finditer(template):
        pieces.append(shlex.quote(template[done : reference.start()]))
        wanted = reference["name"] or reference["bare"]
        if not wanted:  # the reference is $$
            pieces.append("'$'")
        elif reference["default"] is None:
            pieces.append(f'"${{{wanted}?is not set, and the manifest makes {name} from it}}"')
        else:
            default = re.sub(r'([$`"\\])', r"\\\1", reference["default"])
            pieces.append(f'"${{{wanted}:-"{default}"}}"')
        done = reference.end()
    return "".join([*pieces, shlex.quote(template[done:])])
