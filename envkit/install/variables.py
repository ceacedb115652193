"""Store the manifest's variables in a prefix, and work out those whose values are found at each run.

`run` imports this module, so the manifest's reader is imported only when a secret has to be looked up.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envkit import advice, progress
from envkit.errors import EnvkitError, InputError
from envkit.files import read_versioned_json, write_json
from envkit.install.layout import CONDA_STATE, STATE_FOLDER
from envkit.secrets import NOT_STORED, remember
from envkit.settings import REFERENCE

if TYPE_CHECKING:
    from envkit.lock.model import Lock

FORMAT = 1
ROOT_VARIABLE = "ENVKIT_ROOT"
"""In a run-variable, this stands for the manifest's folder."""
_RECORD = STATE_FOLDER / "variables.json"


def write(prefix: Path, lock: "Lock", manifest: Path) -> None:
    """Store the literal variables where conda reads them, and the others in envkit's own record.

    Only the names of the secrets are stored. Each run reads their values from `manifest`.
    """
    (prefix / CONDA_STATE).write_text(json.dumps({"env_vars": lock.literal_variables}))
    if lock.secret_variables or lock.run_variables:
        record = {
            "format": FORMAT,
            "target": lock.target.name,
            "secret": lock.secret_variables,
            "run": lock.run_variables,
            "manifest": str(manifest),
        }
        write_json(prefix / _RECORD, record)


def literal(prefix: Path) -> dict[str, str]:
    """Return the variables whose values are stored in the prefix."""
    path = prefix / CONDA_STATE
    return read_values(path, "env_vars") if path.exists() else {}


def read_values(path: Path, key: str = "") -> dict[str, str]:
    """Read one of conda's JSON files of variables. They are under `key`, if that is given."""
    try:
        content = json.loads(path.read_bytes())
        values = content.get(key, {}) if key else content
        return {name: str(value) for name, value in values.items()}
    except (ValueError, AttributeError, RecursionError):
        why = "It is not the JSON that lists an environment's variables."
        raise EnvkitError(f"{path} is damaged", why, f"Run {advice.command('create --repair')}.") from None


def found_now(prefix: Path, environ: Mapping[str, str], strict: bool) -> dict[str, str]:
    """Return the secrets and the run-variables, with their values as they are now.

    A run-variable that needs an unset variable is an error if `strict`, and is otherwise left out with a
    warning.
    """
    record = read_versioned_json(prefix / _RECORD, FORMAT)
    if not record:
        return {}
    values = _secrets(record, environ) if record["secret"] else {}
    known = {**environ, **values, ROOT_VARIABLE: str(Path(record.get("manifest", "")).parent)}
    for name, template in record["run"].items():
        try:
            values[name] = _filled(name, template, known)
        except InputError as error:
            if strict:
                raise
            progress.warn(f"{error.what}, so {name} is left out")
    remember(values)
    return values


def _secrets(record: dict[str, Any], environ: Mapping[str, str]) -> dict[str, str]:
    """Read the secrets' values from the manifest, and warn of any that neither it nor the caller has."""
    from envkit.manifest.reader import read_manifest
    from envkit.manifest.request import request_for

    stated: dict[str, str] = {}
    path = Path(record.get("manifest", ""))
    if path.is_file():
        manifest = read_manifest(path)
        try:
            request = request_for(manifest, manifest.target(record["target"]))
            stated = request.variables | request.secret_variables
        except InputError as error:  # the lock came from another project
            progress.warn(error.what)
    values = {name: stated[name] for name in record["secret"] if stated.get(name, NOT_STORED) != NOT_STORED}
    for name in record["secret"]:
        if name not in values and name not in environ:
            progress.warn(f"{name} is not set. It is a secret, which no lock holds: set it yourself")
    return values


def _filled(name: str, template: str, environ: Mapping[str, str]) -> str:
    """Return the value of the run-variable `name`, with the variables in its template filled in."""

    def value(reference: re.Match[str]) -> str:
        wanted = reference["name"] or reference["bare"]
        if not wanted:  # the reference is $$
            return "$"
        if reference["default"] is not None:
            return environ.get(wanted) or reference["default"]
        if wanted not in environ:
            hint = f"Set {wanted}, or give it a default in the manifest, as ${{{wanted}:-value}}."
            raise InputError(f"{wanted} is not set", f"The manifest makes {name} from it.", hint)
        return environ[wanted]

    return REFERENCE.sub(value, template)
