"""Install each Python package once, by conda or by pip, in a version that suits both."""

from collections.abc import Iterator

from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.manifest.model import CondaSpec
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.targets.facts import FAMILY


def extras_of_conda_packages(answer: Answer) -> Iterator[Revision]:
    """Have uv read the requirements of a conda package whose extra is required, as in fsspec[http].

    Conda's packages are otherwise shown to uv as requiring nothing.
    """
    question, wheels = answer.question, answer.wheels
    if not wheels:
        return
    already_read = question.for_pip.read_anyway
    unread = (wheels.graph.with_extras & wheels.conda_versions.keys()) - already_read - set(FAMILY)
    if unread:
        reasons = [note("extra-of-conda", name) for name in sorted(unread)]
        yield Revision(question.with_pip_choices(read_anyway=already_read | unread), reasons)


def own_copy_replaces_condas(answer: Answer) -> Iterator[Revision]:
    """Keep conda from installing a package that pip takes from a URL or a folder."""
    question = answer.question
    for package in answer.pip_packages:
        if package.name not in answer.of_conda:
            continue
        name = answer.of_conda[package.name].name
        if lines := [spec for spec in question.conda if spec.name == name and name != "pip"]:
            reasons = [note("gives-way-to-url", spec, url=package.url) for spec in lines]
            yield Revision(question.without(lines), reasons, is_noted=True)
        elif lines := answer.movable_lines([name]):
            reasons = question.moved_notes(lines, "moved-for-url", needs=package.name, url=package.url)
            yield Revision(question.moving_to_pip(lines), reasons, is_noted=True)
        why = f"Conda's packages cannot do without their own {package.name}, and pip's is {package.url}."
        raise NoSolutionError(f"{package.name} would be installed twice", why, packages=[package.name])


def wheels_need_other_versions(answer: Answer) -> Iterator[Revision]:
    """Record the conda packages of which uv chose another version, for conda to move next."""
    question, chosen = answer.question, answer.wheels.conda_versions if answer.wheels else {}
    clashes = {name: v for name, v in chosen.items() if Version(v) != Version(answer.conda_versions[name])}
    if clashes:
        reasons = [note("wheels-need", name, version=version) for name, version in clashes.items()]
        pinned = question.for_pip.pinned_to_conda | set(clashes)
        yield Revision(
            question.with_conda_choices(clashes=clashes).with_pip_choices(pinned_to_conda=pinned), reasons
        )


def move_conda_to_the_wheels(answer: Answer) -> Iterator[Revision]:
    """Move one conda package to the version that the wheels need, or past it.

    If conda can do neither, the wheels must take the version that it has.
    """
    if not answer.question.for_conda.clashes:
        return
    (name, needed), *others = answer.question.for_conda.clashes.items()
    question = answer.question.with_conda_choices(clashes=dict(others))
    package = answer.of_conda.get(name)
    if not package:
        yield Revision(question, [note("no-longer-condas", name)])
        return
    direction = "<=" if Version(needed) < Version(answer.conda_versions[name]) else ">="
    for bound in (f"=={needed}", f"{direction}{needed}"):
        bounded = question.with_conda_choices(
            bounds=(*question.for_conda.bounds, CondaSpec(package.name, bound))
        )
        yield Revision(bounded, [note("conda-bound", package.name, range=bound)], _if_conda_solves)
    reason = note("fitted-to-conda", package.name, version=package.version, needed=needed)
    yield Revision(question, [reason], is_noted=True)


def _if_conda_solves(outcome: Answer) -> bool:
    return bool(outcome.records)


def pip_replaces_what_conda_cannot_move(answer: Answer) -> Iterator[Revision]:
    """Take from pip the conda lines that hold a package at a version the wheels refuse.

    conda itself runs pip last and lets it overwrite conda's packages, so such a manifest works there.
    """
    question, failure = answer.question, answer.failure
    if not isinstance(failure, NoSolutionError) or failure.is_final:
        return
    stuck = question.for_pip.pinned_to_conda & set(failure.packages) & answer.of_conda.keys()
    unmet = sorted({answer.of_conda[name].name for name in stuck})
    if lines := answer.movable_lines(unmet):
        reasons = question.moved_notes(lines, "moved-for-version", unmet=" or ".join(unmet))
        yield Revision(question.without_fitting().moving_to_pip(lines), reasons, if_it_solves, is_noted=True)
