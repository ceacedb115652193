"""uv's failures, sorted into those of the network, of a build, and of the request."""

import re

from envkit import settings
from envkit.errors import (
    EnvkitError,
    NetworkError,
    NoSolutionError,
    UnavailableSourceError,
    UnreachableError,
    did_you_mean,
)
from envkit.net import http, mirrors, pages
from envkit.resolve import names
from envkit.resolve.intent import Intent

# Popular in this field, so that a slip of the finger gets a suggestion without listing the whole index.
_POPULAR = (
    "transformers",
    "datasets",
    "wandb",
    "tqdm",
    "tensorboard",
    "diffusers",
    "einops",
    "requests",
    "pyyaml",
)
_LONGEST = 25


def explain(failure: str, intent: Intent) -> EnvkitError:
    lines = [re.sub(r"^[\s×├╰│─▶]*(error: |cause: )?", "", line) for line in failure.splitlines()]  # noqa: RUF001
    lines = [line for line in lines if line and not line.startswith(("No solution found", "warning:"))]
    why = "\n".join(lines if len(lines) <= _LONGEST else [*lines[:5], "...", *lines[5 - _LONGEST :]])
    target = intent.target.name
    url = re.search(r"https?://[^\s`)']+", failure)
    if settings.offline and re.search(
        r"(?i)network (was |connectivity is )?disabled|not found in the cache", failure
    ):
        return NetworkError(
            f"the cache lacks what locking {target} needs", why, "Run it once without --offline."
        )
    if "Git operation failed" in failure:
        hint = (
            "Check the URL and the ref, and that git can reach the repository without asking for a password."
        )
        return UnavailableSourceError(f"cannot fetch a git requirement of {target}", why, hint)
    if "Failed to build" in failure or "build backend returned" in failure:
        hint = "If it imports torch while building, list it under `envkit: no-build-isolation:`."
        return NoSolutionError(f"a source package of {target} cannot state its requirements", why, hint)
    if "No solution found" not in failure and url:
        kind = UnreachableError if "(Connect)" in failure else NetworkError
        state = "cannot be reached" if kind is UnreachableError else "did not deliver"
        return kind(f"{http.host_of(url[0])} {state}", why, http.advice(url[0]))
    if "No solution found" not in failure:
        return EnvkitError(
            f"uv could not solve the wheels of {target}", why, "Mend what it names, and try again."
        )
    hint = ""
    if missing := re.search(
        r"(?:there (?:are no versions|is no version) of ([\w.-]+)|([\w.-]+) was not found in the)", failure
    ):
        name = missing[1] or missing[2]
        if not any(option.name == "index-url" for option in intent.pip_options):
            pages.links(f"{mirrors.pypi_index()}/{name}/")  # raises if a login page stands in for the index
        known = {*_POPULAR, *names.known("wheels_only"), *names.known("needs_torch")} - {name}
        hint = "" if "is no version of" in failure else did_you_mean(name, known).strip()
    return NoSolutionError(f"pip's packages have no solution for {target}", why, hint)
