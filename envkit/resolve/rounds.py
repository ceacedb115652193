"""How the answer to one round of solving revises the question for the next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from envkit.errors import NoSolutionError
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.resolve import mixtures, provided, pythons
from envkit.resolve.best_torch import Chosen
from envkit.resolve.conda import Record
from envkit.resolve.intent import Intent
from envkit.resolve.uv_inputs import NOWHERE
from envkit.resolve.wheels import Problem
from envkit.targets.facts import FAMILY

FITTED = "pip's packages are fitted to conda's"


@dataclass(frozen=True)
class Round:
    intent: Intent
    caps: tuple[mixtures.Cap, ...] | None = None
    """None until a torch has been chosen; then those of that torch."""
    bounds: tuple[str, ...] = ()
    """Constraints on conda packages that wheels turned out to need."""
    pinned: frozenset[str] = frozenset()
    """Conda packages that wheels must now take as they are."""


def revised(
    state: Round, caps: tuple[mixtures.Cap, ...], records: list[Record], chosen: Chosen
) -> Round | None:
    """The question again, if the wheels have shown something that it did not allow for."""
    intent, solved, of_conda = state.intent, chosen.solved, provided.distributions(records)
    routed = {line.name for line in intent.family} if intent.conda_torch or not intent.family else set(FAMILY)
    strays = {p.name for p in solved.packages if p.name in FAMILY and p.name not in of_conda} - routed
    if strays and not intent.has_own_torch:
        return replace(state, intent=intent.needing(strays), caps=None)
    torch = solved.version("torch") or provided.versions(records).get("torch")
    needed = mixtures.caps_for(torch, intent)
    # The first caps were a guess, and may be too many. After that they only grow, so that this ends.
    if needed != caps and state.caps is None:
        return replace(state, caps=needed)
    if not set(needed) <= set(caps):
        return replace(state, caps=tuple(dict.fromkeys(caps + needed)))
    for package in solved.packages:
        if package.name in of_conda and package.url != NOWHERE:
            return replace(state, intent=_making_way(intent, records, package))
    return None


def _making_way(intent: Intent, records: list[Record], package: Package) -> Intent:
    """A URL or a folder is a particular copy of a package, so conda must not install its own."""
    name = provided.distributions(records)[package.name].package.name
    if own := [spec for spec in intent.conda if spec.name == name != "pip"]:
        notes = (f"conda's {spec} gives way to pip's, from {package.url}" for spec in own)
        return replace(intent, conda=tuple(spec for spec in intent.conda if spec not in own)).noting(*notes)
    if moved := provided.movable(intent, records, [name]):
        return intent.moving_to_pip(moved, f"it needs {package.name}, which comes from {package.url}")
    why = f"Conda's packages cannot do without their own `{package.name}`, and pip's is {package.url}."
    raise NoSolutionError(f"{package.name} would be installed twice", why)


def ways_round(
    error: NoSolutionError, state: Round, records: list[Record], problem: Problem
) -> Iterator[Round]:
    """Other questions that the manifest allows as much as the one that failed."""
    if error.is_final:
        return
    if others := pythons.named_in(error.why, state.intent) - {pythons.minor_of(problem.python)}:
        yield with_pythons(state, others)
    # conda runs pip last, and lets it overwrite what conda's packages brought.
    of_conda = provided.distributions(records)
    unmet = {
        of_conda[name].package.name
        for name in state.pinned & set(names.WORD.findall(error.why)) & of_conda.keys()
    }
    if moved := provided.movable(state.intent, records, unmet):
        reason = f"conda has no {' or '.join(sorted(unmet))} that suits pip's packages"
        yield Round(_unfitted(state.intent).moving_to_pip(moved, reason), state.caps)


def with_pythons(state: Round, minors: set[int]) -> Round:
    """What earlier rounds learnt held for another Python, so only the narrowing of Pythons is kept."""
    narrowed = [bound for bound in state.bounds if bound.startswith("python ")]
    note = "Python is chosen so that the pinned packages have wheels"
    return Round(_unfitted(state.intent).noting(note), bounds=(*narrowed, pythons.constraint(minors)))


def _unfitted(intent: Intent) -> Intent:
    return replace(intent, notes=tuple(note for note in intent.notes if not note.startswith(FITTED)))
