"""Format 1 stored its decisions as sentences. This is the only code that knows them."""

import re
from typing import Any

_FELL_BACK = "the PyTorch index could not be reached when the target was first locked"
_NOTHING_NEWER = re.compile(r"(\S+) is out, but conda-forge has nothing newer that fits(?: up to (\S+))?")


def upgraded(values: dict[str, Any]) -> dict[str, Any]:
    """envkit's own values of a format 1 lock, as format 2 has them."""
    asked = values.get("asked", {})
    settings = (line.partition(" ") for line in asked.get("settings", ()))
    indexes = [
        line.split()[1] for line in asked.get("pip options", ()) if line.startswith("--index-url http")
    ]
    found = values | {
        "notes": [_note(sentence) for sentence in values.get("notes", ())],
        "no_build_isolation": [name for key, _, name in settings if key == "no-build-isolation"],
        "build_index": indexes[-1] if indexes else None,
    }
    if torch := values.get("torch"):
        held_back = torch.get("held_back") and _note(torch["held_back"])
        found["torch"] = torch | {"reason": _note(torch["reason"]), "held_back": held_back}
    return found


def _note(sentence: str) -> dict[str, Any]:
    if sentence == _FELL_BACK:
        return {"code": "index-unreachable"}
    if match := _NOTHING_NEWER.fullmatch(sentence):
        return {"code": "conda-has-nothing-newer", "subject": match[1], "data": {"limit": match[2]}}
    return {"code": "text", "subject": sentence}
