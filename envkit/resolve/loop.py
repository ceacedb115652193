"""The one loop: solve conda, show that to uv, let a rule revise the question, and ask again.

The common case takes one round. A revision may prove a dead end, and the next one is then tried.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from envkit.errors import EnvkitError, NetworkError, NoSolutionError, UnavailableSourceError
from envkit.notes import Note
from envkit.resolve.answer import Answer
from envkit.resolve.question import Question

MOST_ROUNDS = 200


def whatever_follows(outcome: Answer) -> bool:
    return True


def if_it_solves(outcome: Answer) -> bool:
    return outcome.failure is None


@dataclass(frozen=True)
class Revision:
    question: Question
    reasons: Sequence[Note]
    stands: Callable[[Answer], bool] = whatever_follows
    """Given the answer that it leads to, whether to keep it. If not, the answer before it counts again."""
    departs: bool = False
    """Whether the lock should say so: the manifest's words alone would have given something else."""


Rule = Callable[[Answer], Iterable[Revision]]
"""Offers the revisions to try, in order; none for an answer that it has nothing against.

If none of them stands and the answer must not either, it raises NoSolutionError.
"""


class Rules(NamedTuple):
    after_conda: Sequence[Rule] = ()
    after_wheels: Sequence[Rule] = ()
    on_failure: Sequence[Rule] = ()


class Solvers(Protocol):
    def conda(self, question: Question) -> Answer: ...

    def wheels(self, answer: Answer) -> Answer: ...


@dataclass
class Step:
    """One line of the record."""

    reasons: Sequence[Note]
    is_kept: bool = True
    failure: EnvkitError | None = None
    """What made it a dead end."""


@dataclass
class _Round:
    offers: Generator[Revision, None, Answer]
    revision: Revision | None = None
    first_step: int = 0
    dead_ends: list[Sequence[Note]] = field(default_factory=list)


def settle(first: Question, solvers: Solvers, rules: Rules, record: list[Step]) -> Answer:
    """The answer that no rule revises, which may be a failure. Each revision is added to `record`."""
    path = [_Round(_offers(first, solvers, rules))]
    rounds = 1
    while rounds <= MOST_ROUNDS:
        try:
            revision = next(path[-1].offers)
        except StopIteration as end:
            answer: Answer = end.value
            if _is_outage(answer.failure) or _unwind(path, answer, record):
                return answer
            continue
        if any(revision.reasons in earlier.dead_ends for earlier in path):
            continue
        question = revision.question
        if revision.departs:
            question = replace(question, notes=(*question.notes, *revision.reasons))
        path.append(_Round(_offers(question, solvers, rules), revision, len(record)))
        record.append(Step(revision.reasons))
        rounds += 1
    raise EnvkitError(
        f"the lock of {first.target.name} did not settle in {MOST_ROUNDS} rounds",
        hint="`envkit lock --verbose` shows each round. Pin the packages that keep moving.",
    )


def _offers(question: Question, solvers: Solvers, rules: Rules) -> Generator[Revision, None, Answer]:
    """Solve the question, yield the rules' revisions one by one, and return the answer if none is kept.

    It is lazy, so that uv is not asked about conda packages that a rule is about to change.
    """
    answer = solvers.conda(question)
    try:
        if not answer.failure:
            for rule in rules.after_conda:
                yield from rule(answer)
            answer = solvers.wheels(answer)
        for rule in rules.on_failure if answer.failure else rules.after_wheels:
            yield from rule(answer)
    except NoSolutionError as refusal:
        return replace(answer, failure=refusal)
    return answer


def _is_outage(failure: EnvkitError | None) -> bool:
    """Return whether a server or repository did not deliver.

    That says nothing against a revision. To try the next one would make the lock depend on the network.
    """
    return isinstance(failure, NetworkError | UnavailableSourceError)


def _unwind(path: list[_Round], answer: Answer, record: list[Step]) -> bool:
    """Go back to the last revision that does not stand with this answer. True if they all do."""
    while (last := path.pop()).revision:
        if not last.revision.stands(answer):
            path[-1].dead_ends.append(last.revision.reasons)
            for step in record[last.first_step :]:
                step.is_kept, step.failure = False, step.failure or answer.failure
            return False
    return True
