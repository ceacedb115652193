"""Each Python package is installed once, by conda or by pip, in a version that suits both."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from envkit.errors import NoSolutionError
from envkit.manifest.model import CondaSpec
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.targets.facts import FAMILY


def extras_of_conda_packages(answer: Answer) -> Iterator[Revision]:
    """Conda's packages are shown to uv without requirements, but an extra, as fsspec[http], has its own."""
    question, wheels = answer.question, answer.wheels
    if wheels and (
        unread := wheels.graph.with_extras & wheels.of_conda.keys() - question.read_anyway - {*FAMILY}
    ):
        reasons = [note("extra-of-conda", name) for name in sorted(unread)]
        yield Revision(replace(question, read_anyway=question.read_anyway | unread), reasons)


def own_copy_replaces_condas(answer: Answer) -> Iterator[Revision]:
    """A URL or a folder is a particular copy of a package, so conda must not install its own."""
    question = answer.question
    for package in (package for package in answer.pip_packages if package.name in answer.of_conda):
        name = answer.of_conda[package.name].name
        if lines := [spec for spec in question.conda if spec.name == name != "pip"]:
            reasons = [note("gives-way-to-url", spec, url=package.url) for spec in lines]
            yield Revision(question.without(lines), reasons, departs=True)
        elif lines := answer.movable_lines([name]):
            reasons = question.moved_notes(lines, "moved-for-url", needs=package.name, url=package.url)
            yield Revision(question.moving_to_pip(lines), reasons, departs=True)
        why = f"Conda's packages cannot do without their own {package.name}, and pip's is {package.url}."
        raise NoSolutionError(f"{package.name} would be installed twice", why, packages=[package.name])


def wheels_need_other_versions(answer: Answer) -> Iterator[Revision]:
    question, chosen = answer.question, answer.wheels.of_conda if answer.wheels else {}
    clashes = {name: v for name, v in chosen.items() if Version(v) != Version(answer.conda_versions[name])}
    if clashes:
        reasons = [note("wheels-need", name, version=version) for name, version in clashes.items()]
        yield Revision(replace(question, clashes=clashes, settled=question.settled | set(clashes)), reasons)


def move_conda_to_the_wheels(answer: Answer) -> Iterator[Revision]:
    """To the very version, or past it; if conda can do neither, the wheels must take what it has."""
    if not answer.question.clashes:
        return
    (name, needed), *others = answer.question.clashes.items()
    question = replace(answer.question, clashes=dict(others))
    if not (package := answer.of_conda.get(name)):
        yield Revision(question, [note("no-longer-condas", name)])
        return
    direction = "<=" if Version(needed) < Version(answer.conda_versions[name]) else ">="
    for bound in (f"=={needed}", f"{direction}{needed}"):
        bounded = replace(question, conda_bounds=(*question.conda_bounds, CondaSpec(package.name, bound)))
        yield Revision(
            bounded, [note("conda-bound", package.name, range=bound)], lambda end: bool(end.records)
        )
    reason = note("fitted-to-conda", package.name, version=package.version, needed=needed)
    yield Revision(question, [reason], departs=True)


def pip_replaces_what_conda_cannot_move(answer: Answer) -> Iterator[Revision]:
    """conda runs pip last, and lets it overwrite what conda's packages brought."""
    question, failure = answer.question, answer.failure
    if not isinstance(failure, NoSolutionError) or failure.is_final:
        return
    stuck = question.settled & set(failure.packages) & answer.of_conda.keys()
    unmet = sorted({answer.of_conda[name].name for name in stuck})
    if lines := answer.movable_lines(unmet):
        reasons = question.moved_notes(lines, "moved-for-version", unmet=" or ".join(unmet))
        yield Revision(question.afresh().moving_to_pip(lines), reasons, if_it_solves, departs=True)
