"""Format 1 stored its decisions as sentences. This is the only code that knows them."""

import re
from typing import Any

from envkit.manifest.names import pypi_name

_FELL_BACK = "the PyTorch index could not be reached when the target was first locked"
_NOTHING_NEWER = re.compile(r"(\S+) is out, but conda-forge has nothing newer that fits(?: up to (\S+))?")


def upgraded(values: dict[str, Any], entries: list[dict[str, Any]]) -> dict[str, Any]:
    """envkit's own values of a format 1 lock, as format 2 has them."""
    asked = values.get("asked", {})
    settings = (line.partition(" ") for line in asked.get("settings", ()))
    indexes = [
        line.split()[1] for line in asked.get("pip options", ()) if line.startswith("--index-url http")
    ]
    found = values | {
        "notes": [_note(sentence) for sentence in values.get("notes", ())],
        "no_build_isolation": [name for key, _, name in settings if key == "no-build-isolation"],
        "named": _named(asked, entries, values.get("local", [])),
        "build_index": indexes[-1] if indexes else None,
    }
    if torch := values.get("torch"):
        held_back = torch.get("held_back") and _note(torch["held_back"])
        found["torch"] = torch | {"reason": _note(torch["reason"]), "held_back": held_back}
    return found


def _named(
    asked: dict[str, list[str]], entries: list[dict[str, Any]], local: list[dict[str, str]]
) -> list[str]:
    lines = [line for part in ("conda", "pip") for line in asked.get(part, ()) if not line.startswith("-c ")]
    words = {re.split(r"[^\w.-]", line.removeprefix("-e ").rpartition("::")[2])[0] for line in lines}
    spellings = {spelling for word in words for spelling in (word, pypi_name(word))} - {""}
    named = [
        e for e in entries if {e["name"], pypi_name(e["name"])} & spellings or e["url"].startswith("git+")
    ]
    return sorted(
        [*(f"{e['manager']}:{e['name']}" for e in named), *(f"pip:{each['name']}" for each in local)]
    )


def _note(sentence: str) -> dict[str, Any]:
    if sentence == _FELL_BACK:
        return {"code": "index-unreachable"}
    if match := _NOTHING_NEWER.fullmatch(sentence):
        return {"code": "conda-has-nothing-newer", "subject": match[1], "data": {"limit": match[2]}}
    return {"code": "text", "subject": sentence}
