"""Find what does not load in an environment, without running the rest of the proof."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from envkit.install.runtime import Runtime
from envkit.lock.model import Package
from envkit.proof.loading.causes import explain
from envkit.proof.loading.model import LoadFailure
from envkit.proof.loading.trials import Loader
from envkit.proof.plan import CPU_SECONDS
from envkit.targets import host


def survey(
    runtime: Runtime, also: Sequence[str], skip: Sequence[str], root: Path, packages: Iterable[Package] = ()
) -> list[LoadFailure]:
    """Load and use the packages on the CPU as the proof would, and return the failures.

    For speed, a failure is not tried again in a process of its own.
    """
    asked = [(package.manager, package.name) for package in packages]
    loader = Loader(runtime.python, runtime.environ, CPU_SECONDS, bool(host.probe().gpus))
    wanted = loader.find({"asked": asked, "also": also, "skip": skip, "root": str(root)})
    loader.load_remaining(wanted)
    return [
        explain(each, observed)
        for each in wanted
        for place, observed in enumerate(loader.weighed(each).failures)
        if place == 0 or observed.part == "script"
    ]
