"""From a solver's failure to the lines of the manifest that it is about."""

from envkit.errors import EnvkitError, NoSolutionError
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.request import Request
from envkit.resolve import names
from envkit.secrets import strip_credentials

Line = CondaSpec | PipRequirement
_EXPORT_SIGNS = 3
_MOST_SHOWN = 6


def lines_of(request: Request) -> list[Line]:
    return [*request.conda, *request.pip]


def is_export(request: Request) -> bool:
    """Whether the file looks like the output of `conda env export`."""
    signs = [
        spec
        for spec in request.conda
        if (spec.build and "*" not in spec.build)
        or (spec.version and names.matches_any(spec.name, names.known("platform_only")))
    ]
    return len(signs) >= _EXPORT_SIGNS


def blamed(request: Request, error: EnvkitError) -> list[Line]:
    """The lines that the failure names, in the order that it names them."""
    text = strip_credentials(f"{error.what}\n{error.why}")
    words = list(dict.fromkeys(word.lower().replace("_", "-") for word in names.WORD.findall(text)))
    if any(word.startswith("cp3") for word in words):
        words.append("python")
    found = []
    for line in lines_of(request):
        spellings = {line.name.replace("_", "-"), names.pypi_name(line.name)}
        url = line.url if isinstance(line, PipRequirement) else ""
        by_url = "://" in url and names.repository(url)[0].removeprefix("git+") in text
        if by_url or (line.origin and error.what.startswith(f"{line.origin}:")):
            found.append((-1, line))
        elif positions := [words.index(word) for word in spellings if word in words]:
            found.append((min(positions), line))
    return [line for _, line in sorted(found, key=lambda pair: pair[0])]


def with_lines(error: NoSolutionError, request: Request, relaxed: bool) -> NoSolutionError:
    lines = blamed(request, error)
    if not any(error.what.startswith(f"{line.origin}:") for line in lines):
        error.why += "".join(f"\n{line.origin}: {line}" for line in lines[:_MOST_SHOWN])
    can_loosen = any(line.version if isinstance(line, CondaSpec) else line.specifier for line in lines)
    if not relaxed and is_export(request):
        offer = "This file is a full export from one machine: --relax drops what belongs to that machine."
    elif not relaxed and can_loosen and not error.is_final:
        offer = "Change the line, or pass --relax to loosen only the pins that cannot be met."
    else:
        offer = (
            ""
            if error.hint
            else "Change or remove that line, or limit it with a selector such as `# [linux]`."
        )
    error.hint = f"{error.hint} {offer}".strip()
    return error
