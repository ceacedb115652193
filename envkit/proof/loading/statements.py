"""Try import statements in an environment, apart from any proof."""

from collections.abc import Sequence
from pathlib import Path

from envkit.install.runtime import Runtime
from envkit.proof.loading.model import LoadFailure, Wanted
from envkit.proof.loading.trials import Loader
from envkit.proof.loading.verdicts import load_failures
from envkit.proof.plan import CPU_SECONDS
from envkit.targets import host


def try_imports(runtime: Runtime, statements: Sequence[str], root: Path | None = None) -> list[LoadFailure]:
    """One failure for each statement that fails; its `package` is the statement. `root` joins sys.path."""
    wanted = [Wanted(text, statements=[text], root=str(root) if root else None) for text in statements]
    loader = Loader(runtime.python, runtime.environ, CPU_SECONDS, bool(host.probe().gpus))
    loader.finish(wanted)
    return load_failures(loader, wanted)
