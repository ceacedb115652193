"""Read OSV's records, and merge those that describe one fault."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cvss import CVSS2, CVSS3, CVSS4, CVSSError
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envkit.graph import reached
from envkit.wording import one_plain_line

MALWARE = "malware"
SEVERITIES = (MALWARE, "critical", "high", "medium", "low", "unknown")
"""The worst comes first."""
_SCORES = {"CVSS_V2": CVSS2, "CVSS_V3": CVSS3, "CVSS_V4": CVSS4}
_MALICIOUS_CODE = "CWE-506"
_LONGEST_SUMMARY = 160


@dataclass(frozen=True)
class Record:
    """One database's account of a fault."""

    id: str
    aliases: frozenset[str]
    summary: str
    severity: str
    is_withdrawn: bool
    fixes: Mapping[str, list[Version]]
    """For each package, the versions that end a range of affected ones."""


@dataclass(frozen=True)
class Fault:
    """A vulnerability or a malicious release, as all its records describe it for one locked version."""

    id: str
    aliases: tuple[str, ...]
    summary: str
    severity: str
    fixed: Version | None
    """The first later version that every record with a fix counts as fixed."""

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.aliases)


def read_record(entry: Mapping[str, Any]) -> Record:
    """Convert a record in OSV's schema, keeping what it says of PyPI's packages."""
    fixes: dict[str, list[Version]] = {}
    for affected in entry.get("affected") or ():
        package = affected.get("package") or {}
        if package.get("ecosystem") != "PyPI":
            continue
        name = canonicalize_name(package["name"])
        ranges = [each for each in affected.get("ranges") or () if each["type"] != "GIT"]
        ends = [event["fixed"] for each in ranges for event in each["events"] if "fixed" in event]
        fixes.setdefault(name, []).extend(_versions(ends))
    summary = one_plain_line(entry.get("summary") or entry.get("details") or "")
    return Record(
        id=one_plain_line(entry["id"]),
        aliases=frozenset(map(one_plain_line, entry.get("aliases") or ())),
        summary=summary if len(summary) <= _LONGEST_SUMMARY else f"{summary[:_LONGEST_SUMMARY]}...",
        severity=_severity(entry),
        is_withdrawn=bool(entry.get("withdrawn")),
        fixes=fixes,
    )


def _versions(texts: Sequence[str]) -> Iterator[Version]:
    """Yield the texts that are versions. Some records put a commit in their place."""
    for text in texts:
        with suppress(InvalidVersion):
            yield Version(text)


def _severity(entry: Mapping[str, Any]) -> str:
    """Return the database's own rating, or else that of the record's worst CVSS vector."""
    own = entry.get("database_specific") or {}
    if entry["id"].startswith("MAL-") or _MALICIOUS_CODE in (own.get("cwe_ids") or ()):
        return MALWARE
    rating = str(own.get("severity")).lower().replace("moderate", "medium")
    if rating in SEVERITIES:
        return rating
    ratings = set()
    for holder in (entry, *(entry.get("affected") or ())):
        for score in holder.get("severity") or ():
            with suppress(KeyError, CVSSError):
                ratings.add(_SCORES[score["type"]](score["score"]).severities()[0].lower())
    return next((each for each in SEVERITIES if each in ratings), "unknown")


def faults_in(records: Sequence[Record], name: str, locked: Version) -> list[Fault]:
    """Return one fault for each set of records that aliases join, directly or through a shared CVE."""
    joined: dict[str, set[str]] = {}
    for record in records:
        joined.setdefault(record.id, set()).update(record.aliases)
        for alias in record.aliases:
            joined.setdefault(alias, set()).add(record.id)
    groups: dict[frozenset[str], list[Record]] = {}
    for record in records:
        groups.setdefault(frozenset(reached([record.id], joined)), []).append(record)
    return [_merged(group, ids, name, locked) for ids, group in groups.items()]


def _merged(records: list[Record], ids: frozenset[str], name: str, locked: Version) -> Fault:
    worst = min(
        records, key=lambda each: (SEVERITIES.index(each.severity), not each.id.startswith("MAL-"), each.id)
    )
    later = ([fix for fix in record.fixes.get(name, ()) if fix > locked] for record in records)
    return Fault(
        id=worst.id,
        aliases=tuple(sorted(ids - {worst.id})),
        summary=next(filter(None, (record.summary for record in (worst, *records))), ""),
        severity=worst.severity,
        fixed=max((min(fixes) for fixes in later if fixes), default=None),
    )
