"""Find the conda records that pass a cooldown although they are young. rattler's cutoff has no exceptions."""

import re
from collections.abc import Callable, Collection

from rattler import RepoDataRecord

from envkit.manifest.cooldown import Cooldown

_EXACT_DEPENDENCY = re.compile(r"([\w.-]+) +(?:==)?(\d[\w.!+]*)(?: .*)?")


def uploaded(record: RepoDataRecord) -> str:
    """Return when the channel listed the record, or else when it was built, in ISO 8601. It may be empty."""
    moment = record.indexed_timestamp or record.timestamp
    return moment.isoformat() if moment else ""


def excepted(
    cooldown: Cooldown, published: Callable[[Collection[str]], list[RepoDataRecord]]
) -> list[RepoDataRecord]:
    """Return the young records that are exempt or already locked, and those that they pin exactly.

    Another build of a locked release counts only if the release has none that is locked or old enough, as
    when a second target takes the first one's version.
    """
    locked = [key.removeprefix("conda:") for key in cooldown.locked if key.startswith("conda:")]
    listed = published({*locked, *cooldown.exempt})

    def is_locked(record: RepoDataRecord) -> bool:
        return (record.sha256 or b"").hex() in cooldown.locked_hashes

    served = {_release(r) for r in listed if is_locked(r) or not cooldown.waits_until(uploaded(r))}

    def is_excepted(record: RepoDataRecord) -> bool:
        name, version = _release(record)
        if name in cooldown.exempt or is_locked(record):
            return True
        return version in cooldown.locked.get(f"conda:{name}", ()) and (name, version) not in served

    found: dict[str, RepoDataRecord] = {}
    added = list(filter(is_excepted, listed))
    while added := [r for r in added if cooldown.waits_until(uploaded(r)) and r.url not in found]:
        found |= {record.url: record for record in added}
        matches = (_EXACT_DEPENDENCY.fullmatch(line) for record in added for line in record.depends)
        pinned = {(match[1], match[2]) for match in matches if match}
        added = [record for record in published({name for name, _ in pinned}) if _release(record) in pinned]
    return list(found.values())


def _release(record: RepoDataRecord) -> tuple[str, str]:
    return record.name.normalized, str(record.version)
