"""Lock the compilers that a target's source packages are built with. They are no part of its environment."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from envkit.backends.rattler.solve import Channels, CondaConflictError
from envkit.lock.compilers import NVCC, cuda_release, has_own_cxx, own_nvcc
from envkit.lock.model import Lock, Package
from envkit.manifest.model import CondaSpec
from envkit.notes import Note, note
from envkit.resolve import compiler_specs
from envkit.resolve.answer import Answer
from envkit.resolve.result.compilers import uses_cmake
from envkit.targets import facts
from envkit.targets.target import Target

_OLDEST_GLIBC = "2.17"
"""What conda-forge's compilers themselves need."""


def with_build_tools(lock: Lock, answer: Answer, channels: Channels) -> Lock:
    """Return the lock with its build tools, and with notes on how each extension of torch is compiled."""
    choices = list(_choices(lock, answer))
    lock = replace(lock, build_tools=_first_solution(choices, lock, answer, channels))
    notes = [_how_compiled(name, lock) for name in lock.torch_extensions]
    if choices and not lock.build_tools:
        is_linux = lock.target.system == "linux"
        names = [name for name, kind in lock.compilers.items() if is_linux or kind in ("cuda", "rust")]
        notes.append(note("no-build-tools", ", ".join(sorted(names))))
    return replace(lock, notes=(*lock.notes, *notes))


def _first_solution(
    choices: list[list[CondaSpec]], lock: Lock, answer: Answer, channels: Channels
) -> tuple[Package, ...]:
    """Return the packages of the first set of specs that the channels can meet. Earlier pins are kept."""
    question, pins = answer.question, answer.pins
    earlier = pins.previous.build_tools if pins.previous and not pins.update_all else ()
    keep, limit = earlier or lock.of("conda"), question.options.exclude_newer
    for specs in choices:
        with suppress(CondaConflictError):
            records = channels.solve(
                _oldest_machine(lock), question.channels, specs, (), keep, limit, question.cooldown
            )
            return tuple(record.package for record in records)
    return ()


def _oldest_machine(lock: Lock) -> Target:
    """Return the target with the oldest glibc that its lock installs on, which may be below its own."""
    if not lock.needs.glibc:
        return lock.target
    return lock.target.with_system(max(lock.needs.glibc, _OLDEST_GLIBC, key=facts.numbers))


def _how_compiled(name: str, lock: Lock) -> Note:
    """Return the note that says which tools compile an extension of torch, and for which GPUs."""
    versions = {tool.name: facts.series(tool.version) for tool in lock.build_tools}
    gpus = list(lock.target.gpu)
    if lock.compilers[name] == "cuda":
        if NVCC in versions:
            return note("compiled-with-nvcc", name, nvcc=versions[NVCC], gpus=gpus)
        return note("needs-nvcc", name, cuda=cuda_release(lock) or "torch's release", gpus=gpus)
    if gcc := versions.get(f"gxx_impl_{lock.target.platform}"):
        return note("compiled-with-gcc", name, gcc=gcc)
    return note("needs-compiler", name)


def _choices(lock: Lock, answer: Answer) -> Iterator[list[CondaSpec]]:
    """Yield the sets of specs that would do, best first. There are none if no tool is to be locked."""
    target, kinds = _oldest_machine(lock), set(lock.compilers.values())
    cuda = facts.variant_order(lock.torch.variant) if lock.torch and cuda_release(lock) else None
    wants_nvcc = "cuda" in kinds
    gets_nvcc = wants_nvcc and cuda and cuda >= compiler_specs.FIRST_NVCC and not _names_a_toolkit(lock)
    # Apple's and Microsoft's compilers cannot be had from conda-forge. Another's nvcc, hipcc or icpx is
    # made for the C++ compiler that it was installed beside.
    has_other_toolkit = (wants_nvcc and not gets_nvcc) or target.accelerator in ("rocm", "xpu")
    gets_gcc = kinds and target.system == "linux" and not has_other_toolkit and "CXX" not in lock.variables

    specs = [CondaSpec("rust")] if "rust" in kinds else []
    if gets_gcc and (gets_nvcc or not has_own_cxx(lock)):
        specs += compiler_specs.gcc_specs(target, "gxx", cuda)
    if specs or gets_nvcc:
        specs += _build_systems(lock, answer)
    if cuda and gets_nvcc:
        specs += compiler_specs.nvcc_specs(target, (package.name for package in lock.of("pip")))
        for version in compiler_specs.cuda_version_specs(cuda):
            yield [*specs, version]
    elif specs:
        yield specs


def _build_systems(lock: Lock, answer: Answer) -> list[CondaSpec]:
    """Return ninja, without which torch compiles one file at a time, and CMake if a setup.py runs it."""
    specs = []
    if lock.torch_extensions:
        specs.append(CondaSpec("ninja"))
    compiled = [package for package in lock.of("pip") if package.name in lock.compilers]
    if lock.target.system == "linux" and any(uses_cmake(package, answer) for package in compiled):
        # CMake 4 refuses the many projects that state a minimum below 3.5.
        specs += [CondaSpec("cmake", "<4"), CondaSpec("make")]
    return specs


def _names_a_toolkit(lock: Lock) -> bool:
    """Return whether the manifest names a toolkit's folder, or an nvcc that suits its torch."""
    named = own_nvcc(lock)
    major = (cuda_release(lock) or "").partition(".")[0]
    return "CUDA_HOME" in lock.variables or bool(named and named.version.startswith(f"{major}."))
