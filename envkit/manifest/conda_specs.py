"""Split a conda line into channel, name, version and build. Versions themselves are rattler's to read.

Locks store these parts as they are spelt here, and MatchSpec would respell them: 1.02 as 1.2, for one.
"""

import re

from envkit.errors import InputError
from envkit.manifest.model import CondaSpec, Scope
from envkit.secrets import checked_url, excerpt, variables_in

_CLAUSE = r"(?:[=<>!~]=|[=<>])?[0-9*][\w.*+!]*"
_SPEC = re.compile(
    r"(?:(?P<channel>[\w$]\S*?)::)?(?P<name>\w[\w.-]*)"
    rf"(?:(?: |(?=[=<>!~]))(?P<version>{_CLAUSE}(?:[,|]{_CLAUSE})*)(?:[ =](?P<build>[\w.*+]+))?)?"
    r"(?: ?\[(?P<brackets>[^\[\]]*)\])?",
    re.ASCII,
)
_BRACKETED = re.compile(r"""(version|build|channel)=(?:"([^"]*)"|'([^']*)'|([^,'"]+)),?""")
_FILE = re.compile(r"(\S+://\S+)/[\w-]+/([\w.-]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)(?:#\w+)?")
_CHANNEL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)
_CHANNEL_URL = re.compile(r"(https?://[\w$\[]|file://|\$)\S+")
_SUBDIR = re.compile(r"/(noarch|(linux|osx|win)-(64|arm64|aarch64))$")
_LONGEST = 500


def parse_channel(text: str, origin: str) -> str:
    name = _SUBDIR.sub("", text.strip().rstrip("/"))
    if _CHANNEL_NAME.fullmatch(name):
        return name.lower()
    name = re.sub(r"^\w+://", lambda scheme: scheme[0].lower(), name)
    if not _CHANNEL_URL.fullmatch(name):
        hint = "Write a name, as conda-forge, or a URL."
        raise InputError(f"{origin}: cannot read the channel '{excerpt(name)}'", hint=hint)
    if not variables_in(name):
        checked_url(name, origin)
    return name


def parse_conda_spec(text: str, origin: str, scope: Scope) -> CondaSpec:
    compact = re.sub(r" ?([=<>!~,|]|::) ?", r"\1", " ".join(text.split()))
    if len(compact) <= _LONGEST and (file := _FILE.fullmatch(compact)):
        compact = "{}::{}={}={}".format(*file.groups())
    match = _SPEC.fullmatch(compact) if len(compact) <= _LONGEST else None
    if not match or _BRACKETED.sub("", match["brackets"] or ""):
        raise _refusal(text, origin)
    bracketed = {key: "".join(value) for key, *value in _BRACKETED.findall(match["brackets"] or "")}
    version = bracketed.get("version", match["version"] or "").lower()
    if not re.fullmatch(rf"({_CLAUSE}([,|]{_CLAUSE})*)?", version, re.ASCII):
        raise _refusal(text, origin)
    build = bracketed.get("build", match["build"] or "")
    channel = bracketed.get("channel", match["channel"] or "")
    return CondaSpec(
        name=match["name"].lower(),
        version=_explicit(version, exact=bool(match["build"])),
        build="" if build == "*" else build,
        channel=channel and parse_channel(channel, origin),
        origin=origin,
        scope=scope,
    )


def _explicit(version: str, exact: bool) -> str:
    """conda reads =1.2 as 1.2.*, but as exactly 1.2 when a build follows."""
    single = re.fullmatch(r"(={0,2})([^=<>!~,|]+)", version)
    if not single:
        return "|".join(",".join(sorted(set(part.split(",")), reverse=True)) for part in version.split("|"))
    operator, number = single.groups()
    if number.endswith("*"):
        stem = number.rstrip(".*")
        return f"{stem}.*" if stem else ""
    return f"{number}.*" if operator == "=" and not exact else f"=={number}"


def _refusal(text: str, origin: str) -> InputError:
    if re.match(r"pip\s+-\s", text):
        hint = "Write `pip:` with a colon to start pip's list."
    elif re.search(r"^[-.]|git\+|://|\[|;| @ ", text):
        hint = "If it is meant for pip, move it under `- pip:`."
    else:
        hint = "Write a name and perhaps a version, as numpy=2.1 or numpy>=2,<3."
    return InputError(f"{origin}: cannot read the conda package '{excerpt(text)}'", hint=hint)
