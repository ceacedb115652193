"""Sort a package's errors into failures, warnings, and those that say nothing against the environment."""

from typing import NamedTuple

from packaging.utils import canonicalize_name

from envkit.proof.loading.excuses import excuse, extra_that_supplies
from envkit.proof.loading.model import LoadResult, ObservedError, Wanted


class Circumstances(NamedTuple):
    has_gpu: bool
    has_display: bool
    programs: frozenset[str] = frozenset()
    """The programs that the project's tasks run."""


class Weighed(NamedTuple):
    failures: list[ObservedError]
    warnings: list[ObservedError]
    """Errors in a part that the user may never touch, of a package that otherwise works."""
    excused: list[tuple[ObservedError, str]]
    """Each with the reason why it could not be checked here."""


def weigh(wanted: Wanted, result: LoadResult, circumstances: Circumstances) -> Weighed:
    """Sort the errors that one process saw of the package."""
    weighed = Weighed([], [], [])
    counted = []
    for observed in result.errors:
        is_run_by_a_task = observed.part == "script" and observed.what in circumstances.programs
        why = excuse(wanted, observed, circumstances.has_gpu, circumstances.has_display, is_run_by_a_task)
        if why:
            weighed.excused.append((observed, why))
        else:
            counted.append(observed)
    lazy_failures = sum(observed.part == "lazy-name" for observed in counted)
    lazy_checked = result.sampled - sum(observed.part == "lazy-name" for observed, _ in weighed.excused)
    if result.sampled and not lazy_checked:
        # Then the package they all lack is more likely one that its authors forgot to require.
        lacking = [each for each in result.errors if each.part == "lazy-name" and each.absent_module]
        weighed.warnings.extend(each for each in lacking[:1] if not extra_that_supplies(wanted, each))
    for observed in counted:
        match observed.part:
            case "lazy-name":
                is_failure = 2 * lazy_failures >= lazy_checked
            case "extension":
                is_failure = not result.used and not observed.is_optional
            case "script":
                is_all_there_is = not wanted.modules
                is_failure = observed.what in circumstances.programs or wanted.is_editable or is_all_there_is
            case _:
                is_failure = not (wanted.is_second_module(observed) and _has_a_main_module(wanted, result))
        (weighed.failures if is_failure else weighed.warnings).append(observed)
    return weighed


def _has_a_main_module(wanted: Wanted, result: LoadResult) -> bool:
    """Return whether the first module is known to be the one that people import."""
    return bool(result.used) or canonicalize_name(wanted.modules[0]) in wanted.aliases
