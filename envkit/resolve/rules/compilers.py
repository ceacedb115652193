"""Hold conda's CUDA packages to torch's CUDA, and add the compilers that packages call as they run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.lock.compilers import NVCC
from envkit.manifest.model import CondaSpec
from envkit.notes import note
from envkit.resolve import compiler_specs
from envkit.resolve.answer import Answer
from envkit.resolve.compiler_specs import Cuda
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.question import Question
from envkit.resolve.result.compilers import compilers_for
from envkit.resolve.rules.offers import with_warning
from envkit.targets import facts

_DATA = Path(__file__).parents[1] / "data" / "compilers.yml"
_CUDA_VERSION = "cuda-version"


def cuda_version_as_asked(answer: Answer) -> Iterator[Revision]:
    """Put the manifest's `cuda-version` back where a package such as CuPy or nvcc goes by it.

    The first question leaves that line out, since alone it only chooses a build of torch.
    """
    question = answer.question
    asked = _asked_cuda_version(question)
    is_missing = all(spec.name != _CUDA_VERSION for spec in question.conda)
    is_in_use = question.target.accelerator == "cuda" and _CUDA_VERSION in answer.conda_packages
    if asked and is_missing and is_in_use:
        left_out = [note("selector-left-out", spec) for spec in asked]
        revised = replace(
            _adding(question, [replace(spec, channel="") for spec in asked]),
            notes=tuple(each for each in question.notes if each not in left_out),
        )
        yield Revision(revised, [note("cuda-version-kept", spec) for spec in asked])


def cuda_packages_follow_torch(answer: Answer) -> Iterator[Revision]:
    """Hold packages such as CuPy and nvcc to torch's CUDA, or failing that to its major version."""
    question, cuda = answer.question, _cuda_of_torch(answer)
    if not cuda or _CUDA_VERSION not in answer.conda_packages or question.conda_torch:
        return
    locked = answer.conda_packages[_CUDA_VERSION].version
    if facts.numbers(locked) == facts.numbers(_dotted(cuda)):
        return
    has_other_major = facts.numbers(locked)[0] != cuda[0]
    if not _asked_cuda_version(question):
        free = question.without([spec for spec in question.conda if spec.name == _CUDA_VERSION])
        exact, major = compiler_specs.cuda_version_specs(cuda)
        for spec in (exact, major) if has_other_major else (exact,):
            yield Revision(_adding(free, [spec]), [note("cuda-follows-torch", spec)], if_it_solves, once=True)
    if has_other_major:
        yield with_warning(answer, note("cuda-differs", locked, cuda=_dotted(cuda)))


def nvcc_for_packages_that_compile_as_they_run(answer: Answer) -> Iterator[Revision]:
    """Add nvcc and a C++ compiler to the environment for packages such as deepspeed."""
    question, target, cuda = answer.question, answer.question.target, _cuda_of_torch(answer)
    users = ", ".join(name for name in facts.load_data(_DATA)["nvcc"] if name in answer.versions)
    has_own = NVCC in answer.conda_packages or "CUDA_HOME" in question.request.variables
    if not users or not cuda or target.system != "linux" or has_own:
        return
    if cuda >= compiler_specs.FIRST_NVCC:
        specs = compiler_specs.nvcc_specs(target, (package.name for package in answer.pip_packages))
        if f"gxx_impl_{target.platform}" not in answer.conda_packages:
            specs += compiler_specs.gcc_specs(target, "gxx", cuda)
        free = question.without([spec for spec in question.conda if spec.name == _CUDA_VERSION])
        choices = [_adding(free, [*specs, version]) for version in compiler_specs.cuda_version_specs(cuda)]
        if _asked_cuda_version(question) or question.conda_torch:
            choices = [_adding(question, specs)]
        for revised in choices:
            added = replace(revised, notes=(*revised.notes, note("nvcc-at-run-time", users)))
            yield Revision(added, [note("compiler-tried", revised.conda[-1])], if_it_solves)
    yield with_warning(answer, note("no-nvcc-at-run-time", users, cuda=_dotted(cuda)))


def c_compiler_for_triton(answer: Answer) -> Iterator[Revision]:
    """Add a C compiler to the environment where Triton, which cannot start without one, will be used."""
    question, target = answer.question, answer.question.target
    if target.system != "linux" or not _cuda_of_torch(answer) or "triton" not in answer.versions:
        return
    users = _users_of_triton(answer)
    if users and f"gcc_impl_{target.platform}" not in answer.conda_packages:
        specs = compiler_specs.gcc_specs(target, "gcc", _cuda_of_torch(answer))
        reason = note("gcc-at-run-time", ", ".join(users))
        yield Revision(_adding(question, specs), [reason], if_it_solves, is_noted=True)
        yield with_warning(answer, note("no-gcc-at-run-time", reason.subject))


def cxx_library_for_what_is_compiled(answer: Answer) -> Iterator[Revision]:
    """Add conda's libstdc++ where code is compiled, since the machine's may be older than the compiler."""
    question = answer.question
    if question.target.system != "linux" or "libstdcxx" in answer.conda_packages:
        return
    if "libgcc" in answer.conda_packages and compilers_for(answer.pip_packages, answer):
        spec = CondaSpec("libstdcxx")
        yield Revision(_adding(question, [spec]), [note("compiler-tried", spec)], if_it_solves)


def _users_of_triton(answer: Answer) -> list[str]:
    """Return the packages that run Triton's kernels without being asked to compile anything."""
    users = [
        package.name
        for package in answer.packages
        if package.name not in ("torch", "pytorch") and "triton" in dict(package.depends)
    ]
    torch = Version(Version(answer.torch_version or "0").base_version)
    if torch in SpecifierSet(facts.load_data(_DATA)["torch_that_calls_triton"]):
        users.append(f"torch {torch}")
    if "triton" in answer.named and not users:
        users.append("your code")
    return users


def _asked_cuda_version(question: Question) -> list[CondaSpec]:
    return [spec for spec in question.request.conda if spec.name == _CUDA_VERSION]


def _cuda_of_torch(answer: Answer) -> Cuda | None:
    """Return the release of CUDA that torch is built for, if the target uses it and it is known."""
    variant = answer.torch_variant or ""
    if answer.question.target.accelerator != "cuda" or not variant.startswith("cu"):
        return None
    return facts.variant_order(variant) or None


def _dotted(cuda: Cuda) -> str:
    return ".".join(map(str, cuda))


def _adding(question: Question, specs: Sequence[CondaSpec]) -> Question:
    return replace(question, conda=(*question.conda, *specs))
