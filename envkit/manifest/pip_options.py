"""Read the options on a line of a requirements file."""

import re
import shlex

from envkit import advice
from envkit.errors import InputError, did_you_mean
from envkit.origin import Origin
from envkit.secrets import excerpt

_SHORT = {"-r": "requirement", "-c": "constraint", "-e": "editable", "-i": "index-url", "-f": "find-links"}
_WITH_VALUE = (
    *_SHORT.values(),
    *("extra-index-url", "no-binary", "only-binary", "trusted-host", "hash", "use-feature"),
)
# These change how pip installs, and nothing that a lock holds.
_NO_EFFECT = (
    *("upgrade", "no-cache-dir", "require-hashes", "prefer-binary"),
    *("use-feature", "use-pep517", "force-reinstall"),
)
_KNOWN = tuple(dict.fromkeys((*_WITH_VALUE, *_NO_EFFECT, "pre", "no-index", "no-build-isolation")))
# Unless another option follows, these take the rest of the line: a path may hold spaces, and -e a marker.
_TAKES_REST_OF_LINE = re.compile(
    r"(-[erc][ =]?|--(?:editable|requirement|constraint)[ =])([^-'\" =](?:(?! --?\w).)*)"
)
_NAMES = r"(:all:|:none:|[a-z0-9]([\w.-]*[a-z0-9])?)"
# For each option with a fixed form: its pattern, and how to describe it.
_VALUE_FORMS = {
    "no-binary": (rf"{_NAMES}(,{_NAMES})*", "package names joined by commas, or :all:"),
    "only-binary": (rf"{_NAMES}(,{_NAMES})*", "package names joined by commas, or :all:"),
    "trusted-host": (r"(https?://)?\w[\w.-]*(:\d{1,5})?/?", "a host, perhaps with its port"),
    "hash": (r"sha256:[0-9a-f]{64}", "sha256: and 64 hexadecimal digits"),
}


def read_options(text: str, origin: Origin) -> list[tuple[str, str]]:
    """Return the long name and the value of each option that affects a lock. Refuse an unknown one."""
    text = text.replace("\\", "/")
    if rest := _TAKES_REST_OF_LINE.fullmatch(text):
        flag = rest[1].strip(" =")
        return [(_SHORT.get(flag, flag[2:]), rest[2])]
    try:
        words = shlex.split(text)[::-1]
    except ValueError as error:
        raise InputError(
            f"{origin}: cannot read '{excerpt(text)}'", f"{error}.", "Close the quote."
        ) from None
    options = []
    while words:
        word = words.pop()
        if word[:2] in _SHORT:
            name, value = _SHORT[word[:2]], word[2:].removeprefix("=")
        else:
            flag, _, value = word.partition("=")
            name = _long_name("--upgrade" if flag == "-U" else flag, origin)
        if name in _WITH_VALUE and not value:
            if not words or not words[-1] or words[-1].startswith("-"):
                raise InputError(f"{origin}: {word} has no value", hint="Put it on the same line.")
            value = words.pop()
        if name not in _NO_EFFECT:
            options.append((name, _checked_value(name, value, origin) if name in _WITH_VALUE else ""))
    return options


def _checked_value(name: str, value: str, origin: Origin) -> str:
    """Return an option's value, in lower case if it has a fixed form. Refuse one of the wrong form."""
    if name not in _VALUE_FORMS:
        return value
    pattern, form = _VALUE_FORMS[name]
    if not re.fullmatch(pattern, value.lower(), re.ASCII):
        raise InputError(f"{origin}: cannot read --{name} '{excerpt(value)}'", hint=f"Give it {form}.")
    return value.lower()


def _long_name(flag: str, origin: Origin) -> str:
    """Return the name of the option that a flag stands for, or refuse one that a lock cannot honour."""
    if flag in ("--no-deps", "--no-dependencies"):
        raise InputError(
            f"{origin}: {flag} cannot be locked",
            "A lock holds all that its packages need, except where you overrule them by name.",
            f"Remove it. Under {advice.section()}, list what must not be installed in "
            f"`{advice.setting('exclude', ['NAME'])}`, and replace a bound that is too tight with "
            f"`{advice.setting('overrides', ['NAME>=VERSION'])}`.",
        )
    known = [f"--{name}" for name in _KNOWN]
    # pip takes any prefix that is not ambiguous, as --index for --index-url.
    matches = [flag] if flag in known else [name for name in known if name.startswith(flag)]
    if len(matches) != 1:
        raise InputError(
            f"{origin}: '{excerpt(flag)}' is not one of the pip options that a lock can honour",
            hint=did_you_mean(flag[:200], known) + "Otherwise remove it; write one requirement to a line.",
        )
    return matches[0][2:]
