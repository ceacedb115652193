"""Keep only one of several distributions that install the same files."""

from collections.abc import Iterator
from pathlib import Path

from envkit.graph import reached
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision
from envkit.targets.facts import load_data


def rival_sets() -> list[list[str]]:
    """Return the sets of distributions that install the same files."""
    return list(load_data(Path(__file__).parents[1] / "data" / "rivals.yml"))


def one_of_each_set_of_rivals(answer: Answer) -> Iterator[Revision]:
    """Leave out all but one of each set in rivals.yml.

    Conda's stays, as its other packages link it. Next comes the one that torch needs, then the one that the
    user named.
    """
    question, wheels = answer.question, {package.name: package for package in answer.pip_packages}
    of_torch = reached(["torch"], answer.wheel_edges)
    versioned = {
        line.name for line in question.pip if (line.specifier or line.url) and not line.is_constraint
    }

    def rank(name: str) -> tuple[bool, ...]:
        return name in answer.of_conda, name in of_torch, name in answer.direct, name in versioned

    for rivals in rival_sets():
        present = [name for name in rivals if name in wheels or name in answer.of_conda]
        winner = max(present, key=rank, default="")
        if losers := [name for name in present if name != winner and name in wheels]:
            edges = [(p.name, winner) for p in wheels.values() if not set(losers).isdisjoint(dict(p.depends))]
            shown = f"conda's {answer.of_conda[winner].name}" if winner in answer.of_conda else winner
            other = question.with_pip_choices(
                stand_ins={**question.for_pip.stand_ins, **dict.fromkeys(losers, winner)},
                stand_in_edges=(*question.for_pip.stand_in_edges, *edges),
            )
            yield Revision(other, [note("stand-in", loser, winner=shown) for loser in losers], is_noted=True)
