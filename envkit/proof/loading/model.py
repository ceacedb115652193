"""The values that describe what is loaded, and how loading can fail."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Part = Literal["import", "torch-off", "use", "lazy-name", "extension", "script", "statement", "entry", "exit"]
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
    # Only `revive` has these: a script that was not started, and one that ended early for lack of its data.
    "blocked",
    "stopped",
]
CHECK_PREFIX = "import."
USE_PREFIX = "use."
PROJECT_CHECK = "project"
MODULE_MARK = " (module)"
"""The job puts this after the name of a module of `also` if a package has the same name."""
SOME_FILES = "other-files"
"""Follows PROJECT_CHECK in the name of the check that stands for files which were not read."""
LOADING_PREFIXES = (CHECK_PREFIX, USE_PREFIX, PROJECT_CHECK)
"""The names of the checks whose failures are explained as a LoadFailure begin with one of these."""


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
    skips_use: bool = False
    """Whether the user asked to have it only imported."""
    is_kept: bool = False
    """Whether an earlier proof's result stands, so that it is not loaded again."""
    is_statement: bool = False
    """Whether it is one import statement of the project's, which is also its name."""
    entry: Mapping[str, object] | None = None
    """For one of the project's scripts, how jobs/verify/loading/entry.py is to start it."""

    def is_second_module(self, observed: "ObservedError") -> bool:
        """Return whether the error is in another module than the package's main one."""
        return observed.what in (f"import {module}" for module in self.modules[1:]) and not observed.ending

    def is_secondary(self, observed: "ObservedError") -> bool:
        """Return whether the error came after the package's main module had been imported."""
        return observed.part in ("use", "lazy-name", "script") or self.is_second_module(observed)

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
    """The statement, name, file or script, or what the exercise does."""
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
    is_optional: bool = False
    """Whether it is of a compiled file that the package itself is ready to do without."""
    refused_host: str = ""
    """A host that it had tried to reach, which the proof does not allow."""
    partner: str | None = None
    """If it loads alone, the package after which it fails."""


@dataclass
class LoadResult:
    """What one process saw of one package."""

    errors: list[ObservedError] = field(default_factory=list)
    used: str = ""
    """What its exercise did, if that passed."""
    why_not_used: str = ""
    """Why its exercise could not run, if it has one."""
    sampled: int = 0
    """How many of its lazy names were tried."""
    looked_for: frozenset[str] = frozenset()
    """The top-level modules that the process had looked for by the end of this package."""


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
    """With no cure, a guess at one."""
    place: str | None = None
    """For a statement of the project's, its file and line."""
    started_by: str | None = None
    """The task, console script or module that reaches that statement."""

    @property
    def asked_as(self) -> str:
        """The package or module as it was asked for, without the mark that tells it from a namesake."""
        return self.package.removesuffix(MODULE_MARK)

    @property
    def name_to_skip(self) -> str:
        """The narrowest name under `imports: skip` that leaves this failure unchecked."""
        match self.part:
            case "statement" if self.place and not self.is_absent_module:
                return self.place.rpartition(":")[0]
            case "statement":
                return self.what.split()[1]  # its module
            case "script":
                return self.what
            case "use" | "lazy-name":
                return USE_PREFIX + self.package
        return self.package

    @property
    def is_absent_module(self) -> bool:
        """Whether a module is missing that no installed package holds, or asks for."""
        return self.kind == "missing-module" and not self.at_fault
