"""Find out which source packages compile against torch, and so need a compiler when they are installed."""

import re

from envkit.errors import UnavailableSourceError
from envkit.lock.model import Package
from envkit.manifest.model import PipRequirement
from envkit.resolve.answer import Answer
from envkit.resolve.sources import sdists, setup_files


def compilers_for(packages: list[Package], answer: Answer) -> dict[str, str]:
    """Return "cuda" or "c++" for each source package that builds an extension of torch."""
    if not answer.torch_version:
        return {}
    compilers = {package.name: _compiler(package, answer) for package in packages if package.needs_building}
    return {name: compiler for name, compiler in compilers.items() if compiler}


def _compiler(package: Package, answer: Answer) -> str | None:
    """Read the package's setup.py, unless the previous lock has the answer for the same commit."""
    accelerator, previous = answer.question.target.accelerator, answer.pins.previous
    if previous and previous.torch and previous.target.accelerator == accelerator:
        locked = previous.find(package.name, "pip")
        if locked and package.is_git and locked.url == package.url:
            return previous.compilers.get(package.name)
    script = _setup_script(package, answer)
    if "CUDAExtension" in script and accelerator == "cuda":
        return "cuda"
    return "c++" if re.search(r"\b(Cpp|CUDA)Extension\b", script) else None


def _setup_script(package: Package, answer: Answer) -> str:
    """Return the text of the package's setup.py, which is empty if it has none."""
    if package.is_download:
        return sdists.setup_script(answer.indexes.session, package)
    files = setup_files.files_of(PipRequirement(package.name, url=package.url), answer.indexes)
    if package.is_git and not files:  # uv has built it, so it has a setup.py or a pyproject.toml
        raise UnavailableSourceError(
            f"cannot fetch {package.url}",
            "Locking reads its setup.py, to learn whether it needs a compiler.",
            "Check that git can reach the repository, and try again.",
        )
    return files.get("setup.py", b"").decode(errors="replace")
