"""The values that describe what is loaded, and how loading can fail."""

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
    """The paths of its compiled files."""
    scripts: dict[str, str] = field(default_factory=dict)
    requirements: list[str] = field(default_factory=list)
    root: str | None = None
    """A folder to add to sys.path."""
    is_editable: bool = False
    is_indirect: bool = False
    """Whether only another package requires it. Then only its extensions for torch are opened."""
    folders: list[str] = field(default_factory=list)
    """Where an indirect package's code lies."""
    is_skipped: bool = False

    def is_secondary(self, observed: "ObservedError") -> bool:
        """Return whether the error is in a script or a second module, so that the package itself loaded."""
        is_second = observed.what in (f"import {module}" for module in self.modules[1:])
        return observed.part == "script" or (is_second and not observed.ending)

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
class ObservedError:
    """What one process saw go wrong, before it is excused or explained."""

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
    """The package whose code raised the error."""
    lacking: Owner | None = None
    """The package whose module lacks the name that was asked for."""
    versions: dict[str, str] = field(default_factory=dict)
    """The version of every installed package."""
    partner: str | None = None
    """If it loads alone, the package after which it fails."""


@dataclass(frozen=True)
class LoadFailure:
    """An explained failure to load. Its fields are part of the report's JSON."""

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
