"""Read `variables:`, which are literal, and `run-variables:`, which are filled in when a command runs."""

import re
from collections.abc import Iterator

from envkit.manifest.document import Node
from envkit.manifest.model import EVERYWHERE, Manifest, Setting
from envkit.secrets import NOT_STORED, is_secret, strip_credentials
from envkit.settings import REFERENCE

_MEANT_TO_EXPAND = re.compile(r"\$\{[A-Za-z_]\w*[}:]|\$(?!ORIGIN|LIB\b)[A-Z_]{2}|^~/")


def read_variables(section: dict[str, Node]) -> tuple[Setting, ...]:
    return tuple(_variable(key, value) for key, value in _pairs(section, "variables"))


def read_run_variables(section: dict[str, Node]) -> tuple[Setting, ...]:
    found = []
    for key, value in _pairs(section, "run-variables"):
        variable = _variable(key, value)
        if "${" in REFERENCE.sub("", variable.value):
            hint = "Write ${NAME} or ${NAME:-default}, and $$ for a dollar sign."
            raise key.error(f"cannot read the reference in {variable.name}", hint=hint)
        # A default is stored too, so it counts as part of the value.
        with_defaults = REFERENCE.sub(lambda each: each["default"] or "${NAME}", variable.value)
        if is_secret(variable.name, with_defaults):
            why = "`run-variables:` are written to the lock as they stand."
            hint = "Put ${NAME} in the secret's place, and set NAME where the command runs."
            raise key.error(f"{variable.name} spells out a password or a token", why, hint)
        found.append(variable)
    return tuple(found)


def hints(manifest: Manifest) -> Iterator[str]:
    for variable in (variable for part in manifest.parts for variable in part.variables):
        if _MEANT_TO_EXPAND.search(variable.value) and not is_secret(variable.name, variable.value):
            yield (
                f"{variable.origin}: {variable.name} is set to that very text, with nothing filled in. "
                "To fill in ${NAME} when a command runs, move it to `run-variables:` under `envkit:`."
            )


def without_secrets(root: Node, text: str) -> str:
    """A manifest's text, as it may travel. Its lock still fits it."""
    top = root.mapping("the manifest")
    settings = top["envkit"].mapping("envkit:") if "envkit" in top else {}
    listed = settings["targets"].one_or_more("targets") if "targets" in settings else []
    targets = [value.mapping("a target") for item in listed if item.is_mapping for _, value in item.pairs("")]
    # A variable's value is kept whole or not at all. Any other text loses the credentials of its URLs.
    values: dict[tuple[int, int], str] = {}
    for section in (top, settings, *targets):
        for _, value in (*_pairs(section, "variables"), *_pairs(section, "run-variables")):
            values.setdefault(value.span, text[slice(*value.span)])
        for key, value in _pairs(section, "variables"):
            if is_secret(key.text("a name"), value.text("a value")):
                anchor, ending = re.findall(r"(?s)^(&\S+\s+)?.*?(\s*)\Z", text[slice(*value.span)])[0]
                values[value.span] = f'{anchor}"{NOT_STORED}"{ending}'
    pieces, done = [], 0
    for (start, end), kept in sorted(values.items()):
        pieces += [strip_credentials(text[done:start]), kept]
        done = end
    return "".join([*pieces, strip_credentials(text[done:])])


def _pairs(section: dict[str, Node], key: str) -> list[tuple[Node, Node]]:
    return section[key].pairs(key) if key in section else []


def _variable(key: Node, value: Node) -> Setting:
    name = key.text("a variable's name")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise key.error(f"'{name}' cannot name a variable", hint="Use letters, digits and underscores.")
    return Setting(name, value.text(name), origin=key.origin, scope=key.scope(EVERYWHERE))
