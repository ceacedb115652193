"""Find out which source packages compile against torch, and so need a compiler when they are installed."""

import re

from envkit.lock.model import Package
from envkit.resolve.answer import Answer
from envkit.resolve.sources.stated import setup_script


def compilers_for(packages: list[Package], answer: Answer) -> dict[str, str]:
    """Return "cuda" or "c++" for each source package that builds an extension of torch."""
    if not answer.torch_version:
        return {}
    compilers = {package.name: _compiler(package, answer) for package in packages if package.needs_building}
    return {name: compiler for name, compiler in compilers.items() if compiler}


def _compiler(package: Package, answer: Answer) -> str | None:
    script = setup_script(package, answer.indexes)
    if "CUDAExtension" in script and answer.question.target.accelerator == "cuda":
        return "cuda"
    return "c++" if re.search(r"\b(Cpp|CUDA)Extension\b", script) else None
