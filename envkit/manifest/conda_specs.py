"""Split a conda line into channel, name, version and build. Only rattler compares the versions.

Locks store these parts as they are spelt here, and MatchSpec would respell them: 1.02 as 1.2, for one.
"""

import re
from dataclasses import replace

from envkit import advice
from envkit.errors import InputError
from envkit.manifest.model import CondaSpec, Scope
from envkit.origin import Origin
from envkit.secrets import checked_url, excerpt, variables_in

_CLAUSE = r"(?:[=<>!~]=|[=<>])?[0-9*][\w.*+!]*"
_SPEC = re.compile(
    r"(?:(?P<channel>[\w$]\S*?)::)?(?P<name>\w[\w.-]*)"
    rf"(?:(?: |(?=[=<>!~]))(?P<version>{_CLAUSE}(?:[,|]{_CLAUSE})*)(?:[ =](?P<build>[\w.*+]+))?)?"
    r"(?: ?\[(?P<brackets>[^\[\]]*)\])?",
    re.ASCII,
)
_BRACKETED = re.compile(r"""(version|build|channel)=(?:"([^"]*)"|'([^']*)'|([^,'"]+)),?""")
_FILE_URL = re.compile(r"(\S+://\S+)/[\w-]+/([\w.-]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)(?:#\w+)?")
_CHANNEL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)
_CHANNEL_URL = re.compile(r"(https?://[\w$\[]|file://|\$)\S+")
_SUBDIR = re.compile(r"/(noarch|(linux|osx|win)-(64|arm64|aarch64))$")
_LONGEST_LINE = 500


def parse_channel(text: str, origin: Origin) -> str:
    """Return a channel's name or URL without a platform's subfolder, or refuse it."""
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


def parse_conda_spec(text: str, origin: Origin, scope: Scope) -> CondaSpec:
    """Parse a conda line in any of conda's spellings, the URL of a package's file included."""
    compact = re.sub(r" ?([=<>!~,|]|::) ?", r"\1", " ".join(text.split()))
    if len(compact) > _LONGEST_LINE:
        raise _refusal(text, origin)
    if file := _FILE_URL.fullmatch(compact):
        compact = "{}::{}={}={}".format(*file.groups())
    match = _SPEC.fullmatch(compact)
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
        version=_explicit_version(version, has_build=bool(match["build"])),
        build="" if build == "*" else build,
        channel=parse_channel(channel, origin) if channel else "",
        origin=origin,
        scope=scope,
    )


def conda_text(spec: CondaSpec) -> str:
    """Return a conda line as users write it: numpy=2.1, numpy>=2,<3 or numpy 2.* mkl."""
    if spec.build:
        return str(spec)
    name = str(replace(spec, version=""))
    if re.fullmatch(r"[\w.]+\.\*", spec.version):
        return f"{name}={spec.version.removesuffix('.*')}"
    return f"{name} {spec.version}" if spec.version[:1].isdigit() else name + spec.version


def _explicit_version(version: str, has_build: bool) -> str:
    """Return versions in one unambiguous spelling: 1.2.*, ==1.2 or a sorted range.

    conda reads =1.2 as 1.2.*, but as exactly 1.2 when a build follows.
    """
    single = re.fullmatch(r"(={0,2})([^=<>!~,|]+)", version)
    if not single:
        alternatives = [sorted(set(part.split(",")), reverse=True) for part in version.split("|")]
        return "|".join(",".join(clauses) for clauses in alternatives)
    operator, number = single.groups()
    if number.endswith("*"):
        stem = number.rstrip(".*")
        return f"{stem}.*" if stem else ""
    return f"{number}.*" if operator == "=" and not has_build else f"=={number}"


def _refusal(text: str, origin: Origin) -> InputError:
    """Return the error for a line that cannot be read, with a hint for the likeliest mistake."""
    if re.match(r"pip\s+-\s", text):
        hint = "Write `pip:` with a colon to start pip's list."
    elif re.search(r"^[-.]|git\+|://|\[|;| @ ", text):
        hint = f"If it is meant for pip, move it under {advice.list_of('pip')}."
    else:
        hint = "Write a name and perhaps a version, as numpy=2.1 or numpy>=2,<3."
    return InputError(f"{origin}: cannot read the conda package '{excerpt(text)}'", hint=hint)
