"""Turn the loader's results into checks for each package that was asked for."""

from collections.abc import Iterator, Sequence

from envkit.proof.loading.causes import explain
from envkit.proof.loading.model import (
    CHECK_PREFIX,
    USE_PREFIX,
    LoadFailure,
    LoadResult,
    ObservedError,
    Wanted,
)
from envkit.proof.loading.trials import Loader
from envkit.proof.loading.weights import Weighed
from envkit.proof.report import Check
from envkit.wording import a_few, counted

_NOUNS = {"script": "script", "extension": "compiled file", "lazy-name": "name", "import": "module"}


def load_checks(loader: Loader, wanted: Sequence[Wanted]) -> Iterator[Check]:
    """Yield each package's checks: its import, its exercise, and a skipped one for each part that is left."""
    for each in sorted(wanted, key=lambda each: (each.name != "torch", each.name)):
        if each.is_skipped:
            yield Check(CHECK_PREFIX + each.name, "skipped", "not checked: skipped as asked")
        elif not each.is_kept:
            result, weighed = loader.results[each.name], loader.weighed(each)
            yield from _import_checks(each, result, weighed)
            yield from _use_check(each, result, weighed)
    if ending := loader.bad_exit:
        yield failed_check("exit", ending)


def load_failures(loader: Loader, wanted: Sequence[Wanted]) -> list[LoadFailure]:
    """Explain the first failure of each package that has one."""
    return [explain(each, observed) for each in wanted for observed in loader.weighed(each).failures[:1]]


def load_warnings(loader: Loader, wanted: Sequence[Wanted]) -> list[LoadFailure]:
    """Explain the first warning of each package that has no failure."""
    weighed = [(each, loader.weighed(each)) for each in wanted]
    return [
        explain(each, found.warnings[0]) for each, found in weighed if found.warnings and not found.failures
    ]


def failed_check(name: str, observed: ObservedError) -> Check:
    after = f"after {observed.partner}, " if observed.partner else ""
    where = f"{_NOUNS[observed.part]} {observed.what}: " if observed.part in ("script", "lazy-name") else ""
    return Check(
        name, "failed", after + where + observed.error, output=observed.output, cause=observed.ending
    )


def _import_checks(wanted: Wanted, result: LoadResult, weighed: Weighed) -> Iterator[Check]:
    name = CHECK_PREFIX + wanted.name
    if failures := [observed for observed in weighed.failures if observed.part != "use"]:
        yield failed_check(name, failures[0])
        return
    reasons = [why for observed, why in weighed.excused if not wanted.is_secondary(observed)]
    if reasons and not result.used:
        yield Check(name, "skipped", f"not checked: {reasons[0]}", cause="cannot-check")
        return
    left = [(observed, f"not checked: {why}") for observed, why in weighed.excused if observed.part != "use"]
    left += [(observed, f"does not load: {observed.error}") for observed in weighed.warnings]
    yield Check(name, "passed", _loaded(wanted, result, [observed for observed, _ in left]))
    for observed, detail in left:
        part = observed.what.removeprefix("import ").removeprefix(f"{wanted.name}.")
        yield Check(f"{name}.{part}", "skipped", f"{_NOUNS[observed.part]} {detail}")


def _use_check(wanted: Wanted, result: LoadResult, weighed: Weighed) -> Iterator[Check]:
    """Yield the check of the package's exercise, if it has one."""
    name = USE_PREFIX + wanted.name
    reasons = [result.why_not_used, *(why for observed, why in weighed.excused if observed.part == "use")]
    if failures := [observed for observed in weighed.failures if observed.part == "use"]:
        yield failed_check(name, failures[0])
    elif result.used:
        yield Check(name, "passed", result.used)
    elif why := next(filter(None, reasons), None):
        yield Check(name, "skipped", f"not checked: {why}")


def _loaded(wanted: Wanted, result: LoadResult, left: Sequence[ObservedError]) -> str:
    """Describe what was loaded of a package, apart from the parts that are `left`."""
    unchecked = {observed.what for observed in left}
    parts = [a_few([module for module in wanted.modules if f"import {module}" not in unchecked], 4)]
    totals = (
        ("lazy-name", "lazy name", result.sampled),
        ("extension", "compiled file", len(wanted.natives)),
        ("script", "script", len(wanted.scripts)),
    )
    for part, noun, total in totals:
        if count := total - len({observed.what for observed in left if observed.part == part}):
            parts.append(counted(count, noun))
    return "; ".join(filter(None, parts))
