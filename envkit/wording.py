"""Put counts and lists into a sentence."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Return the count with its noun, in the plural if need be."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def a_few(names: Sequence[str], most: int) -> str:
    """Return the first `most` names, and how many more there are."""
    more = f" and {len(names) - most} more" if names[most:] else ""
    return ", ".join(names[:most]) + more


def one_plain_line(text: str) -> str:
    """Return a stranger's text on one line, without the characters that would control a terminal."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
