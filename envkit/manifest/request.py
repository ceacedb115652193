"""Work out what a manifest asks of one target, in a form that order, repeats and spelling do not change."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from envkit.manifest.local_projects import fingerprint, requirement_files, stated_version
from envkit.manifest.model import (
    CondaSpec,
    Dependencies,
    Entry,
    Manifest,
    PackageIndex,
    PipRequirement,
    Setting,
)
from envkit.manifest.pip_lines import MISSING_FILE
from envkit.manifest.source import LocalSource
from envkit.manifest.variables import is_secret_template
from envkit.secrets import NOT_STORED, is_secret, strip_credentials
from envkit.targets.target import Target

E = TypeVar("E", bound=Entry)
# These parts of the summary hold a path, a space, and a digest or a version. Older locks lack the last two.
LOCAL_PROJECTS = "local projects"
LOCAL_FILES = "local files"
LOCAL_VERSIONS = "local versions"


@dataclass(frozen=True)
class Request:
    """Everything that decides one target's lock."""

    root: Path
    """The manifest's folder."""
    target: Target
    channels: tuple[Setting, ...]
    conda: tuple[CondaSpec, ...]
    pip: tuple[PipRequirement, ...]
    pip_options: tuple[Setting, ...]
    variables: dict[str, str]
    """The literal variables as they may be stored: a secret's value is NOT_STORED."""
    portable: bool
    use_defaults: bool
    no_build_isolation: tuple[str, ...]
    constraints: tuple[PipRequirement, ...] = ()
    overrides: tuple[PipRequirement, ...] = ()
    exclude: tuple[Setting, ...] = ()
    exclude_newer: str | None = None
    cooldown: str | None = None
    """It never moves a locked version, so neither it nor its exemptions are in the summary."""
    cooldown_exempt: tuple[str, ...] = ()
    pypi_names: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The user's PyPI names for conda packages, by canonical name. They win over the bundled ones."""
    from_pypi: tuple[str, ...] = ()
    prebuilt: bool = True
    groups: tuple[str, ...] = ()
    """The groups that this target installs. `conda` and `pip` hold the lines of all `solved_groups`."""
    solved_groups: frozenset[str] = frozenset()
    own_package: str = ""
    """The project whose requirements are the manifest's own lines, so that its metadata need not be read."""
    run_variables: dict[str, str] = field(default_factory=dict)
    secret_variables: dict[str, str] = field(default_factory=dict, repr=False)
    """The values that `variables` hides. They may only be given to a command that runs."""

    def option(self, name: str) -> list[Setting]:
        """Return pip's options of that name, in their order."""
        return [option for option in self.pip_options if option.name == name]

    def summary(self) -> dict[str, Any]:
        """Return the request as lines of text, by part. A lock stores this, and is stale when it differs."""
        switches = {"portable": self.portable, "use-defaults": self.use_defaults}
        parts: dict[str, Iterable[str]] = {
            "channels": [channel.name for channel in self.channels],
            "conda": [str(spec) for spec in self.conda],
            "pip": [_pip_line(requirement) for requirement in self.pip],
            "pip options": [_option_line(option) for option in self.pip_options],
            **self._local_parts(),
            "settings": [
                *(name for name, is_set in switches.items() if is_set),
                *(f"no-build-isolation {name}" for name in self.no_build_isolation),
                *(f"from-pypi {name}" for name in self.from_pypi),
                *([] if self.prebuilt else ["prebuilt: false"]),
            ],
            "constraints": [str(line) for line in self.constraints],
            "overrides": [str(line) for line in self.overrides],
            "exclude": [package.name for package in self.exclude],
            "exclude-newer": [self.exclude_newer] if self.exclude_newer else [],
            "pypi-names": [f"{name}: {', '.join(names)}" for name, names in sorted(self.pypi_names.items())],
            "groups": sorted(
                f"{group}: {manager} {line}"
                for manager, lines in (("conda", self.conda), ("pip", self.pip))
                for line in lines
                for group in line.groups
            ),
            "installed groups": self.groups,
        }
        summary = {key: [strip_credentials(line) for line in lines] for key, lines in parts.items()}
        for key, variables in (("variables", self.variables), ("run-variables", self.run_variables)):
            summary[key] = [f"{name}={value}" for name, value in sorted(variables.items())]
        return {key: lines for key, lines in summary.items() if lines}

    def _local_parts(self) -> dict[str, list[str]]:
        """Return the parts of the summary that watch local projects."""
        parts: dict[str, list[str]] = {LOCAL_PROJECTS: [], LOCAL_FILES: [], LOCAL_VERSIONS: []}
        for line in self.pip:
            if not isinstance(line.source, LocalSource):
                continue
            shown, path = line.source.path, line.source.under(self.root)
            if not self.own_package or line.name != self.own_package:
                parts[LOCAL_PROJECTS].append(f"{shown} {fingerprint(path)}")
                for name, digest in requirement_files(path).items():
                    parts[LOCAL_FILES].append(f"{shown}/{name} {digest}")
            if version := stated_version(path):
                parts[LOCAL_VERSIONS].append(f"{shown} {version}")
        return parts


def _pip_line(requirement: PipRequirement) -> str:
    hashes = "".join(f" --hash=sha256:{value}" for value in requirement.hashes)
    return ("-c " if requirement.is_constraint else "") + f"{requirement}{hashes}"


def _option_line(option: Setting) -> str:
    if isinstance(option, PackageIndex):
        return f"--{option.name} {option.package} {option.value}"
    return f"-r {option.value}" if option.name == MISSING_FILE else f"--{option.name} {option.value}".strip()


def request_for(manifest: Manifest, target: Target) -> Request:
    """Return what the manifest asks of a target: the common lines, the groups' and the target's own."""
    declared = manifest.targets.get(target.name)
    common, own = manifest.dependencies, declared.extra if declared else Dependencies()

    def selected(entries: Iterable[E]) -> tuple[E, ...]:
        return without_repeats(entry for entry in entries if entry.is_for(target))

    shared_conda, shared_pip, options = list(common.conda), list(common.pip), list(common.pip_options)
    solved_groups = manifest.solved_groups(target)
    for name in sorted(solved_groups):
        group = manifest.groups[name]
        shared_conda += [replace(spec, groups=frozenset({name})) for spec in group.conda]
        shared_pip += [replace(line, groups=frozenset({name})) for line in group.pip]
        options += group.pip_options

    # A target's own line replaces the shared ones for that package. A constraint only adds to them.
    own_conda = {spec.name for spec in selected(own.conda)}
    own_pip = {line.name for line in selected(own.pip) if line.name and not line.is_constraint}
    conda = [*(spec for spec in shared_conda if spec.name not in own_conda), *own.conda]
    pip = [*(line for line in shared_pip if line.name not in own_pip), *own.pip]
    options = list(selected([*options, *own.pip_options]))
    unisolated = {option.value for option in options if option.name == "no-build-isolation"}
    other_options = [option for option in options if option.name != "no-build-isolation"]
    literal, run_variables = _variables([common, own], target)
    secret = {name: value for name, value in literal.items() if is_secret(name, value)}
    overrules = manifest.overrules
    return Request(
        root=manifest.path.parent,
        target=target,
        channels=selected(manifest.channels),
        conda=tuple(sorted(selected(conda), key=str)),
        pip=tuple(sorted(selected(pip), key=lambda line: (str(line), line.is_constraint, line.hashes))),
        # Sorted by name alone, because the order of two indexes is their priority.
        pip_options=tuple(sorted(other_options, key=lambda option: option.name)),
        variables=literal | dict.fromkeys(secret, NOT_STORED),
        run_variables=run_variables,
        secret_variables={name: value for name, value in secret.items() if value != NOT_STORED},
        portable=manifest.portable,
        use_defaults=manifest.use_defaults,
        no_build_isolation=tuple(sorted({*manifest.no_build_isolation, *unisolated})),
        constraints=tuple(sorted(selected(overrules.constraints), key=str)),
        overrides=tuple(sorted(selected(overrules.overrides), key=str)),
        exclude=tuple(sorted(selected(overrules.exclude), key=lambda package: package.name)),
        exclude_newer=overrules.exclude_newer,
        cooldown=overrules.cooldown,
        cooldown_exempt=overrules.cooldown_exempt,
        pypi_names=overrules.pypi_names,
        from_pypi=overrules.from_pypi,
        prebuilt=overrules.prebuilt,
        groups=tuple(sorted(manifest.installed_groups(target))),
        solved_groups=solved_groups,
        own_package=manifest.own_package,
    )


def _variables(parts: list[Dependencies], target: Target) -> tuple[dict[str, str], dict[str, str]]:
    """Return the literal variables and the run-variables. The last setting of a name wins.

    A run-variable that is only a secret has nothing to fill in, so it counts as literal and is not stored.
    """
    literal: dict[str, str] = {}
    run: dict[str, str] = {}
    for part in parts:
        for variable in part.variables:
            if variable.is_for(target):
                literal[variable.name] = variable.value
                run.pop(variable.name, None)
        for variable in part.run_variables:
            if variable.is_for(target):
                literal.pop(variable.name, None)
                run.pop(variable.name, None)
                chosen = literal if is_secret_template(variable.name, variable.value) else run
                chosen[variable.name] = variable.value
    return literal, run


def without_repeats(entries: Iterable[E]) -> tuple[E, ...]:
    """Return each entry once, in all the groups that ask for it. One that is also outside any is in none."""
    merged: dict[E, E] = {}
    for entry in entries:
        first = merged.setdefault(entry, entry)
        if first.groups:
            merged[entry] = replace(first, groups=first.groups | entry.groups) if entry.groups else entry
    return tuple(merged.values())
