"""A decision as a value. Only the command line turns one into a sentence."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Note:
    """Something that envkit decided and the user may want to know."""

    code: str
    """What happened. Locks store it, so a code never changes its meaning."""
    subject: str = ""
    """The package, line or channel that it happened to."""
    data: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """JSON values only."""

    def to_json(self) -> dict[str, Any]:
        """Return the fields that are not empty."""
        return {key: value for key, value in vars(self).items() if value}

    def sort_key(self) -> str:
        return json.dumps([self.code, self.subject, self.data], sort_keys=True)


def note(code: str, subject: object = "", /, **data: Any) -> Note:
    """Return a Note whose subject is the text of any object."""
    return Note(code, str(subject), data)
