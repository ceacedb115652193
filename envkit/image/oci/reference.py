"""Parse the name of an image in a registry."""

import re

from envkit.errors import InputError

USER, PASSWORD = "ENVKIT_REGISTRY_USER", "ENVKIT_REGISTRY_PASSWORD"
"""The variables that hold the login for a push."""
_REFERENCE = re.compile(
    r"(?:(?P<host>localhost(?::\d+)?|[\w-]+(?:\.[\w-]+)+(?::\d+)?|[\w-]+:\d+)/)?"
    r"(?P<path>[a-z0-9][a-z0-9._/-]*[a-z0-9])"
    r"(?::(?P<tag>\w[\w.-]{0,127}))?"
    r"(?:@(?P<digest>sha256:[0-9a-f]{64}))?",
    re.ASCII,
)


class Reference:
    """A name such as ghcr.io/lab/train:v1, which was given to a command-line option."""

    def __init__(self, text: str, option: str) -> None:
        found = _REFERENCE.fullmatch(text)
        if not found:
            hint = "Write it as HOST/NAME:TAG, with no login, and a lower-case name of two or more letters."
            raise InputError(f"the value of {option} is not the name of an image", hint=hint)
        self.text = text
        self.host: str | None = found["host"]
        self.digest: str | None = found["digest"]
        self.repository = text[: found.end("path")]
