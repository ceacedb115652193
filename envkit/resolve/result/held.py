"""Name the user's packages that envkit's own rules keep from a later release."""

from dataclasses import replace

from envkit.graph import reached
from envkit.manifest import names
from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import SolverPair
from envkit.resolve.question import Cap, Question
from envkit.resolve.rules.offers import gone_back
from envkit.targets.facts import FAMILY, series


def held_by_rules(answer: Answer, solvers: SolverPair) -> list[Note]:
    """Return a note for each direct package that one more solve, without the rules' bounds, has later.

    A package that stays at its pin keeps the note of the previous lock, as no solve would move it.
    """
    question, versions, previous = answer.question, answer.versions, answer.pins.previous
    pinned = {package.label for package in answer.pins.kept("pip")}
    pinned_conda = answer.pins.kept("conda")
    kept = {name for name, version in versions.items() if f"{name} {version}" in pinned}
    kept |= {name for name, package in answer.of_conda.items() if package in pinned_conda}
    notes = [
        each
        for each in (previous.notes if previous else ())
        if each.code == "held-by-rule" and each.subject in kept
    ]
    # A cap's own note names the package that it bounds.
    suspects = answer.direct & versions.keys() - kept - {*FAMILY, *(cap.name for cap in answer.caps)}
    if not suspects or not (answer.caps or question.prebuilt.instead_of or question.prebuilt.barred):
        return notes
    free = _solved(question.uncapped(question.caps).without_prebuilt(), (), solvers)
    held = suspects & gone_back(free, answer) if not free.failure else set()
    causes = _causes(held, answer, free, solvers) if held else {}
    for name in sorted(name for name in held if causes[name]):
        because = [cause.to_json() for cause in causes[name]]
        notes.append(
            note("held-by-rule", name, version=versions[name], newer=free.versions[name], causes=because)
        )
    return notes


def _solved(question: Question, torch_caps: tuple[Cap, ...], solvers: SolverPair) -> Answer:
    """Return the solvers' own answer, which no rule has revised."""
    answer = solvers.conda(replace(question, torch_caps=torch_caps))
    return answer if answer.failure else solvers.wheels(answer)


def _causes(held: set[str], answer: Answer, free: Answer, solvers: SolverPair) -> dict[str, list[Note]]:
    """Return, for each held package, the notes of the bounds that hold it.

    The suspects are those that the free answer breaks. Where there are several, each is lifted alone.
    """
    question, prebuilt = answer.question, answer.question.prebuilt
    versions = {name: package.version for name, package in free.conda_packages.items()} | free.versions
    lifts: list[tuple[Note, Question, tuple[Cap, ...]]] = []
    for cap in answer.caps:
        if cap.name in versions and names.rules_out(cap.specifier, versions[cap.name]):
            lifted = question.uncapped([cap]).with_prebuilt(prebuilt)
            lifts.append((cap.note, lifted, tuple(each for each in answer.torch_caps if each != cap)))
    if prebuilt.instead_of and answer.torch_version and answer.torch_version != free.torch_version:
        cause = note("torch-for-extensions", series(answer.torch_version), extensions=prebuilt.holding)
        lifts.append((cause, question.without_prebuilt(), ()))
    freed = {}
    if len(lifts) > 1:
        for cause, lifted, torch_caps in lifts:
            outcome = _solved(lifted, torch_caps, solvers)
            freed[cause.sort_key()] = set() if outcome.failure else gone_back(outcome, answer)
    return {
        name: _of_placeholders(name, answer, free)
        or [cause for cause, _, _ in lifts if name in freed.get(cause.sort_key(), ())]
        or [cause for cause, _, _ in lifts]
        for name in held
    }


def _of_placeholders(name: str, answer: Answer, free: Answer) -> list[Note]:
    """Return why the extensions that the package's later release requires cannot be had, if any cannot."""
    prebuilt = answer.question.prebuilt
    barred = prebuilt.barred & reached([name], free.wheel_edges)
    placeholders = [note("only-placeholder", each) for each in sorted(barred)]
    return [*placeholders, *(each for each in prebuilt.notes if each.subject in barred)]
