"""The torch that a target would get, from the bundled data alone."""

from dataclasses import replace

from packaging.version import Version

from envkit.lock.model import Torch
from envkit.resolve.intent import Intent
from envkit.targets import choice, facts
from envkit.targets.choice import Build
from envkit.targets.needs import Needs
from envkit.targets.target import torch_index


def sources_of(intent: Intent) -> tuple[str, ...]:
    if intent.want.variant and not intent.target.source:
        return ("pytorch",)
    return choice.sources_for(intent.target, intent.channel)


def known_builds(intent: Intent) -> list[Build]:
    return [build for source in sources_of(intent) for build in choice.known_builds(intent.target, source)]


def describe(build: Build, intent: Intent, held_back: str | None) -> Torch:
    index = torch_index(intent.channel, build.variant) if build.source == "pytorch" else None
    reason = choice.source_reason(build, intent.target, intent.want, intent.channel)
    return Torch(build.label(intent.target), build.variant, build.source, index, reason, held_back)


def preview(intent: Intent) -> tuple[Torch, Needs]:
    """Raises when the data shows that no build will do."""
    target, want = intent.target, intent.want
    if intent.conda_torch:
        variant = "cuda" if target.accelerator == "cuda" else "cpu"
        reason = "the target says source: conda-forge"
        return Torch(str(want.specifier) or "newest", variant, "conda-forge", None, reason), Needs()
    builds = known_builds(intent)
    newest = max(build.version for build in choice.known_builds(replace(target, platform="linux-64"), "pypi"))
    if intent.channel != "stable":
        # Nightlies are built as the release after the newest will be, for which the newest is the best guess.
        builds = [build for build in builds if build.version == newest]
        want = replace(want, specifier=type(want.specifier)())
    ranked = choice.rank(builds, target, want)
    if not ranked and not _is_beyond_data(intent, newest):
        raise choice.refusal(builds, target, want)
    variant = want.variant or ("cpu" if target.accelerator == "mps" else target.accelerator)
    build = ranked[0] if ranked else Build(newest, variant, sources_of(intent)[0], want.pythons)
    torch = describe(
        build, intent, choice.held_back(build.version, newest, builds, target, want) if ranked else None
    )
    if intent.channel != "stable" or not ranked:
        kind = {"nightly": "nightly", "rc": "release candidate"}.get(intent.channel, "release")
        version = str(intent.want.specifier) or (
            f"the nightly of {intent.nightly}" if intent.nightly else f"the newest {kind}"
        )
        torch = replace(torch, version=version, held_back=None)
    return torch, build.needs(target)


def _is_beyond_data(intent: Intent, newest: Version) -> bool:
    """Whether the request may be for a release or variant that came out after the data was written."""
    variant = intent.want.variant
    new_variant = variant and all(
        variant not in r["variants"] for r in facts.data("torch")["releases"].values()
    )
    floors = [
        Version(c.version.removesuffix(".*"))
        for c in intent.want.specifier
        if c.operator in ("==", ">=", ">", "~=")
    ]
    declares_hardware = intent.target.gpu or intent.target.driver
    return (bool(new_variant) and not declares_hardware) or any(floor > newest for floor in floors)
