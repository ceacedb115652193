"""Read `variables:`, which are literal, and `run-variables:`, which are filled in when a command runs."""

import re
from collections.abc import Iterator

from envkit import advice
from envkit.manifest.document import Node, Section, pairs_under
from envkit.manifest.model import Manifest, Setting
from envkit.secrets import excerpt, is_secret
from envkit.settings import REFERENCE

_MEANT_TO_EXPAND = re.compile(r"\$\{[A-Za-z_]\w*[}:]|\$(?!ORIGIN|LIB\b)[A-Z_]{2}|^~/")


def read_variables(section: Section) -> tuple[Setting, ...]:
    return tuple(_variable(key, value) for key, value in pairs_under(section, "variables"))


def read_run_variables(section: Section) -> tuple[Setting, ...]:
    """Read `run-variables:`. Refuse a secret that stands beside a ${NAME}, as the lock would store it."""
    found = []
    for key, value in pairs_under(section, "run-variables"):
        variable = _variable(key, value)
        if "${" in REFERENCE.sub("", variable.value):
            hint = "Write ${NAME} or ${NAME:-default}, and $$ for a dollar sign."
            raise key.error(f"cannot read the reference in {variable.name}", hint=hint)
        if "$" in variable.value and is_secret_template(variable.name, variable.value):
            why = f"{advice.short_key('run-variables')} are written to the lock as they stand."
            hint = "Put ${NAME} in the secret's place, and set NAME where the command runs."
            raise key.error(f"{variable.name} spells out a password or a token", why, hint)
        found.append(variable)
    return tuple(found)


def is_secret_template(name: str, template: str) -> bool:
    """Return whether a run-variable spells out a secret, in its text or in the default of a ${NAME}."""
    with_defaults = REFERENCE.sub(lambda reference: reference["default"] or "${NAME}", template)
    return is_secret(name, with_defaults)


def unexpanded_warnings(manifest: Manifest) -> Iterator[str]:
    """Yield a warning for each literal variable that looks as if it were meant to be filled in."""
    for part in manifest.parts:
        for variable in part.variables:
            if _MEANT_TO_EXPAND.search(variable.value) and not is_secret(variable.name, variable.value):
                yield (
                    f"{variable.origin}: {variable.name} is set to that very text, with nothing filled in. "
                    f"To fill in ${{NAME}} when a command runs, move it to {advice.key('run-variables')}."
                )


def _variable(key: Node, value: Node) -> Setting:
    name = key.text("a variable's name")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        hint = "Use letters, digits and underscores."
        raise key.error(f"'{excerpt(name)}' cannot name a variable", hint=hint)
    return Setting(name, value.text(name), origin=key.origin, scope=key.scope)
