"""A decision as a value. The command line words it; nothing else reads a sentence."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Note:
    code: str
    """What happened. Locks store it, so a code never changes its meaning."""
    subject: str = ""
    """The package, line or channel that it happened to."""
    data: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """JSON values only."""

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value}

    def sort_key(self) -> str:
        return json.dumps([self.code, self.subject, self.data], sort_keys=True)


def note(code: str, subject: object = "", /, **data: Any) -> Note:
    return Note(code, str(subject), data)
