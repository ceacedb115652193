"""The torch builds that would do for an intent, from as few indexes as it takes to know."""

from dataclasses import dataclass, replace

from packaging.version import Version

from envkit.resolve.intent import Intent
from envkit.resolve.preview import known_builds, sources_of
from envkit.resolve.torch_builds import Catalogue, of_day
from envkit.targets import choice
from envkit.targets.choice import Build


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
    if not ranked:
        raise choice.refusal(builds, target, want)
    published = [file.version for file in catalogue.on_pypi()] if first == "pypi" else []
    bundled = [] if intent.options.exclude_newer or first == "pypi" else known
    newest = max([*published, *(build.version for build in builds + bundled)])
    return TorchOptions(
        of_day(ranked, intent.nightly, target.name) if intent.nightly else ranked, builds, newest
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
