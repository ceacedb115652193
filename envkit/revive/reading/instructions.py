"""Read what the authors tell people to do, in the README and the Dockerfile."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from envkit.manifest import names
from envkit.targets.facts import FAMILY

_GUIDES = (
    "[Rr][Ee][Aa][Dd][Mm][Ee]*",
    "INSTALL*",
    "docs/[Ii][Nn][Ss][Tt][Aa][Ll][Ll]*",
    "Dockerfile*",
    "docker/Dockerfile*",
)
_FENCED = re.compile(r"^[ \t]*```+[ \t]*(\w*)[^\n]*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
_PROMPT = re.compile(r"^[ \t]*(?:\$|>>>|>|!|%|RUN|CMD|[-*]|\d+\.)?[ \t]*", re.MULTILINE)
_COMMAND = re.compile(r"\b(python[\d.]*|torchrun|accelerate|deepspeed|bash|sh|sbatch) |\./")
_INSTALL = re.compile(r"\b(pip3?|conda|mamba) install ([^\n&;|#`]*)")
_OTHER_INDEX = re.compile(r"(^| )(-i|-f|--(extra-)?index-url|--find-links)\b")
_PYTHON = re.compile(r"\bpython(?:==?|:| )(3\.\d\d?)\b(?![.\d]*(?:\+| or | and ))", re.IGNORECASE)
_TORCH = re.compile(
    r"\b(?:py)?torch(?: ?==? ?|:| v?)([12]\.\d\d?)\b(?![.\d]*(?:\+| or | and ))", re.IGNORECASE
)
_OPTION_WITH_A_VALUE = re.compile(r"-[recfin]|--(extra-)?index-url|--find-links")


@dataclass
class Instructions:
    commands: list[str] = field(default_factory=list)
    """The lines and blocks that may be shell commands, in the order in which they are written."""
    examples: list[str] = field(default_factory=list)
    """The import statements of the Python examples."""
    packages: dict[str, str] = field(default_factory=dict)
    """The requirement that an install line has for each package."""
    python: str = ""
    torch: str = ""
    """The series of each that the authors name, such as 3.8 and 1.13."""


def instructions_in(root: Path) -> Instructions:
    """Read the project's guides. Where they disagree, the first statement counts."""
    found = Instructions()
    paths = [path for pattern in _GUIDES for path in sorted(root.glob(pattern), key=lambda p: len(p.name))]
    for path in filter(Path.is_file, paths):
        text = path.read_text("utf-8-sig", "replace").replace("\\\n", " ")
        plain = _PROMPT.sub("", text)
        blocks = [_PROMPT.sub("", block) for _, block in _FENCED.findall(text)]
        texts = [*blocks, *re.findall(r"`([^`\n]+)`", text), *_FENCED.sub("", plain).splitlines()]
        found.commands += filter(_COMMAND.search, texts)
        found.examples += re.findall(r"(?m)^(?:from [\w.]+ import [\w, ]+|import [\w.]+)(?=\s|$)", plain)
        for requirement in _installed_by(plain):
            found.packages.setdefault(canonicalize_name(requirement.name), str(requirement))
        found.python = found.python or next(iter(_PYTHON.findall(text)), "")
        found.torch = found.torch or next(iter(_TORCH.findall(text)), "")
    return found


def _installed_by(text: str) -> Iterator[Requirement]:
    """Yield the packages that the install lines take from the default index, under their names there."""
    for manager, arguments in _INSTALL.findall(text):
        words: list[str] = []
        with suppress(ValueError):
            words = shlex.split(arguments)
        for before, word in zip(["", *words], words, strict=False):
            if word.startswith("-") or _OPTION_WITH_A_VALUE.fullmatch(before):
                continue
            requirement = _requirement(word, is_conda=not manager.startswith("pip"))
            # A name that is meant for another index may be anybody's on the default one.
            if requirement and (requirement.name in FAMILY or not _OTHER_INDEX.search(arguments)):
                yield requirement


def _requirement(word: str, is_conda: bool) -> Requirement | None:
    """Return an argument of an install line as a requirement with no local version, or None if it is none."""
    if is_conda:
        name, _, version = re.sub("=+", "=", word).partition("=")
        word = names.pypi_name(name)
        if version:
            word += f"=={version.partition('=')[0].removesuffix('.*')}.*"
    try:
        requirement = Requirement(re.sub(r"\+[\w.]+$", "", word))
    except InvalidRequirement:
        return None
    return None if requirement.url or requirement.name.endswith((".whl", ".txt", ".gz")) else requirement
