"""The torch builds that would do for an intent, from as few indexes as it takes to know."""

from dataclasses import dataclass, replace

from packaging.version import Version

from envkit.errors import NetworkError, NoSolutionError
from envkit.legacy import mirrors
from envkit.lock.nightly import LISTED_DAYS
from envkit.resolve.intent import Intent
from envkit.resolve.preview import known_builds, sources_of
from envkit.resolve.torch_builds import Catalogue, nightly_day
from envkit.targets import choice
from envkit.targets.choice import Build


class NotBuiltError(NoSolutionError):
    """The index lacks a whole day or variant, which is no fault of any line of the manifest."""


@dataclass(frozen=True)
class TorchOptions:
    ranked: list[Build]
    """Those that will do, best first. Never empty."""
    builds: list[Build]
    newest: Version


def torch_options(intent: Intent, catalogue: Catalogue) -> TorchOptions:
    target, want = intent.target, intent.want
    known = known_builds(intent) if intent.channel == "stable" else []
    _refuse_from_data(intent, known)
    first, *others = sources_of(intent)
    builds = catalogue.builds(first)
    if intent.channel == "nightly":
        catalogue.find_delisted(builds)
        builds = catalogue.builds(first)
    if others and _could_do_better(intent, builds, known):
        builds += catalogue.builds(others[0])
    ranked = choice.rank(builds, target, want)
    if not builds and first == "pytorch":
        raise _nothing_listed(intent, catalogue)
    if not ranked:
        raise choice.refusal(builds, target, want)
    published = [file.version for file in catalogue.on_pypi()] if first == "pypi" else []
    bundled = [] if intent.options.exclude_newer or first == "pypi" else known
    newest = max([*published, *(build.version for build in builds + bundled)])
    return TorchOptions(_of_day(ranked, intent) if intent.nightly else ranked, builds, newest)


def widened(intent: Intent, catalogue: Catalogue, options: TorchOptions) -> TorchOptions | None:
    """With the PyTorch index too, if it has a release for the target's GPU or driver that PyPI has not."""
    target, want = intent.target, intent.want
    if "pytorch" not in sources_of(intent) or any(build.source == "pytorch" for build in options.builds):
        return None
    unusable = {build.version for build in options.builds} - {build.version for build in options.ranked}
    if not any(build.version in unusable for build in choice.rank(known_builds(intent), target, want)):
        return None
    try:
        builds = options.builds + catalogue.builds("pytorch")
    except NetworkError:
        return None  # the failure to solve says more
    return replace(options, builds=builds, ranked=choice.rank(builds, target, want))


def other_days(builds: list[Build], intent: Intent) -> str:
    """A sentence that offers the nightlies next to the date that was asked for."""
    day = intent.nightly or ""
    days = sorted(
        {str(nightly_day(build.version)) for build in choice.rank(builds, intent.target, intent.want)}
    )
    neighbours = [d for d in days if d < day][-2:] + [d for d in days if d > day][:2]
    return f"The nearest are {', '.join(neighbours)}." if neighbours else "Try a stable target."


def _of_day(ranked: list[Build], intent: Intent) -> list[Build]:
    if found := [build for build in ranked if str(nightly_day(build.version)) == intent.nightly]:
        return found
    raise NotBuiltError(
        f"there is no nightly of {intent.nightly} for {intent.target.name}",
        f"Some days are never built, and the index lists about the last {LISTED_DAYS}.",
        other_days(ranked, intent),
    )


def _nothing_listed(intent: Intent, catalogue: Catalogue) -> NoSolutionError:
    target, variant = intent.target, intent.want.variant or ""
    page = catalogue.page(variant, "")
    kind = {"nightly": "nightly", "rc": "release candidate"}.get(intent.channel, "release")
    return NotBuiltError(
        f"the PyTorch index has no {kind} of torch for {target.name}",
        f"{page} lists none for {target.platform} with {variant or target.accelerator}.",
        f"Check the variant's name, and {mirrors.TORCH} if it is set. A login goes in .netrc.",
    )


def _refuse_from_data(intent: Intent, known: list[Build]) -> None:
    """A pin that the target's hardware cannot run is refused without asking any index."""
    target, want = intent.target, intent.want
    wanted = [b for b in known if choice.is_of_kind(b, target, want) and choice.is_wanted(b, want)]
    admits_future = want.specifier.contains("999")
    if wanted and not admits_future and all(choice.machine_objections(build, target) for build in wanted):
        raise choice.refusal(known, target, want)


def _could_do_better(intent: Intent, on_pypi: list[Build], known: list[Build]) -> bool:
    target, want = intent.target, intent.want
    best = next(iter(choice.rank(on_pypi, target, want)), None)
    anywhere = choice.rank(on_pypi, replace(target, driver=None, gpu=()), replace(want, hint=None))
    if best is None or (best.version < anywhere[0].version and best.variant != want.hint):
        return True
    return (
        bool(want.hint)
        and best.variant != want.hint
        and any(b.variant == want.hint for b in choice.rank(known, target, want))
    )
