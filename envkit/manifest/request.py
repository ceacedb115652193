"""What a manifest asks of one target, in a form that order, repeats and spelling do not change."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from envkit.manifest.local_projects import fingerprint, requirement_files
from envkit.manifest.model import LOCAL, CondaSpec, Dependencies, Entry, Manifest, PipRequirement, Setting
from envkit.manifest.pip_lines import MISSING_FILE
from envkit.secrets import NOT_STORED, is_secret, strip_credentials
from envkit.targets.target import Target

E = TypeVar("E", bound=Entry)
LOCAL_FILES = "local files"
"""A part of the summary that locks of format 1 do not have."""


@dataclass(frozen=True)
class Request:
    root: Path
    target: Target
    channels: tuple[Setting, ...]
    conda: tuple[CondaSpec, ...]
    pip: tuple[PipRequirement, ...]
    pip_options: tuple[Setting, ...]
    variables: dict[str, str]
    """As they may be stored: a secret's value is NOT_STORED."""
    portable: bool
    use_defaults: bool
    no_build_isolation: tuple[str, ...]
    constraints: tuple[PipRequirement, ...] = ()
    overrides: tuple[PipRequirement, ...] = ()
    exclude: tuple[Setting, ...] = ()
    exclude_newer: str | None = None
    pypi_names: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By conda's name in canonical form. They come before the bundled ones."""
    groups: tuple[str, ...] = ()
    """The groups that this target installs. `conda` and `pip` hold the lines of every group."""
    run_variables: dict[str, str] = field(default_factory=dict)
    secret_variables: dict[str, str] = field(default_factory=dict, repr=False)
    """The values that `variables` lacks. Only a command that runs may be given them."""

    def option(self, name: str) -> list[Setting]:
        return [option for option in self.pip_options if option.name == name]

    def summary(self) -> dict[str, Any]:
        """Stored in the lock, and compared to tell whether it is stale. Empty parts are left out."""

        folders = [r.url.removeprefix(LOCAL) for r in self.pip if r.url.startswith(LOCAL)]
        switches = {"portable": self.portable, "use-defaults": self.use_defaults}
        parts: dict[str, Any] = {
            "channels": [channel.name for channel in self.channels],
            "conda": [str(spec) for spec in self.conda],
            "pip": [_pip_line(requirement) for requirement in self.pip],
            "pip options": [_option_line(option) for option in self.pip_options],
            "local projects": [f"{folder} {fingerprint(self.root / folder)}" for folder in folders],
            LOCAL_FILES: [
                f"{folder}/{name} {digest}"
                for folder in folders
                for name, digest in requirement_files(self.root / folder).items()
            ],
            "settings": [
                *(name for name, is_set in switches.items() if is_set),
                *(f"no-build-isolation {name}" for name in self.no_build_isolation),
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
        parts = {key: [strip_credentials(line) for line in lines] for key, lines in parts.items()}
        for key, variables in (("variables", self.variables), ("run-variables", self.run_variables)):
            parts[key] = [f"{name}={value}" for name, value in sorted(variables.items())]
        return {key: lines for key, lines in parts.items() if lines}


def _pip_line(requirement: PipRequirement) -> str:
    hashes = "".join(f" --hash=sha256:{value}" for value in requirement.hashes)
    return ("-c " if requirement.is_constraint else "") + f"{requirement}{hashes}"


def _option_line(option: Setting) -> str:
    return f"-r {option.value}" if option.name == MISSING_FILE else f"--{option.name} {option.value}".strip()


def request_for(manifest: Manifest, target: Target) -> Request:
    declared = manifest.targets.get(target.name)
    common, extra = manifest.dependencies, declared.extra if declared else Dependencies()

    def selected(entries: Iterable[E]) -> tuple[E, ...]:
        return _merged(entry for entry in entries if entry.is_for(target))

    shared_conda, shared_pip, options = list(common.conda), list(common.pip), list(common.pip_options)
    for name, group in sorted(manifest.groups.items()):
        shared_conda += [replace(spec, groups=frozenset({name})) for spec in group.conda]
        shared_pip += [replace(line, groups=frozenset({name})) for line in group.pip]
        options += group.pip_options

    # A target's own line replaces the common ones for that package; a constraint only adds to them.
    own_conda = {spec.name for spec in selected(extra.conda)}
    own_pip = {line.name for line in selected(extra.pip) if line.name and not line.is_constraint}
    conda = [*(spec for spec in shared_conda if spec.name not in own_conda), *extra.conda]
    pip = [*(line for line in shared_pip if line.name not in own_pip), *extra.pip]
    options = list(selected([*options, *extra.pip_options]))
    in_place = {option.value for option in options if option.name == "no-build-isolation"}
    others = [option for option in options if option.name != "no-build-isolation"]
    literal, run_variables = _variables([common, extra], target)
    secret = {name: value for name, value in literal.items() if is_secret(name, value)}
    overrules = manifest.overrules
    groups = manifest.groups if not declared or declared.groups is None else declared.groups
    return Request(
        root=manifest.path.parent,
        target=target,
        channels=selected(manifest.channels),
        conda=tuple(sorted(selected(conda), key=str)),
        pip=tuple(sorted(selected(pip), key=lambda line: (str(line), line.is_constraint, line.hashes))),
        # Sorted by kind alone: the order of two indexes is their priority.
        pip_options=tuple(sorted(others, key=lambda option: option.name)),
        variables=literal | dict.fromkeys(secret, NOT_STORED),
        run_variables=run_variables,
        secret_variables={name: value for name, value in secret.items() if value != NOT_STORED},
        portable=manifest.portable,
        use_defaults=manifest.use_defaults,
        no_build_isolation=tuple(sorted({*manifest.no_build_isolation, *in_place})),
        constraints=tuple(sorted(selected(overrules.constraints), key=str)),
        overrides=tuple(sorted(selected(overrules.overrides), key=str)),
        exclude=tuple(sorted(selected(overrules.exclude), key=lambda package: package.name)),
        exclude_newer=overrules.exclude_newer,
        pypi_names=overrules.pypi_names,
        groups=tuple(sorted(groups)),
    )


def _variables(parts: list[Dependencies], target: Target) -> tuple[dict[str, str], dict[str, str]]:
    """The literal ones and the run-variables. Each name is in one of them: the last to set it."""
    literal: dict[str, str] = {}
    run: dict[str, str] = {}
    for part in parts:
        for variables, chosen, other in ((part.variables, literal, run), (part.run_variables, run, literal)):
            for variable in (variable for variable in variables if variable.is_for(target)):
                chosen[variable.name] = variable.value
                other.pop(variable.name, None)
    return literal, run


def _merged(entries: Iterable[E]) -> tuple[E, ...]:
    """Each entry once, in all of its groups. One that also stands outside any group is in none."""
    merged: dict[E, E] = {}
    for entry in entries:
        first = merged.setdefault(entry, entry)
        if first.groups:
            merged[entry] = replace(first, groups=first.groups | entry.groups) if entry.groups else entry
    return tuple(merged.values())
