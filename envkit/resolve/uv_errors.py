"""uv's failures, sorted into those of the network, of a build, and of the request."""

import re

from envkit.errors import (
    EnvkitError,
    NetworkError,
    NoSolutionError,
    UnavailableSourceError,
    UnreachableError,
    did_you_mean,
)
from envkit.legacy import http, mirrors, pages, settings
from envkit.manifest import names
from envkit.resolve import locations
from envkit.resolve.intent import Intent
from envkit.resolve.workarounds import failed_line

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
    # uv's advice names flags that envkit does not have.
    lines = [re.sub(r"(?<=\.) [^.]*`--(index-strategy|prerelease)[^.]*\..*", "", line) for line in lines]
    lines = [
        line
        for line in lines
        if not re.match(r"hint: .*(only-binary|building from source is disabled)", line)
    ]
    why = "\n".join(lines if len(lines) <= _LONGEST else [*lines[:5], "...", *lines[5 - _LONGEST :]])
    target = intent.target.name
    url = re.search(r"https?://[^\s`)']+", failure)
    if settings.offline and re.search(
        r"(?i)network (was |connectivity is )?disabled|not found in the cache", failure
    ):
        return NetworkError(
            f"the cache lacks what locking {target} needs", why, "Run it once without --offline."
        )
    line = failed_line(failure, intent)
    where = f"{line.origin}: " if line else ""
    if re.search("Git operation failed|Git executable not found", failure):
        hint = (
            "Check the URL and the ref, and that git can reach the repository without asking for a password."
        )
        return UnavailableSourceError(f"{where}cannot fetch a git requirement of {target}", why, hint)
    if fetched := re.search(r"Failed to (?:fetch: `?|download `(?:\S+ @ )?)(https?://[^\s`]+)", failure):
        return _not_delivered(fetched[1], why, intent, where)
    if "Failed to build" in failure or "Failed to download and build" in failure:
        hint = "If it can only be built beside torch, list it under `envkit: no-build-isolation:`."
        hint *= bool(line and "build backend" in failure)
        return NoSolutionError(
            f"{where}a source package of {target} cannot state its requirements", why, hint
        )
    if "No solution found" not in failure and url and not line:
        return _not_delivered(url[0], why, intent, where)
    if "No solution found" not in failure:
        return EnvkitError(
            f"{where}uv could not solve the wheels of {target}", why, "Mend what it names, and try again."
        )
    hint = ""
    if missing := re.search(
        r"(?:there (?:are no versions|is no version) of ([\w.-]+)|([\w.-]+) was not found in the)", failure
    ):
        name = missing[1] or missing[2]
        if not any(option.name in ("index-url", "no-index") for option in intent.pip_options):
            pages.links(f"{mirrors.pypi_index()}/{name}/")  # raises if a login page stands in for the index
        known = {*_POPULAR, *names.known("wheels_only"), *names.known("needs_torch")} - {name}
        hint = "" if "is no version of" in failure else did_you_mean(name, known).strip()
    return NoSolutionError(f"pip's packages have no solution for {target}", why, hint)


def _not_delivered(url: str, why: str, intent: Intent, where: str) -> NetworkError:
    kind, state = (
        (UnreachableError, "cannot be reached") if "(Connect)" in why else (NetworkError, "did not deliver")
    )
    error = kind(f"{http.host_of(url)} {state}", why, http.advice(url))
    if (of_option := locations.with_option(error, url, intent.pip_options)) is not error or not where:
        return of_option
    return kind(where + error.what, why, "Check the network and that URL, or remove the line.")
