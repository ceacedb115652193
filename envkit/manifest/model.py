"""The Manifest value and its parts."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from envkit.manifest.local_projects import files_read_for
from envkit.manifest.source import LOCAL as LOCAL
from envkit.manifest.source import Source, parse_source
from envkit.targets.target import MACHINES, Target, built_in, canonical_name, unknown_target

ACCELERATORS = ("cuda", "rocm", "xpu", "mps", "cpu")
Scope = frozenset[tuple[str, str]]
"""The pairs of platform and accelerator that a line is for."""
EVERYWHERE: Scope = frozenset((platform, each) for platform in MACHINES.values() for each in ACCELERATORS)
MAX_PACKAGES = 2_000
"""For each of conda and pip. The largest exports have some hundreds."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A line of the user's. Entries that mean the same are equal, wherever they stand."""

    origin: str = field(default="", compare=False)
    """file:line"""
    scope: Scope = field(default=EVERYWHERE, compare=False)
    groups: frozenset[str] = field(default=frozenset(), compare=False)
    """The groups that ask for it. Empty for a line that is always installed."""

    def is_for(self, target: Target) -> bool:
        return (target.platform, target.accelerator) in self.scope


@dataclass(frozen=True)
class Setting(Entry):
    """A channel, a variable or one of pip's options."""

    name: str
    value: str = ""


@dataclass(frozen=True)
class CondaSpec(Entry):
    name: str
    version: str = ""
    """In conda's explicit form: 3.12.*, ==3.12.1 or >=1,<2."""
    build: str = ""
    channel: str = ""

    def __str__(self) -> str:
        name = f"{self.channel}::{self.name}" if self.channel else self.name
        return " ".join(filter(None, (name, self.version or (self.build and "*"), self.build)))


@dataclass(frozen=True)
class PipRequirement(Entry):
    name: str
    """Empty for a URL or folder that was given without one."""
    specifier: str = ""
    extras: tuple[str, ...] = ()
    marker: str = ""
    url: str = ""
    """A URL, or path: and a path from the manifest's folder."""
    editable: bool = False
    hashes: tuple[str, ...] = ()
    is_constraint: bool = False

    @cached_property
    def source(self) -> Source | None:
        """The parsed `url`, or None for a requirement that an index supplies."""
        return parse_source(self.url) if self.url else None

    def __str__(self) -> str:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        if not self.url:
            text = f"{self.name}{extras}{self.specifier}"
        else:
            text = f"{self.name}{extras} @ {self.url}" if self.name else f"{self.url}{extras}"
        return ("-e " if self.editable else "") + text + (f" ; {self.marker}" if self.marker else "")


Requirement = CondaSpec | PipRequirement
"""A line that asks for a package."""


@dataclass(frozen=True)
class Dependencies:
    conda: tuple[CondaSpec, ...] = ()
    pip: tuple[PipRequirement, ...] = ()
    pip_options: tuple[Setting, ...] = ()
    variables: tuple[Setting, ...] = ()
    run_variables: tuple[Setting, ...] = ()
    included: tuple[Path, ...] = ()
    """The files that -r and -c name, present or not."""


@dataclass(frozen=True)
class Overrules:
    """What the user says in place of packages' metadata. Names are canonical, even those of conda's."""

    constraints: tuple[PipRequirement, ...] = ()
    overrides: tuple[PipRequirement, ...] = ()
    exclude: tuple[Setting, ...] = ()
    exclude_newer: str | None = None
    pypi_names: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class DeclaredTarget:
    target: Target
    extra: Dependencies = field(default_factory=Dependencies)
    runner: tuple[str, ...] = ()
    """The labels of a self-hosted CI runner."""
    groups: tuple[str, ...] | None = None
    """The groups to install. None stands for all."""


@dataclass(frozen=True)
class Manifest:
    path: Path
    name: str = ""
    channels: tuple[Setting, ...] = ()
    dependencies: Dependencies = field(default_factory=Dependencies)
    platforms: tuple[str, ...] = ()
    targets: dict[str, DeclaredTarget] = field(default_factory=dict)
    portable: bool = False
    use_defaults: bool = False
    no_build_isolation: tuple[str, ...] = ()
    verify_scripts: tuple[Path, ...] = ()
    overrules: Overrules = field(default_factory=Overrules)
    groups: dict[str, Dependencies] = field(default_factory=dict)
    tasks: dict[str, str] = field(default_factory=dict)
    imports_also: tuple[str, ...] = ()
    imports_skip: tuple[str, ...] = ()
    """Names of packages or of modules, as they were typed."""
    warnings: tuple[str, ...] = ()

    @property
    def stands_alone(self) -> bool:
        """Whether what it asks for depends on no other file."""
        return not any(
            part.included or any(line.url.startswith(LOCAL) for line in part.pip) for part in self.parts
        )

    def other_files(self) -> list[Path]:
        """Those that what it asks for depends on, present or not."""
        files = [path for part in self.parts for path in part.included]
        for line in (line for part in self.parts for line in part.pip if line.url.startswith(LOCAL)):
            files += files_read_for(self.path.parent / line.url.removeprefix(LOCAL))
        return list(dict.fromkeys(files))

    def urls(self) -> list[str]:
        """Every URL that the user wrote, for any target, with any credentials that it holds."""
        texts = [channel.name for channel in self.channels]
        for part in self.parts:
            texts += [spec.channel for spec in part.conda]
            texts += [line.url for line in part.pip]
            texts += [option.value for option in part.pip_options]
        return [text for text in texts if "://" in text or text.startswith("$")]

    @property
    def parts(self) -> list[Dependencies]:
        return [
            self.dependencies,
            *self.groups.values(),
            *(declared.extra for declared in self.targets.values()),
        ]

    def target(self, name: str) -> Target:
        declared = self.targets.get(canonical_name(name))
        if found := declared.target if declared else built_in(name):
            return found
        raise unknown_target(name, self.targets)
