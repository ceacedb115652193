"""Find the lines of the manifest that a failure is about."""

from envkit.errors import NoSolutionError
from envkit.manifest import names
from envkit.manifest.model import Requirement
from envkit.manifest.request import Request


def lines_of(request: Request) -> list[Requirement]:
    """Return the request's conda lines, then its pip lines."""
    return [*request.conda, *request.pip]


def blamed(request: Request, error: NoSolutionError) -> list[Requirement]:
    """Return the lines that the failure names, the likeliest first.

    Python comes last, because most conflicts mention it.
    """
    # Conda may be asked for a torch that the manifest lists under pip.
    named = ["torch" if name == "pytorch" else name for name in error.packages]
    places = {name: place for place, name in enumerate(named)} | {"python": len(named)}
    found: list[tuple[int, Requirement]] = []
    for line in lines_of(request):
        spellings = {line.name.replace("_", "-"), names.pypi_name(line.name)} & set(named)
        if error.origin and line.origin == error.origin:
            found.append((-1, line))
        elif spellings:
            found.append((min(map(places.__getitem__, spellings)), line))
    return [line for _, line in sorted(found, key=lambda pair: pair[0])]
