"""Read locks of format 1, which stored their notes as sentences. No other code knows those sentences."""

import re
from typing import Any

from envkit.manifest.names import pypi_name
from envkit.manifest.source import GitSource, parse_source

_FELL_BACK = "the PyTorch index could not be reached when the target was first locked"
_NOTHING_NEWER = re.compile(r"(\S+) is out, but conda-forge has nothing newer that fits(?: up to (\S+))?")


def upgraded(metadata: dict[str, Any], entries: list[dict[str, Any]]) -> dict[str, Any]:
    """Return envkit's own metadata of a format 1 lock as format 2 has it. `entries` are its packages.

    `asked` holds the manifest's lines by kind, as in {"conda": ["python=3.12"], "pip": ["torch"]}.
    """
    asked = metadata.get("asked", {})
    settings = (line.partition(" ") for line in asked.get("settings", ()))
    indexes = [
        line.split()[1] for line in asked.get("pip options", ()) if line.startswith("--index-url http")
    ]
    new_metadata = metadata | {
        "notes": [_note(sentence) for sentence in metadata.get("notes", ())],
        "no_build_isolation": [name for key, _, name in settings if key == "no-build-isolation"],
        "named": _named(asked, entries, metadata.get("local", [])),
        "build_index": indexes[-1] if indexes else None,
    }
    if torch := metadata.get("torch"):
        held_back = _note(torch["held_back"]) if torch.get("held_back") else None
        new_metadata["torch"] = torch | {"reason": _note(torch["reason"]), "held_back": held_back}
    return new_metadata


def _named(
    asked: dict[str, list[str]], entries: list[dict[str, Any]], local: list[dict[str, str]]
) -> list[str]:
    """Work out which packages the manifest lists directly, as manager:name. Format 1 did not record that."""
    lines = [line for part in ("conda", "pip") for line in asked.get(part, ()) if not line.startswith("-c ")]
    words = {_package_name(line) for line in lines}
    spellings = {spelling for word in words for spelling in (word, pypi_name(word))} - {""}
    named = [f"pip:{entry['name']}" for entry in local]
    for entry in entries:
        is_git = isinstance(parse_source(entry["url"]), GitSource)
        if is_git or not spellings.isdisjoint({entry["name"], pypi_name(entry["name"])}):
            named.append(f"{entry['manager']}:{entry['name']}")
    return sorted(set(named))


def _package_name(line: str) -> str:
    """Return the name in a line such as `conda-forge::numpy>=2` or `-e name @ url`."""
    requirement = line.removeprefix("-e ").rpartition("::")[2]
    return re.split(r"[^\w.-]", requirement)[0]


def _note(sentence: str) -> dict[str, Any]:
    """Return a stored sentence as a note's JSON. All but two kinds of sentence become text notes."""
    if sentence == _FELL_BACK:
        return {"code": "index-unreachable"}
    if match := _NOTHING_NEWER.fullmatch(sentence):
        return {"code": "conda-has-nothing-newer", "subject": match[1], "data": {"limit": match[2]}}
    return {"code": "text", "subject": sentence}
