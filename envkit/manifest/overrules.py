"""Read the keys under `envkit:` that overrule packages' metadata."""

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit import advice
from envkit.errors import InputError
from envkit.manifest.conda_specs import parse_conda_spec
from envkit.manifest.cooldown import EXEMPT_KEY, duration_in
from envkit.manifest.document import Node, Section, listed_under, pairs_under
from envkit.manifest.model import Overrules, PipRequirement, Setting
from envkit.manifest.names import specifier_of
from envkit.manifest.pip_lines import PipLines
from envkit.secrets import excerpt

KEYS = (
    "constraints",
    "overrides",
    "exclude",
    "exclude-newer",
    EXEMPT_KEY,
    "pypi-names",
    "from-pypi",
    "prebuilt",
)
_CONDA_SPELLING = re.compile(r"_.*|[\w.-]+( ?=[^=].*| [\d*].*)")


def read_overrules(settings: Section, base: Overrules) -> Overrules:
    """Read those keys from envkit's settings. They add to the `base`, which another tool's settings give."""
    limit = settings.get("exclude-newer")
    if limit and not limit.is_empty:
        cooldown = duration_in(limit.text("exclude-newer"))
        base = replace(base, cooldown=cooldown, exclude_newer=None if cooldown else _last_day(limit))
    exempt = map(Node.package_name, listed_under(settings, EXEMPT_KEY))
    renamed = pairs_under(settings, "pypi-names")
    return Overrules(
        constraints=base.constraints + tuple(map(read_constraint, listed_under(settings, "constraints"))),
        overrides=base.overrides + tuple(map(read_override, listed_under(settings, "overrides"))),
        exclude=base.exclude
        + tuple(
            Setting(node.package_name(), origin=node.origin, scope=node.scope)
            for node in listed_under(settings, "exclude")
        ),
        exclude_newer=base.exclude_newer,
        cooldown=base.cooldown,
        cooldown_exempt=tuple(sorted({*base.cooldown_exempt, *exempt})),
        pypi_names={key.package_name(): _pypi_names(key, value) for key, value in renamed},
        from_pypi=tuple(
            sorted({*base.from_pypi, *map(Node.package_name, listed_under(settings, "from-pypi"))})
        ),
        prebuilt="prebuilt" not in settings or settings["prebuilt"].flag("prebuilt"),
    )


def _last_day(node: Node) -> str:
    try:
        return date.fromisoformat(node.word("exclude-newer")).isoformat()
    except ValueError:
        hint = "Write a day, as 2026-12-20, or the age that a release must have, as 7d, 2w or 36h."
        raise node.error(f"'{excerpt(node.value)}' is not a date or a duration", hint=hint) from None


def read_override(node: Node) -> PipRequirement:
    return _version_range(node, "an override")


def read_constraint(node: Node) -> PipRequirement:
    """Read a constraint, which must have a range and no extras."""
    line = _version_range(node, "a constraint")
    if not line.specifier or line.extras:
        why = "A constraint limits a package's versions, and installs nothing."
        hint = f"Write a name and a range, as {line.name}<2."
        raise node.error(f"'{excerpt(node.value)}' is not a constraint", why, hint)
    return replace(line, is_constraint=True)


def _version_range(node: Node, what: str) -> PipRequirement:
    """Read a package's name and a range of versions, in pip's spelling or in conda's."""
    text, scope = node.text(what).strip(), node.scope
    if re.match(r"[<>=!~]", text):
        why = "Inside [ ], YAML ends an entry at each comma."
        raise node.error(f"'{excerpt(text)}' names no package", why, 'Use quotes, as ["numpy>=1,<2"].')
    if not re.match(r"\w[^/@:]*$", text) or " -" in text:
        raise _not_a_range(node, what)
    if _CONDA_SPELLING.fullmatch(text):
        spec = parse_conda_spec(text, node.origin, scope)
        specifier = specifier_of(spec)
        if specifier is None or spec.build or spec.channel:
            raise _not_a_range(node, what)
        return PipRequirement(canonicalize_name(spec.name), str(specifier), origin=node.origin, scope=scope)
    lines = PipLines(Path())
    lines.add(text, node.origin, scope)
    if lines.requirements[0].url:
        raise _not_a_range(node, what)
    return lines.requirements[0]


def _not_a_range(node: Node, what: str) -> InputError:
    return node.error(
        f"cannot read '{excerpt(node.text(what))}' as {what}",
        "It takes a name and one range of versions, as numpy>=1.24,<2.",
        f"Ask for a URL, a path, a channel or a build under {advice.short_key('dependencies')}.",
    )


def _pypi_names(key: Node, value: Node) -> tuple[str, ...]:
    names = [node.package_name() for node in value.one_or_more("pypi-names")]
    if not names:
        raise key.error(
            f"{key.package_name()} is given no PyPI name",
            hint=f"Write it as `{advice.setting('pytables', 'tables')}`.",
        )
    return tuple(dict.fromkeys(names))
