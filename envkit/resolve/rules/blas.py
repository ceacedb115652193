"""On macOS and Windows, conda's usual BLAS loads an OpenMP runtime that aborts beside a torch wheel's."""

from collections.abc import Iterator
from dataclasses import replace

from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision

_WITHOUT_OPENMP: dict[str, dict[str, tuple[str, ...]]] = {
    "osx": {"Accelerate": ("libblas * *accelerate",), "BLIS": ("libblas * *blis",)},
    "win": {"OpenBLAS": ("libblas * *openblas", "libopenblas * *pthreads*")},
}
_SELECTORS = ("blas", "libblas", "libopenblas", "mkl", "mkl-devel", "mkl-include", "openblas")


def one_openmp_runtime(answer: Answer) -> Iterator[Revision]:
    """Another BLAS; failing that, wheels of the packages that need one."""
    question, unwanted = answer.question, _with_openmp(answer)
    if not unwanted or question.blas is not None or not (answer.torches or question.has_own_torch):
        return
    for name, constraints in _WITHOUT_OPENMP[question.target.system].items():
        yield Revision(
            replace(question, blas=constraints), [note("other-blas", name)], _has_none, departs=True
        )
    if lines := answer.movable_lines(unwanted):
        yield Revision(
            question.moving_to_pip(lines), question.moved_notes(lines, "moved-for-openmp"), departs=True
        )
    elif lines := [spec for spec in question.conda if spec.name in _SELECTORS]:
        yield Revision(question.without(lines), [note("blas-left-out", spec) for spec in lines], departs=True)
    else:
        needing = ", ".join(spec.name for spec in answer.lines_bringing(unwanted))
        yield Revision(replace(question, blas=()), [note("two-openmps", needing)], departs=True)


def _has_none(outcome: Answer) -> bool:
    return bool(outcome.records) and not _with_openmp(outcome)


def _with_openmp(answer: Answer) -> set[str]:
    if answer.question.target.system not in _WITHOUT_OPENMP:
        return set()
    packages = (record.package for record in answer.records)
    return {p.name for p in packages if p.name == "mkl" or (p.name == "libopenblas" and "openmp" in p.build)}
