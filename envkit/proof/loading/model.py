"""What is loaded, and how it can fail."""

import re
from dataclasses import dataclass, field
from typing import Literal

Part = Literal["import", "torch-off", "extension", "script", "exit"]
Kind = Literal[
    "error",
    "missing-module",
    "missing-name",
    "missing-library",
    "torch-symbol",
    "torch-off",
    "clash",
    "crashed",
    "hung",
]
CHECK_PREFIX = "import."


@dataclass(frozen=True)
class Wanted:
    """A package to load, or a module or statement of the user's."""

    name: str
    version: str = ""
    aliases: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    natives: list[str] = field(default_factory=list)
    scripts: dict[str, str] = field(default_factory=dict)
    requirements: list[str] = field(default_factory=list)
    root: str | None = None
    """A folder to add to sys.path."""
    is_editable: bool = False
    is_indirect: bool = False
    """Only its extensions for torch are opened."""
    folders: list[str] = field(default_factory=list)
    """Where an indirect package's code lies."""
    is_skipped: bool = False

    def is_aside(self, mishap: "Mishap") -> bool:
        """Whether it befell a script or a second module, and so left the package itself loaded."""
        is_second = mishap.what in (f"import {module}" for module in self.modules[1:])
        return mishap.part == "script" or (is_second and not mishap.ending)

    @property
    def needs_torch(self) -> bool:
        return self.is_indirect or any(re.match(r"torch(?![\w.-])", line) for line in self.requirements)


@dataclass(frozen=True)
class Owner:
    """An installed package that an error points to."""

    name: str
    version: str
    requirements: list[str]


@dataclass(frozen=True)
class Mishap:
    """What one process saw go wrong, before it is judged."""

    part: Part
    what: str
    """The statement, file or script."""
    error: str
    messages: str = ""
    """The error with those that led to it, or the last words before a crash."""
    output: str = ""
    ending: Literal["crashed", "hung"] | None = None
    absent_module: str = ""
    raiser: Owner | None = None
    """Whose code met the error."""
    lacking: Owner | None = None
    """Whose module lacks what was asked of it."""
    versions: dict[str, str] = field(default_factory=dict)
    """Of every installed package."""
    partner: str | None = None
    """Set when it loads alone, and fails after this package."""


@dataclass(frozen=True)
class LoadFailure:
    package: str
    version: str
    kind: Kind
    part: Part
    what: str
    error: str
    at_fault: str | None = None
    """Another package, where the evidence points to one."""
    at_fault_version: str | None = None
    missing: str | None = None
    """The module or library that was not found."""
    requirement: str | None = None
    """A requirement that would cure it, where the evidence gives one."""
    cure: str | None = None
    """That requirement as a line of the manifest."""
    worth_trying: str | None = None
    """With no cure, the bound to try first."""
