"""Build the revisions that several rules offer."""

from envkit.notes import Note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.question import Cap


def with_cap(answer: Answer, cap: Cap) -> Revision:
    """Return a revision that adds the cap, and is kept only if the result solves."""
    return Revision(answer.question.capped(cap), [cap.note], if_it_solves)


def with_warning(answer: Answer, warning: Note) -> Revision:
    """Return a revision that changes nothing but the lock's notes, for a fault that no revision cures."""
    return Revision(answer.question, [warning], is_noted=True, once=True)
