"""Warn of environment markers that cannot mean what their author meant."""

import re
from collections.abc import Iterable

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
_COMPARISON = re.compile(r'(\w+) (==|!=) "([^"]*)"')


def marker_warnings(lines: Iterable[PipRequirement]) -> list[str]:
    """Return a warning for each line whose marker has a value that no machine has, or is true on none."""
    warnings = []
    for line in lines:
        if fault := _fault(line.marker):
            warnings.append(f"{line.origin}: {fault}")
    return list(dict.fromkeys(warnings))


def _fault(marker: str) -> str | None:
    """Return what is wrong with a marker and how to put it right, or None if nothing is."""
    comparisons = list(_COMPARISON.finditer(marker))
    if not any(found[1] in _VARIABLES for found in comparisons):
        return None
    corrected = _COMPARISON.sub(_corrected, marker)
    if corrected != marker and _truth(corrected) != _truth(marker):
        wrong = next(found for found in comparisons if _corrected(found) != found[0])
        return f'{wrong[1]} is never "{wrong[3]}" on any machine. Write the marker as: {corrected}'
    # A marker may well be for a machine or a Python that envkit does not know.
    is_of_known_values = all(found[3] in _values_of(found[1]) for found in comparisons)
    has_other_terms = '"' in _COMPARISON.sub("", marker)
    if is_of_known_values and not has_other_terms and not any(_truth(marker)):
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
    if variable == "os_name":  # it does not tell Linux from macOS
        for system, spellings in _NAMES_OF_SYSTEMS.items():
            if value.lower() in spellings:
                return f'sys_platform {operator} "{system}"'
    return comparison[0]


def _truth(marker: str) -> list[bool]:
    """Return whether the marker's terms on the platform hold on each machine. Other terms count as true."""
    on_platform = re.sub(
        r'(\w+) (?:[<>=!~]+|in|not in) "[^"]*"|"[^"]*" (?:[<>=!~]+|in|not in) (\w+)',
        lambda term: term[0] if (term[1] or term[2]) in _VARIABLES else 'os_name != ""',
        marker,
    )
    try:
        return [Marker(on_platform).evaluate(machine) for machine in _MACHINES]
    except (ValueError, KeyError):  # locking reports a marker that cannot be evaluated
        return [True] * len(_MACHINES)
