"""Keep a second OpenMP runtime out of the environment.

On macOS and Windows, conda's usual BLAS has one that aborts beside a torch wheel's.
"""

from collections.abc import Iterator

from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision
from envkit.resolve.rules.offers import with_warning

_WITHOUT_OPENMP: dict[str, dict[str, tuple[str, ...]]] = {
    "osx": {"Accelerate": ("libblas * *accelerate",), "BLIS": ("libblas * *blis",)},
    "win": {"OpenBLAS": ("libblas * *openblas", "libopenblas * *pthreads*")},
}
_SELECTORS = ("blas", "libblas", "libopenblas", "mkl", "mkl-devel", "mkl-include", "openblas")


def one_openmp_runtime(answer: Answer) -> Iterator[Revision]:
    """Try each other BLAS, and then wheels in place of the conda packages that need a BLAS."""
    question, unwanted = answer.question, _with_openmp(answer)
    if not unwanted or question.for_conda.blas or not (answer.torches or question.has_own_torch):
        return
    for name, constraints in _WITHOUT_OPENMP[question.target.system].items():
        yield Revision(
            question.with_conda_choices(blas=constraints),
            [note("other-blas", name)],
            _solves_without_openmp,
            is_noted=True,
        )
    if lines := answer.movable_lines(unwanted):
        yield Revision(
            question.moving_to_pip(lines), question.moved_notes(lines, "moved-for-openmp"), is_noted=True
        )
    elif lines := [spec for spec in question.conda if spec.name in _SELECTORS]:
        yield Revision(
            question.without(lines), [note("blas-left-out", spec) for spec in lines], is_noted=True
        )
    else:
        needing = ", ".join(spec.name for spec in answer.lines_bringing(unwanted))
        yield with_warning(answer, note("two-openmps", needing))


def _solves_without_openmp(outcome: Answer) -> bool:
    return bool(outcome.records) and not _with_openmp(outcome)


def _with_openmp(answer: Answer) -> set[str]:
    """Return the names of conda's packages that bring an OpenMP runtime which clashes on this system."""
    if answer.question.target.system not in _WITHOUT_OPENMP:
        return set()
    packages = answer.conda_packages.values()
    return {p.name for p in packages if p.name == "mkl" or (p.name == "libopenblas" and "openmp" in p.build)}
