"""Name the wheels that a rule suspected and could not judge, so that the lock does not vouch for them."""

from collections.abc import Iterator

from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.rules.examining import examine, is_too_large
from envkit.resolve.rules.extensions import extensions_judged_by_age, torch_of_its_day
from envkit.resolve.rules.hidden_needs import numpy_1_suspects, pkg_resources_suspects


def unchecked_wheels(answer: Answer) -> Iterator[Note]:
    """Yield a note for each suspect that is too large to examine, and each extension of unknown age."""
    extensions = extensions_judged_by_age(answer)
    for package in (*numpy_1_suspects(answer), *pkg_resources_suspects(answer), *extensions):
        if is_too_large(package, answer):
            yield note("too-large-to-examine", package.label)
    for package in extensions:
        states_its_torch = "<" in dict(package.depends).get("torch", "")
        if states_its_torch or torch_of_its_day(package, answer):
            continue
        if examine(package, answer).links_torch:
            yield note("extension-age-unknown", package.label)
