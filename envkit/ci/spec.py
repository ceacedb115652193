"""Work out where a workflow should install envkit from."""

import json
import re
from importlib import metadata
from pathlib import Path

from envkit import progress
from envkit.errors import InputError
from envkit.secrets import strip_credentials

_HINT = (
    "Pass --envkit git+https://HOST/PATH@COMMIT, or a wheel or folder in the repository, as ./tools/envkit."
)


def spec_of_this_install() -> str:
    """Return the https URL that the running envkit was installed from. Fail if it has none."""
    try:
        origin = json.loads(metadata.distribution("envkit-torch").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        origin = {}
    url = strip_credentials(origin.get("url", ""))
    if not url.startswith("https://"):
        why = "This envkit was not installed from an https URL, so a runner cannot get it the same way."
        raise InputError("the workflows need a place to install envkit from", why, _HINT)
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return url + (f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else "")


def checked(spec: str, repository: Path) -> str:
    """Return the spec if a runner can install from it, and warn if it names no commit."""
    spec = spec.strip()
    if why := _fault(spec, repository):
        raise InputError(f"the workflows cannot install envkit from '{spec}'", why, _HINT)
    commit = re.search(r"@([0-9a-f]{7,64})(#|$)", spec, re.IGNORECASE)
    if "git+" in spec and not commit:
        progress.warn(f"{spec} names no commit, so the workflows will run whatever it points at that day")
    return spec


def _fault(spec: str, repository: Path) -> str:
    """Return why a runner cannot install from the spec, or nothing if it can."""
    if strip_credentials(spec) != spec:
        return "It holds credentials, which would be committed."
    if re.match(r"[/~\\]|[A-Za-z]:[/\\]", spec) or "file:/" in spec:
        return "A runner does not have this machine's files."
    if "://" in spec:
        return ""
    if not spec.startswith("."):
        return "envkit is not installed by name: that name on PyPI is an unrelated project's."
    path = (repository / spec).resolve()
    if not (path.exists() and path.is_relative_to(repository)):
        return f"A path counts from the top of the repository, and {repository} holds no such thing."
    return ""
