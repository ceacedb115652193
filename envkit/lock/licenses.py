"""Read the licence that a package declares. Nothing is guessed from the text of a licence."""

import re

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

_HEADER = re.compile(r"(?im)^(License|License-Expression|Classifier(?=: *License ::)):(.*(?:\n[ \t].*)*)")
_LONGEST_NAME = 100
_SAYS_NOTHING = re.compile(r"(?i)|unknown|none|osi approved|(see )?(the )?(\./)?licen[cs]e([. ]\w+)?\.?")


def spdx_expression(text: str) -> str | None:
    """Return the text as an SPDX expression in its standard spelling, or None if it is not one."""
    try:
        return canonicalize_license_expression(text)
    except InvalidLicenseExpression:
        return None


def license_name(text: str | None) -> str | None:
    """Return a declared licence, or None if the text is empty, a placeholder or a whole licence."""
    name = " ".join((text or "").split())
    if _SAYS_NOTHING.fullmatch(name) or (len(name) > _LONGEST_NAME and not spdx_expression(name)):
        return None
    return name


def license_in(metadata: str) -> str | None:
    """Return the licence in METADATA or PKG-INFO: SPDX's, else the classifiers', else its own words."""
    headers = re.split(r"\r?\n\r?\n", metadata, maxsplit=1)[0]
    values: dict[str, list[str]] = {"license-expression": [], "license": [], "classifier": []}
    for header, value in _HEADER.findall(headers):
        if name := license_name(value.rpartition(" :: ")[2]):
            values[header.lower()].append(name)
    standard = [name for name in values["license"] if spdx_expression(name)]
    return (
        "; ".join(values["license-expression"] or standard or values["classifier"] or values["license"])
        or None
    )
