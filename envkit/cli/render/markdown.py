"""Write Markdown in which the user's text is never read as markup."""

import re
from collections.abc import Sequence

from envkit.secrets import redact


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([as_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_text(text: str) -> str:
    """Escape the text for one line of Markdown. Credentials are removed first, as escaping hides them."""
    return re.sub(r"[\\`*_\[\]<>|&~$@#!]", r"\\\g<0>", " ".join(redact(text).split()))


def fenced(text: str) -> str:
    """Return the text as a code block."""
    fence = "`" * max(3, 1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{fence}\n{redact(text)}\n{fence}"
