"""Warn of environment markers that cannot mean what their author meant."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product

from packaging.markers import Marker

from envkit.manifest.model import PipRequirement

_VARIABLES = ("sys_platform", "platform_system", "os_name", "platform_machine")
_MACHINES = [
    dict(zip(_VARIABLES, values, strict=True))
    for values in (
        ("linux", "Linux", "posix", "x86_64"),
        ("linux", "Linux", "posix", "aarch64"),
        ("darwin", "Darwin", "posix", "x86_64"),
        ("darwin", "Darwin", "posix", "arm64"),
        ("win32", "Windows", "nt", "AMD64"),
        ("win32", "Windows", "nt", "ARM64"),
    )
]
_NAMES_OF_SYSTEMS = {
    "linux": ("linux", "linux2", "linux64", "ubuntu"),
    "darwin": ("darwin", "mac", "macos", "macosx", "osx"),
    "win32": ("win", "win32", "win64", "windows", "nt"),
}
_NAMES_OF_X86_64 = ("x64", "x86-64")
_PYTHONS = [*(f"3.{minor}" for minor in (*range(12, 30), *range(12))), "2.7"]
"""The likeliest come first, since the search ends at one for which a marker holds."""
_TERM = re.compile(r'(\w+) (?:[<>=!~]+|in|not in) "[^"]*"|"[^"]*" (?:[<>=!~]+|in|not in) (\w+)')
_COMPARISON = re.compile(r'(\w+) (==|!=) "([^"]*)"')


def marker_warnings(lines: Iterable[PipRequirement]) -> list[str]:
    """Return a warning for each line whose marker has a value that no machine has, or is true on none."""
    warnings = []
    for line in lines:
        if fault := _fault(line.marker):
            warnings.append(f"{line.origin}: {fault}")
    return list(dict.fromkeys(warnings))


@cache
def _fault(marker: str) -> str | None:
    """Return what is wrong with a marker and how to put it right, or None if nothing is."""
    if not marker:
        return None
    comparisons = [found for found in _COMPARISON.finditer(marker) if found[1] in _VARIABLES]
    corrected = _COMPARISON.sub(_corrected, marker)
    if corrected != marker and list(_truth(corrected)) != list(_truth(marker)):
        wrong = next(found for found in comparisons if _corrected(found) != found[0])
        return f'{wrong[1]} is never "{wrong[3]}" on any machine. Write the marker as: {corrected}'
    # A marker may well be for a machine that envkit does not know.
    on_platform = [term for term in _TERM.finditer(marker) if (term[1] or term[2]) in _VARIABLES]
    is_of_known_values = sum(found[3] in _values_of(found[1]) for found in comparisons) == len(on_platform)
    if " and " in marker and is_of_known_values and not any(_truth(marker)):
        return f"the marker {marker} is true on no machine, so the line is never used"
    return None


def _values_of(variable: str) -> list[str]:
    return [machine[variable] for machine in _MACHINES if variable in machine]


def _corrected(comparison: re.Match[str]) -> str:
    """Return the comparison with the value that machines really have, if its own only resembles one."""
    variable, operator, value = comparison.groups()
    real = _values_of(variable)
    if value in real:
        return comparison[0]
    meant = [each for each in real if each.lower() == value.lower()]
    if variable in ("sys_platform", "platform_system") or (variable, value[:3].lower()) == ("os_name", "win"):
        meant += [m[variable] for m in _MACHINES if value.lower() in _NAMES_OF_SYSTEMS[m["sys_platform"]]]
    if meant:
        return f'{variable} {operator} "{meant[0]}"'
    if variable == "platform_machine" and value.lower() in _NAMES_OF_X86_64:
        return f'{variable} {"in" if operator == "==" else "not in"} "x86_64 AMD64"'
    if variable == "os_name":  # it does not tell Linux from macOS
        for system, spellings in _NAMES_OF_SYSTEMS.items():
            if value.lower() in spellings:
                return f'sys_platform {operator} "{system}"'
    return comparison[0]


def _truth(marker: str) -> Iterator[bool]:
    """Yield whether the marker holds on each machine with each Python. Other terms count as true."""
    known = (*_VARIABLES, "python_version")
    simplified = _TERM.sub(lambda term: term[0] if (term[1] or term[2]) in known else 'os_name != ""', marker)
    pythons = _PYTHONS if "python_version" in simplified else _PYTHONS[:1]
    try:
        parsed = Marker(simplified)
        for python, machine in product(pythons, _MACHINES):
            yield parsed.evaluate({**machine, "python_version": python})
    except (ValueError, KeyError):  # locking reports a marker that cannot be evaluated
        yield True
