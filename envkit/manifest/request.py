"""What a manifest asks of one target, in a form that order, repeats and spelling do not change."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from envkit.manifest.local_projects import fingerprint, requirement_files
from envkit.manifest.model import LOCAL, CondaSpec, Dependencies, Entry, Manifest, PipRequirement, Setting
from envkit.manifest.pip_lines import MISSING_FILE
from envkit.secrets import strip_credentials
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
    portable: bool
    use_defaults: bool
    no_build_isolation: tuple[str, ...]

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
            "variables": [f"{name}={value}" for name, value in sorted(self.variables.items())],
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
        }
        return {key: [strip_credentials(line) for line in lines] for key, lines in parts.items() if lines}


def _pip_line(requirement: PipRequirement) -> str:
    hashes = "".join(f" --hash=sha256:{value}" for value in requirement.hashes)
    return ("-c " if requirement.is_constraint else "") + f"{requirement}{hashes}"


def _option_line(option: Setting) -> str:
    return f"-r {option.value}" if option.name == MISSING_FILE else f"--{option.name} {option.value}".strip()


def request_for(manifest: Manifest, target: Target) -> Request:
    declared = manifest.targets.get(target.name)
    common, extra = manifest.dependencies, declared.extra if declared else Dependencies()

    def selected(entries: Iterable[E]) -> tuple[E, ...]:
        return tuple(dict.fromkeys(entry for entry in entries if target.platform in entry.platforms))

    # A target's own line replaces the common ones for that package; a constraint only adds to them.
    own_conda = {spec.name for spec in selected(extra.conda)}
    own_pip = {line.name for line in selected(extra.pip) if line.name and not line.is_constraint}
    conda = [*(spec for spec in common.conda if spec.name not in own_conda), *extra.conda]
    pip = [*(line for line in common.pip if line.name not in own_pip), *extra.pip]
    options = selected(common.pip_options + extra.pip_options)
    in_place = {option.value for option in options if option.name == "no-build-isolation"}
    others = [option for option in options if option.name != "no-build-isolation"]
    variables = [v for v in common.variables + extra.variables if target.platform in v.platforms]
    return Request(
        root=manifest.path.parent,
        target=target,
        channels=selected(manifest.channels),
        conda=tuple(sorted(selected(conda), key=str)),
        pip=tuple(sorted(selected(pip), key=lambda line: (str(line), line.is_constraint, line.hashes))),
        # Sorted by kind alone: the order of two indexes is their priority.
        pip_options=tuple(sorted(others, key=lambda option: option.name)),
        variables={variable.name: variable.value for variable in variables},
        portable=manifest.portable,
        use_defaults=manifest.use_defaults,
        no_build_isolation=tuple(sorted({*manifest.no_build_isolation, *in_place})),
    )
