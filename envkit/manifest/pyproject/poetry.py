"""Translate Poetry's dependencies and ranges into the standard form."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from envkit.manifest.document import Node
from envkit.manifest.pyproject.listed import Listed, PackageSource, all_of, path_under, remote_url, texts_in
from envkit.secrets import excerpt

_CLAUSE = re.compile(r"([~^<>=!]*) *v?(\d[\w.*+!-]*|\*)[ ,]*")
_MOST_SERIES_IN_A_GAP = 30


def dependencies_in(table: Node | None, folder: Path) -> Iterator[Listed]:
    """Yield each alternative of each dependency in one of Poetry's tables, apart from Python."""
    if not table:
        return
    for key, value in table.pairs("Poetry's dependencies"):
        if key.word("a name") != "python":
            for node in value.one_or_more(key.value):
                yield _dependency(key.value, node, folder)


def is_optional(listed: Listed) -> bool:
    flag = listed.node.child("optional")
    return bool(flag and flag.flag("optional"))


def _dependency(name: str, node: Node, folder: Path) -> Listed:
    if not node.is_mapping:
        return Listed(node, name, versions=_one_range(node))
    table, keys = node.mapping(name), texts_in(node, name)
    platforms = [each.strip() for each in keys.get("platform", "").split("|") if each.strip()]
    marker = all_of(
        keys.get("markers", ""),
        _python_marker(table["python"]) if "python" in table else "",
        " or ".join(f'sys_platform == "{platform}"' for platform in platforms),
    )
    written_path = None if "git" in keys else keys.get("path") or keys.get("file")
    source = PackageSource(
        node,
        url=remote_url(keys),
        path=path_under(folder, written_path) if written_path else None,
        index=keys.get("source", "").lower(),
        editable="develop" in table and table["develop"].flag("develop"),
        marker=marker,
    )
    extras = table["extras"].items("extras") if "extras" in table else []
    return Listed(
        node,
        name,
        extras=tuple(each.text("an extra") for each in extras),
        versions=_one_range(table["version"]) if "version" in table else "",
        marker=marker,
        source=source if source.url or source.path or source.index else None,
    )


def alternatives_of(node: Node) -> list[SpecifierSet]:
    """Return the standard range for each side of a || in Poetry's range. ^1.2 becomes >=1.2,<2."""
    text = node.text("a range of versions")
    sides = [side.strip() for side in re.split(r"\|\|?", text)]
    try:
        if any(_CLAUSE.sub("", side) for side in sides):
            raise InvalidSpecifier
        return [SpecifierSet(",".join(_standard(*each) for each in _CLAUSE.findall(side))) for side in sides]
    except ValueError:
        raise node.error(
            f"cannot read the range '{excerpt(text)}'", hint="Write it as ^1.2 or >=1,<3."
        ) from None


def _standard(operator: str, version: str) -> str:
    """Return one clause of Poetry's range in the standard form."""
    if version == "*":
        return ""
    if operator in ("", "=", "=="):
        return f"=={version}"
    if operator == "!=":
        return f"!={version}"
    version = version.rstrip(".*")
    if operator not in ("^", "~"):
        return operator + version
    numbers = Version(version).release[:3]
    # ^ holds the first number that is not zero, and ~ holds the minor version.
    first_nonzero = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
    held = first_nonzero if operator == "^" else min(1, len(numbers) - 1)
    limit = [*numbers[:held], numbers[held] + 1]
    return f">={version},<{'.'.join(map(str, limit))}"


def _python_marker(node: Node) -> str:
    """Return the marker for a range of Python. `python_version` has no patch number to compare."""
    sides = []
    for side in alternatives_of(node):
        terms = []
        for clause in sorted(side, key=str):
            has_patch = clause.version.removesuffix(".*").count(".") > 1
            variable = "python_full_version" if has_patch else "python_version"
            terms.append(f'{variable} {clause.operator} "{clause.version}"')
        sides.append(" and ".join(terms))
    return " or ".join(sides) if all(sides) else ""


def _one_range(node: Node) -> str:
    """Return Poetry's range as pip's, which has no ||: the outer bounds, less the gaps between the sides."""
    sides = alternatives_of(node)
    if len(sides) == 1:
        return str(sides[0])
    bounds = sorted((_Bounds(side) for side in sides), key=lambda each: each.low)
    clauses = [bounds[0].lower, bounds[-1].upper, *(clause for each in bounds for clause in each.exclusions)]
    for below, above in pairwise(bounds):
        gap = _gap_between(below, above)
        if gap is None:
            hint = "Write one range, with != for the releases to leave out."
            raise node.error(f"pip has no range like '{excerpt(node.value)}'", hint=hint)
        clauses += gap
    return ",".join(filter(None, clauses))


class _Bounds:
    """The two ends of a range, as clauses and as versions."""

    def __init__(self, allowed: SpecifierSet) -> None:
        self.lower = self.upper = ""
        self.exclusions = []
        for clause in allowed:
            stem = clause.version.removesuffix(".*")
            if clause.operator == "!=":
                self.exclusions.append(str(clause))
            elif clause.operator.startswith(">"):
                self.lower = str(clause)
            elif clause.operator.startswith("<"):
                self.upper = str(clause)
            elif clause.operator == "~=" or stem != clause.version:
                *held, last = Version(stem).release[: -1 if clause.operator == "~=" else None]
                self.lower, self.upper = f">={stem}", "<" + ".".join(map(str, [*held, last + 1]))
            else:
                self.lower, self.upper = f">={stem}", f"<={stem}"
        self.low = Version(self.lower.lstrip(">=") or "0")
        self.high = Version(self.upper.lstrip("<=")) if self.upper else None


def _gap_between(below: _Bounds, above: _Bounds) -> list[str] | None:
    """Return the != clauses that leave out what lies between two ranges, or None if no clauses can."""
    if below.high is None or below.high > above.low:
        is_nested = above.high is not None and (below.high is None or below.high > above.high)
        return None if is_nested else []
    includes_high, includes_low = below.upper.startswith("<="), above.lower.startswith(">=")
    if below.high == above.low:
        return [] if includes_high or includes_low else [f"!={below.high}"]
    if includes_high or not includes_low:
        return None
    for depth in (1, 2, 3):
        start, end = ((*version.release, 0, 0)[:depth] for version in (below.high, above.low))
        ends = [Version(".".join(map(str, numbers))) for numbers in (start, end)]
        if ends == [below.high, above.low] and start[:-1] == end[:-1]:
            numbers = range(start[-1], end[-1])
            if len(numbers) <= _MOST_SERIES_IN_A_GAP:
                return [f"!={'.'.join(map(str, [*start[:-1], number]))}.*" for number in numbers]
    return None
