"""Combinations that install without complaint and then break, and the bounds that prevent them."""

from collections.abc import Iterator
from dataclasses import replace

from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision
from envkit.resolve.question import Cap, Question
from envkit.targets.facts import numbers, series


def caps_for(torch: str | None, question: Question) -> tuple[Cap, ...]:
    if torch is None:
        return ()
    release, name = numbers(torch.partition("+")[0].partition(".dev")[0]), f"torch {series(torch)}"
    caps = []
    # pytorch/pytorch#135013: the Windows wheels were rebuilt for NumPy 2 later than the others.
    if release < ((2, 4, 1) if question.target.system == "win" else (2, 3)):
        caps.append(Cap("numpy", "<2", "built-for-numpy-1", name))
    # pytorch/pytorch#123097
    if question.conda_torch and release < (2, 5):
        caps.append(Cap("mkl", "<2024.1", "needs-old-mkl", name, conda_only=True))
    # Only building against torch needs it, so a manifest that says otherwise has its way.
    versioned = [spec.name for spec in question.conda if spec.version]
    versioned += [line.name for line in question.pip if line.specifier]
    if release < (2, 2) and "setuptools" not in versioned:
        caps.append(Cap("setuptools", "<70", "builds-with-old-setuptools", name))
    return tuple(caps)


def caps_of_condas_torch(answer: Answer) -> Iterator[Revision]:
    if answer.question.conda_torch:
        yield from caps_of_the_chosen_torch(answer)


def caps_of_the_chosen_torch(answer: Answer) -> Iterator[Revision]:
    question = answer.question
    needed = caps_for(answer.torch_version, question)
    if question.torch_caps is not None:  # past the first guess they only grow, so that this ends
        needed = tuple(dict.fromkeys(answer.torch_caps + needed))
    if needed != answer.torch_caps:
        reasons = [cap.note for cap in needed if cap not in answer.torch_caps]
        reasons += [note("cap-lifted", cap) for cap in answer.torch_caps if cap not in needed]
        yield Revision(replace(question, torch_caps=needed), reasons)
