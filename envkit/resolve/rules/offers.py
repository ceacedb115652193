"""Build the revisions that several rules offer, and judge what they cost."""

from collections.abc import Callable
from datetime import timedelta

from envkit.manifest import names
from envkit.manifest.names import public_version
from envkit.notes import Note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.question import Cap, Question
from envkit.resolve.torch.candidates import FUTURE_VERSION
from envkit.targets.facts import FAMILY

YEAR = timedelta(days=365)


def with_cap(answer: Answer, cap: Cap, keep: Callable[[Answer], bool] = if_it_solves) -> Revision:
    """Return a revision that adds the cap, and is kept only if it solves, or else passes `keep`."""
    capped = answer.question.capped(cap)
    # While extensions are left out to be chosen again, a solution says little of the final one.
    return Revision(capped, [cap.note], keep, is_judged_at_once=capped.prebuilt == answer.question.prebuilt)


def with_warning(answer: Answer, warning: Note) -> Revision:
    """Return a revision that changes nothing but the lock's notes, for a fault that no revision cures."""
    return Revision(answer.question, [warning], is_noted=True, once=True)


def with_torchs_holders_first(answer: Answer) -> Question:
    """Return the question with the user's packages that pin torch, such as vllm, to be decided first.

    uv would otherwise take the newest torch, and then a release of theirs that is too old to object.
    """
    holders = [
        package.name
        for package in answer.pip_packages
        if package.name in answer.direct - set(FAMILY) and package.is_download
        if names.rules_out(dict(package.depends).get("torch", ""), FUTURE_VERSION)
    ]
    first = tuple(dict.fromkeys([*answer.question.for_pip.first, *holders]))
    return answer.question.with_pip_choices(first=first)


def gone_back(before: Answer, after: Answer) -> set[str]:
    """Return the names of the packages that have an earlier release in `after`, whatever their local tags."""
    old, new = before.versions, after.versions
    return {name for name in old.keys() & new.keys() if public_version(new[name]) < public_version(old[name])}


def lost_wheels(before: Answer, after: Answer) -> set[str]:
    """Return the names of the packages that had a wheel, and have to be built in `after`."""
    wheels = {package.name for package in before.pip_packages if not package.needs_building}
    return wheels & {package.name for package in after.pip_packages if package.needs_building}


def sacrificed(before: Answer, after: Answer, leeway: timedelta | None = None) -> set[str]:
    """Return the user's packages, apart from the torch family, that went back or now have to be built.

    With a `leeway`, one that went back by no more than that, or by an unknown time, is let pass.
    """
    older = gone_back(before, after)
    if leeway:
        dated = older & before.uploaded.keys() & after.uploaded.keys()
        older = {name for name in dated if before.uploaded[name] - after.uploaded[name] > leeway}
    return (older | lost_wheels(before, after)) & (before.direct - set(FAMILY))


def is_free_of_cost(before: Answer, after: Answer) -> bool:
    """Return whether it solves with the same torch, and with none of the user's packages older."""
    return not after.failure and after.torch_version == before.torch_version and not sacrificed(before, after)
