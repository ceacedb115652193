"""Find the packages that a solver's explanation is about."""

import re

_NAME = r"\w+(?:[.-]+\w+)*"
# Many packages are named by plain words (wheel, build, future), so a name counts only beside a version,
# in quotes, or after a word that leads to one.
_MENTION = re.compile(
    rf"(?P<lead>(?:you require|versions of|is no|Because|depends? on|and) |`)(?P<led>{_NAME})"
    rf"|(?P<name>{_NAME})(?= ?[=<>!~*\[{{@]| \d)"
)


def packages_in(explanation: str) -> list[str]:
    """Return the names that the explanation mentions, starting with those that the user asked for."""
    mentions = sorted(_MENTION.finditer(explanation), key=lambda match: match["lead"] != "you require ")
    names = [(match["led"] or match["name"]).lower().replace("_", "-") for match in mentions]
    if "`cp3" in explanation or "python-abi" in names:
        names.append("python")
    return list(dict.fromkeys(names))
