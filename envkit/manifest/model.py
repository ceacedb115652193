"""Define a Manifest and its parts."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from envkit.manifest.local_projects import files_read_for
from envkit.manifest.source import LocalSource, Source, parse_source
from envkit.origin import NOWHERE, Origin
from envkit.targets.target import MACHINES, Target, built_in, canonical_name, unknown_target

ACCELERATORS = ("cuda", "rocm", "xpu", "mps", "cpu")
Scope = frozenset[tuple[str, str]]
"""The machines that a line is for, each as a platform and an accelerator."""
EVERYWHERE: Scope = frozenset((platform, each) for platform in MACHINES.values() for each in ACCELERATORS)
MAX_PACKAGES = 2_000
"""The limit for each of conda and pip. The largest exports list a few hundred."""
# uv and Poetry have these two kinds of index, for which pip has no option.
PACKAGE_INDEX = "package-index"
FALLBACK_INDEX = "fallback-index-url"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Something that the user listed. Entries that mean the same are equal, wherever they stand."""

    origin: Origin = field(default=NOWHERE, compare=False)
    scope: Scope = field(default=EVERYWHERE, compare=False)
    groups: frozenset[str] = field(default=frozenset(), compare=False)
    """The groups that ask for it. Empty for a line that is always installed."""

    def is_for(self, target: Target) -> bool:
        """Return whether its selectors allow the target."""
        return (target.platform, target.accelerator) in self.scope


@dataclass(frozen=True)
class Setting(Entry):
    """A channel, a variable or one of pip's options."""

    name: str
    value: str = ""


@dataclass(frozen=True)
class PackageIndex(Setting):
    """The option PACKAGE_INDEX. Its value is the index that alone supplies one package."""

    package: str = ""
    is_flat: bool = False
    """Whether it is one page or folder of files, and has no page for each package."""


@dataclass(frozen=True)
class CondaSpec(Entry):
    """A conda line."""

    name: str
    version: str = ""
    """In conda's explicit form: 3.12.*, ==3.12.1 or >=1,<2."""
    build: str = ""
    channel: str = ""

    def __str__(self) -> str:
        name = f"{self.channel}::{self.name}" if self.channel else self.name
        if self.build:
            return f"{name} {self.version or '*'} {self.build}"
        return f"{name} {self.version}".strip()


@dataclass(frozen=True)
class PipRequirement(Entry):
    """A pip line that asks for a package, or with `is_constraint` only limits its versions."""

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
        elif self.name:
            text = f"{self.name}{extras} @ {self.url}"
        else:
            text = f"{self.url}{extras}"
        return ("-e " if self.editable else "") + text + (f" ; {self.marker}" if self.marker else "")


Requirement = CondaSpec | PipRequirement
"""A line that asks for a package."""


@dataclass(frozen=True)
class Dependencies:
    """The lines and variables of one part of the manifest: the top, a group or a target."""

    conda: tuple[CondaSpec, ...] = ()
    pip: tuple[PipRequirement, ...] = ()
    pip_options: tuple[Setting, ...] = ()
    variables: tuple[Setting, ...] = ()
    run_variables: tuple[Setting, ...] = ()
    included: tuple[Path, ...] = ()
    """The other files that they were read from, such as those that -r and -c name, present or not."""

    def __add__(self, other: "Dependencies") -> "Dependencies":
        return Dependencies(**{name: value + getattr(other, name) for name, value in vars(self).items()})


@dataclass(frozen=True)
class Overrules:
    """The settings that overrule packages' own metadata. All names are canonical, conda's too."""

    constraints: tuple[PipRequirement, ...] = ()
    overrides: tuple[PipRequirement, ...] = ()
    exclude: tuple[Setting, ...] = ()
    exclude_newer: str | None = None
    """The last day whose releases are taken, where `exclude-newer` is a date."""
    cooldown: str | None = None
    """The age that a release must have, such as 7d, where `exclude-newer` is a duration."""
    cooldown_exempt: tuple[str, ...] = ()
    pypi_names: dict[str, tuple[str, ...]] = field(default_factory=dict)
    from_pypi: tuple[str, ...] = ()
    """The packages to take from the default index, whatever an extra index lists."""
    prebuilt: bool = True
    """Whether compiled extensions may come from the indexes that build them for each torch."""


@dataclass(frozen=True)
class DeclaredTarget:
    """A target that is listed under `envkit: targets:`."""

    target: Target
    extra: Dependencies = field(default_factory=Dependencies)
    """The target's own lines and variables."""
    runner: tuple[str, ...] = ()
    """The labels of a self-hosted CI runner."""
    groups: tuple[str, ...] | None = None
    """The groups to install. None stands for the manifest's default ones."""


@dataclass(frozen=True)
class Manifest:
    """All that a manifest says, for every target."""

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
    default_groups: tuple[str, ...] = ()
    """The groups of a target that names none."""
    torch_groups: tuple[Setting, ...] = ()
    """Rival groups that each choose a build of torch. A machine gets the one whose scope holds it."""
    own_package: str = ""
    """The name of a pyproject.toml's package, if the manifest has all its requirements.

    It has a line too, unless its code is absent.
    """
    members: dict[str, frozenset[str]] = field(default_factory=dict)
    """The other members of its uv workspace, each with the names that it lists."""
    sourced: frozenset[str] = frozenset()
    """The packages to which a pyproject.toml gives a place of their own, whether or not it lists them."""
    tasks: dict[str, str] = field(default_factory=dict)
    task_targets: dict[str, str] = field(default_factory=dict)
    """The target of each task that names one."""
    imports_also: tuple[str, ...] = ()
    """More modules for the proof to import."""
    imports_skip: tuple[str, ...] = ()
    """The packages or modules that the proof must not import, as they were typed."""
    audit_ignore: dict[str, str] = field(default_factory=dict)
    """The reason for which the team accepts each of these findings, by its id."""
    warnings: tuple[str, ...] = ()

    def other_files(self) -> list[Path]:
        """Return the other files that its requests depend on, present or not."""
        files = [path for part in self.parts for path in part.included]
        for source in [line.source for part in self.parts for line in part.pip]:
            if isinstance(source, LocalSource):
                files += files_read_for(source.under(self.path.parent))
        return list(dict.fromkeys(files))

    def urls(self) -> list[str]:
        """Return every URL that the user wrote, for any target, with its credentials."""
        texts = [channel.name for channel in self.channels]
        for part in self.parts:
            texts += [spec.channel for spec in part.conda]
            texts += [line.url for line in part.pip]
            texts += [option.value for option in part.pip_options]
        return [text for text in texts if "://" in text or text.startswith("$")]

    @property
    def parts(self) -> list[Dependencies]:
        """The dependencies at the top, of each group and of each target."""
        return [
            self.dependencies,
            *self.groups.values(),
            *(declared.extra for declared in self.targets.values()),
        ]

    def installed_groups(self, target: Target) -> frozenset[str]:
        """Return the groups that a target installs."""
        declared = self.targets.get(target.name)
        groups = frozenset(
            self.default_groups if not declared or declared.groups is None else declared.groups
        )
        if groups.isdisjoint(group.name for group in self.torch_groups):
            groups |= {group.name for group in self.torch_groups if group.is_for(target)}
        return groups

    def solved_groups(self, target: Target) -> frozenset[str]:
        """Return the groups to solve for a target: its own, and those that other targets install with them.

        So a target that only leaves a group out has the same versions as one that installs it. If those other
        groups are never all installed together, they may conflict, and the target solves its own alone.
        """
        own = self.installed_groups(target)
        rivals = {group.name for group in self.torch_groups}
        others = [self.installed_groups(each.target) - rivals for each in self.targets.values()]
        wider = [groups for groups in others if groups >= own - rivals]
        together = frozenset[str]().union(*wider)
        return own | together if together in wider else own

    def target(self, name: str) -> Target:
        """Return the declared or built-in target of that name, or refuse an unknown one."""
        declared = self.targets.get(canonical_name(name))
        if found := declared.target if declared else built_in(name):
            return found
        raise unknown_target(name, self.targets)
