"""Add the bounds that a given torch needs on other packages, and drop any bound whose cause is gone."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit import breakages
from envkit.manifest import names
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.question import Cap, Question
from envkit.resolve.rules.offers import with_cap, with_warning
from envkit.targets.facts import series


def caps_for(torch: str | None, question: Question) -> tuple[Cap, ...]:
    """Return the bounds that this version of torch needs and does not state."""
    if torch is None:
        return ()
    needed_by = f"torch {series(torch)}"
    caps = []

    def add(name: str, note_code: str, conda_only: bool = False) -> None:
        breakage = breakages.named(name)
        if breakage.affects_torch(torch, question.target.system):
            caps.append(Cap(breakage.package, breakage.bound, note_code, needed_by, conda_only))

    add("numpy-2-abi", "built-for-numpy-1")
    if question.conda_torch:
        add("mkl-jit-symbols", "needs-old-mkl", conda_only=True)
    # Only building against torch needs it, so a version in the manifest wins.
    versioned = [spec.name for spec in question.conda if spec.version]
    versioned += [line.name for line in question.pip if line.specifier]
    if "setuptools" not in versioned:
        add("pkg-resources-packaging", "builds-with-old-setuptools")
    return tuple(caps)


def caps_of_condas_torch(answer: Answer) -> Iterator[Revision]:
    """Apply conda's torch's caps before uv is asked."""
    if answer.question.conda_torch:
        yield from caps_of_the_chosen_torch(answer)


def caps_of_the_chosen_torch(answer: Answer) -> Iterator[Revision]:
    """Replace the caps that were guessed before the solve by those of the torch that it chose."""
    question = answer.question
    needed = caps_for(answer.torch_version, question)
    if question.torch_caps is not None:  # past the first guess they only grow, so that this ends
        needed = tuple(dict.fromkeys(answer.torch_caps + needed))
    if needed != answer.torch_caps:
        reasons = [cap.note for cap in needed if cap not in answer.torch_caps]
        reasons += [note("cap-lifted", cap) for cap in answer.torch_caps if cap not in needed]
        yield Revision(replace(question, torch_caps=needed), reasons)


def releases_that_need_a_later_torch(answer: Answer) -> Iterator[Revision]:
    """Take a package back from the releases that are known to fail with the chosen torch, or else warn."""
    torch = answer.torch_version
    for known in breakages.needing_a_later_torch():
        version = answer.versions.get(known.package)
        if not torch or not version or answer.question.is_overridden(known.package):
            continue
        is_affected = Version(torch).base_version in SpecifierSet(known.torch)
        if is_affected and names.rules_out(known.bound, version):
            cap = Cap(known.package, known.bound, "later-fail-with-torch", f"torch {torch}")
            yield with_cap(answer, cap)
            yield with_warning(
                answer, note("fails-with-torch", known.package, version=version, torch=torch, works=str(cap))
            )


def caps_whose_cause_is_gone(answer: Answer) -> Iterator[Revision]:
    """Drop each cap whose cause has left the answer or moved. One that is still needed is found again."""
    labels = {f"{name} {version}" for name, version in answer.versions.items()}
    for cap in answer.question.caps:
        if cap.needed_by not in labels:
            reason = note("cause-gone", cap, needed_by=cap.needed_by)
            yield Revision(answer.question.uncapped([cap]), [reason], if_it_solves, once=True)
