"""The last report of an environment. Cheap to import: `create` reads it when it has nothing to do."""

from pathlib import Path
from typing import NamedTuple

from envkit.files import read_versioned_json

REPORT_FILE = "report.json"
REPORT_FORMAT = 1


class LastProof(NamedTuple):
    proved: bool
    """It trained and passed on the target's own device."""
    summary: str
    when: str
    outcome: str
    """proved, other-device, device-absent, no-torch or failed."""

    @property
    def is_final(self) -> bool:
        """Whether nothing is left to prove."""
        return self.outcome in ("proved", "no-torch")


def last_proof(state_dir: Path, digest: str) -> LastProof | None:
    """None when there is no readable report about the lock with this digest."""
    record = read_versioned_json(state_dir / REPORT_FILE, REPORT_FORMAT)
    if not record or record.get("lock_digest") != digest:
        return None
    texts = [record.get(key) for key in ("summary", "when", "outcome")]
    if not all(isinstance(text, str) for text in texts):
        return None
    return LastProof(record.get("proved") is True, *map(str, texts))
