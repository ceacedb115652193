"""Choose a CI runner for each target, and say what a run there can prove."""

from dataclasses import dataclass

from envkit import __version__, advice
from envkit.errors import InputError
from envkit.lock.model import Lock
from envkit.targets.facts import numbers
from envkit.targets.target import Target
from envkit.workspace.project import Project

# GitHub's images, oldest first, each with its glibc or its newest macOS.
_HOSTED = {
    "linux-64": {"ubuntu-24.04": "2.39", "ubuntu-26.04": "2.43"},
    "linux-aarch64": {"ubuntu-24.04-arm": "2.39", "ubuntu-26.04-arm": "2.43"},
    "osx-arm64": {"macos-15": "15.7", "macos-26": "26.0"},
    "osx-64": {"macos-15-intel": "15.7", "macos-26-intel": "26.0"},
    "win-64": {"windows-2025": "0"},
}
# A repository has 10 GB of cache. A CPU build's takes up to 1 GB, twice over while its lock is changing.
# A GPU build's takes 3 GB or more, and would only push the others out.
_CACHED_TARGETS = 5


@dataclass(frozen=True)
class MatrixEntry:
    """One target's job. Its fields are those of `envkit ci matrix`."""

    target: str
    platform: str
    runner: tuple[str, ...]
    device: str
    """The target's own device."""
    proves: str
    """The device that training runs on."""
    label: str
    lock: str
    """The lock file, from the manifest's folder."""
    cache_key: str
    """Empty when the downloads are not to be cached."""


def jobs_for(project: Project) -> list[MatrixEntry]:
    """Return the matrix: one entry for each declared target, or for each locked one if none is declared."""
    declared = project.declared
    targets = project.targets(list(declared))
    if not targets:
        example = advice.block(["targets"], ["linux-cpu", "m1"])
        hint = f"List them in it, then run {advice.command('lock')}:\n{example}"
        raise InputError(f"{project.path.name} declares no targets", hint=hint)
    jobs: list[MatrixEntry] = []
    for target in targets:
        own_runner = declared[target.name].runner if target.name in declared else ()
        proves = target.device if own_runner else "cpu"
        lock = project.lock(target.name)
        has_room = sum(bool(job.cache_key) for job in jobs) < _CACHED_TARGETS
        jobs.append(
            MatrixEntry(
                target=target.name,
                platform=target.platform,
                runner=own_runner or (hosted_runner(target),),
                device=target.device,
                proves=proves,
                label=_label(target, proves),
                lock=project.shown_lock_path(target.name),
                # A self-hosted runner keeps envkit's cache on its own disk.
                cache_key=_cache_key(lock) if lock and has_room and not own_runner else "",
            )
        )
    return jobs


def hosted_runner(target: Target) -> str:
    """Return GitHub's oldest image that is new enough for the target."""
    needed = numbers(target.macos or target.glibc or "0")
    images = _HOSTED[target.platform]
    return next((label for label, has in images.items() if numbers(has) >= needed), list(images)[-1])


def _label(target: Target, proves: str) -> str:
    if proves == target.device:
        return f"{target.name} on {proves}"
    return f"{target.name} on cpu only ({target.accelerator} not proved)"


def _cache_key(lock: Lock) -> str:
    """Return the key for caching the lock's downloads, or nothing for a GPU build, which is too large."""
    # By the build, not the target: PyPI's Linux torch brings CUDA to a CPU target too.
    is_gpu_build = lock.torch is not None and lock.torch.variant != "cpu"
    return "" if is_gpu_build else f"envkit-{__version__}-{lock.target.name}-{lock.digest}"
