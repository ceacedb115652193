"""From a solver's failure to the lines of the manifest that it is about."""

import re

from envkit.errors import EnvkitError, NoSolutionError
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.request import Request
from envkit.resolve.channels import MissingChannelError
from envkit.resolve.exports import is_export, is_foreign
from envkit.secrets import strip_credentials

Line = CondaSpec | PipRequirement
_MOST_SHOWN = 6
_NAME = r"\w+(?:[.-]+\w+)*"
# Many packages are named by plain words (wheel, build, future), so a name counts only beside a version,
# in quotes, or after a word that leads to one.
_MENTION = re.compile(
    rf"(?P<lead>(?:you require|versions of|is no|Because|and) |`)(?P<led>{_NAME})"
    rf"|(?P<name>{_NAME})(?= ?[=<>!~*\[{{@]| \d)"
)


def lines_of(request: Request) -> list[Line]:
    return [*request.conda, *request.pip]


def blamed(request: Request, error: EnvkitError) -> list[Line]:
    """The lines that the failure names, the likeliest first. Python comes last: most conflicts mention it."""
    # Before its summary, conda's solver also lists builds that merely are for another Python.
    text = strip_credentials(error.why).rpartition("The conflict comes from these requested packages")[2]
    mentions = sorted(_MENTION.finditer(text), key=lambda match: match["lead"] != "you require ")
    words = list(dict.fromkeys((m["led"] or m["name"]).lower().replace("_", "-") for m in mentions))
    if "`cp3" in text or "python-abi" in words:
        words.append("python")
    found = []
    for line in lines_of(request):
        spellings = {line.name.replace("_", "-"), names.pypi_name(line.name)}
        url = line.url if isinstance(line, PipRequirement) else ""
        if _is_named_in(error, line):
            found.append((-2, line))
        elif "://" in url and names.repository(url)[0].removeprefix("git+") in text:
            found.append((-1, line))
        elif positions := [words.index(word) for word in spellings if word in words]:
            found.append((len(words) if line.name == "python" else min(positions), line))
    return [line for _, line in sorted(found, key=lambda pair: pair[0])]


def _is_named_in(error: EnvkitError, line: Line) -> bool:
    return bool(line.origin) and error.what.startswith(f"{line.origin}:")


def with_lines(error: NoSolutionError, request: Request, relaxed: bool) -> NoSolutionError:
    if isinstance(error, MissingChannelError):
        return _with_channel(error, request)
    lines = blamed(request, error)
    if lines and not re.match(r".*:\d+: ", error.what):
        error.what = f"{lines[0].origin}: {error.what}"
    error.why = error.why + "".join(f"\n{line.origin}: {line}" for line in lines[:_MOST_SHOWN])
    error.why = error.why.strip()
    is_pinned = any(line.version if isinstance(line, CondaSpec) else line.specifier for line in lines)
    if relaxed or error.is_final:
        offer = (
            "" if error.hint else "Change or remove that line, or limit it with a selector, as `# [linux]`."
        )
    elif is_export(request):
        offer = "This file is a full export from one machine: --relax drops what belongs to that machine."
    elif is_pinned and not any(is_foreign(line, request.target) for line in lines):
        offer = "Change the line, or pass --relax to loosen only the pins that cannot be met."
    elif any(getattr(line, "url", "") for line in lines[:1]):
        offer = "Otherwise change or remove that line." if error.hint else "Change or remove that line."
    else:
        offer = "If it is only for other platforms, --relax drops it."
        offer = offer if error.hint else f"Change the line. {offer}"
    error.hint = f"{error.hint} {offer}".strip()
    return error


def _with_channel(error: MissingChannelError, request: Request) -> NoSolutionError:
    origins = [channel.origin for channel in request.channels if channel.name == error.channel]
    origins += [spec.origin for spec in request.conda if spec.channel == error.channel]
    error.what = ": ".join([*origins[:1], error.what])
    return error
