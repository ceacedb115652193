"""Solve conda, show that to uv, let a rule revise the question, and ask again.

The common case takes one round. A revision may prove a dead end, and the next one is then tried. Rules have
no memory: each looks only at the answer, and the loop drops the revisions that it has already tried.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from envkit.errors import EnvkitError, NetworkError, NoSolutionError, UnavailableSourceError
from envkit.notes import Note
from envkit.resolve.answer import Answer
from envkit.resolve.question import Question

MOST_ROUNDS = 200


def always(outcome: Answer) -> bool:
    """Keep a revision whatever it leads to, even a failure."""
    return True


def if_it_solves(outcome: Answer) -> bool:
    """Keep a revision only if it leads to a solution."""
    return outcome.failure is None


@dataclass(frozen=True)
class Revision:
    """A changed question that a rule proposes."""

    question: Question
    reasons: Sequence[Note]
    """Why it is proposed. Two revisions with the same reasons count as the same."""
    keep: Callable[[Answer], bool] = always
    """Given the final answer that it leads to, whether to keep it. If not, it is a dead end."""
    is_noted: bool = False
    """Whether the lock records the reasons, because the manifest alone would have given something else."""
    once: bool = False
    """Whether to ignore it once it has been applied, as its rule will still find the same fault."""
    is_judged_at_once: bool = False
    """Whether `keep` also judges the first solution, so that no rule works on a dead end."""


Rule = Callable[[Answer], Iterable[Revision]]
"""Yields the revisions to try, in order, and none for an answer that it accepts.

If they are all dead ends and the answer is still unacceptable, it raises NoSolutionError.
"""


class Rules(NamedTuple):
    """The rules for each stage of a round, in the order in which they are asked."""

    after_conda: Sequence[Rule] = ()
    after_wheels: Sequence[Rule] = ()
    on_failure: Sequence[Rule] = ()


class SolverPair(Protocol):
    """What the loop needs of rattler and uv."""

    def conda(self, question: Question) -> Answer: ...

    def wheels(self, answer: Answer) -> Answer: ...


@dataclass
class TriedRevision:
    """A revision that was tried, as `lock --verbose` shows it."""

    reasons: Sequence[Note]
    is_kept: bool = True
    failure: EnvkitError | None = None
    """What made it a dead end."""


@dataclass
class _Round:
    """One question on the path from the first question to the current one."""

    offers: Generator[Revision, None, Answer]
    revision: Revision | None = None
    """The revision that led here. The first round has none."""
    first_step: int = 0
    """The place of that revision in the record."""
    dead_ends: list[Sequence[Note]] = field(default_factory=list)
    """The reasons of the revisions that were tried from here and undone."""


def settle(first: Question, solvers: SolverPair, rules: Rules, record: list[TriedRevision]) -> Answer:
    """Return the answer that no rule revises, which may be a failure. Each revision is added to `record`."""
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
        if _was_tried(revision, path):
            continue
        question = revision.question
        if revision.is_noted:
            question = replace(question, notes=(*question.notes, *revision.reasons))
        is_hopeful = revision.keep if revision.is_judged_at_once else always
        path.append(_Round(_offers(question, solvers, rules, is_hopeful), revision, len(record)))
        record.append(TriedRevision(revision.reasons))
        rounds += 1
    raise EnvkitError(
        f"the lock of {first.target.name} did not settle in {MOST_ROUNDS} rounds",
        hint="`envkit lock --verbose` shows each round. Pin the packages that keep moving.",
    )


def _offers(
    question: Question, solvers: SolverPair, rules: Rules, is_hopeful: Callable[[Answer], bool] = always
) -> Generator[Revision, None, Answer]:
    """Solve the question, yield the rules' revisions one by one, and return the answer if none is kept.

    It is lazy, so that uv is not asked about conda packages that a rule is about to change.
    """
    answer = solvers.conda(question)
    try:
        if not answer.failure:
            for rule in rules.after_conda:
                yield from rule(answer)
            answer = solvers.wheels(answer)
            if not answer.failure and not is_hopeful(answer):
                return answer
        last_rules = rules.on_failure if answer.failure else rules.after_wheels
        for rule in last_rules:
            yield from rule(answer)
    except NoSolutionError as refusal:
        return replace(answer, failure=refusal)
    return answer


def _was_tried(revision: Revision, path: list[_Round]) -> bool:
    """Return whether the revision was a dead end on the way here, or applies only once and already has."""
    if any(revision.reasons in earlier.dead_ends for earlier in path):
        return True
    applied = [earlier.revision.reasons for earlier in path if earlier.revision]
    return revision.once and revision.reasons in applied


def _is_outage(failure: EnvkitError | None) -> bool:
    """Return whether a server or repository did not deliver.

    That says nothing against a revision. To try the next one would make the lock depend on the network.
    """
    return isinstance(failure, NetworkError | UnavailableSourceError)


def _unwind(path: list[_Round], answer: Answer, record: list[TriedRevision]) -> bool:
    """Undo the path back to the latest revision that rejects this answer. Return True if none does."""
    while (last := path.pop()).revision:
        if not last.revision.keep(answer):
            path[-1].dead_ends.append(last.revision.reasons)
            for step in record[last.first_step :]:
                step.is_kept = False
                step.failure = step.failure or answer.failure
            return False
    return True
