"""Turn the loader's results into one check for each package that was asked for."""

from collections.abc import Iterator, Sequence

from envkit.proof.loading.causes import explain
from envkit.proof.loading.model import CHECK_PREFIX, LoadFailure, Wanted
from envkit.proof.loading.trials import Loader
from envkit.proof.report import Check
from envkit.wording import a_few, counted


def load_checks(loader: Loader, wanted: Sequence[Wanted]) -> Iterator[Check]:
    """Yield each package's check, and a skipped one for each script or module that was excused."""
    for each in wanted:
        name = CHECK_PREFIX + each.name
        if each.is_skipped:
            yield Check(name, "skipped", "not checked: skipped as asked")
            continue
        excused = [(found, loader.excuse(each, found)) for found in loader.results[each.name]]
        if failures := loader.unexcused(each):
            first = failures[0]
            after = f"after {first.partner}, " if first.partner else ""
            where = f"script {first.what}: " if first.part == "script" else ""
            yield Check(name, "failed", after + where + first.error, output=first.output, cause=first.ending)
        elif reasons := [why for observed, why in excused if not each.is_secondary(observed)]:
            yield Check(name, "skipped", f"not checked: {reasons[0]}", cause="cannot-check")
        else:
            yield Check(name, "passed", _loaded(each, {observed.what for observed, _ in excused}))
            for observed, why in excused:
                noun = "script" if observed.part == "script" else "module"
                yield Check(
                    f"{name}.{observed.what.removeprefix('import ')}", "skipped", f"{noun} not checked: {why}"
                )
    if ending := loader.bad_exit:
        yield Check("exit", "failed", ending.error, output=ending.output, cause=ending.ending)


def load_failures(loader: Loader, wanted: Sequence[Wanted]) -> list[LoadFailure]:
    """Explain the first failure of each package that has one."""
    return [explain(each, observed) for each in wanted for observed in loader.unexcused(each)[:1]]


def _loaded(wanted: Wanted, unchecked: set[str]) -> str:
    """Describe what was loaded of a package, apart from the `unchecked` modules and scripts."""
    modules = [module for module in wanted.modules if f"import {module}" not in unchecked]
    scripts = len(wanted.scripts.keys() - unchecked)
    parts = [a_few(modules, 4)]
    for count, noun in ((len(wanted.natives), "compiled file"), (scripts, "script")):
        if count:
            parts.append(counted(count, noun))
    return "; ".join(filter(None, parts))
