"""What a manifest asks of one target, in a form that order, repeats and spelling do not change."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from envkit.files import sha256_of
from envkit.manifest.model import LOCAL, CondaSpec, Dependencies, Entry, Manifest, PipRequirement, Setting
from envkit.manifest.pip_lines import MISSING_FILE
from envkit.secrets import strip_credentials
from envkit.targets.target import Target

E = TypeVar("E", bound=Entry)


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

    def urls(self) -> list[str]:
        """Every URL that the user wrote, with any credentials that it holds."""
        texts = [
            *(channel.name for channel in self.channels),
            *(spec.channel for spec in self.conda),
            *(requirement.url for requirement in self.pip),
            *(option.value for option in self.pip_options),
        ]
        return [text for text in texts if "://" in text or text.startswith("$")]

    def summary(self) -> dict[str, Any]:
        """Stored in the lock, and compared to tell whether it is stale. Empty parts are left out."""

        def pip_line(requirement: PipRequirement) -> str:
            hashes = "".join(f" --hash=sha256:{value}" for value in requirement.hashes)
            return ("-c " if requirement.is_constraint else "") + f"{requirement}{hashes}"

        folders = [r.url.removeprefix(LOCAL) for r in self.pip if r.url.startswith(LOCAL)]
        parts: dict[str, Any] = {
            "channels": [channel.name for channel in self.channels],
            "conda": [str(spec) for spec in self.conda],
            "pip": [pip_line(requirement) for requirement in self.pip],
            "pip options": [
                f"-r {option.value}"
                if option.name == MISSING_FILE
                else f"--{option.name} {option.value}".strip()
                for option in self.pip_options
            ],
            "variables": [f"{name}={value}" for name, value in sorted(self.variables.items())],
            "local projects": [f"{folder} {_fingerprint(self.root / folder)}" for folder in folders],
            "settings": [
                *["portable"] * self.portable,
                *["use-defaults"] * self.use_defaults,
                *(f"no-build-isolation {name}" for name in self.no_build_isolation),
            ],
        }
        return {key: [strip_credentials(line) for line in lines] for key, lines in parts.items() if lines}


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
    variables = [v for v in common.variables + extra.variables if target.platform in v.platforms]
    return Request(
        root=manifest.path.parent,
        target=target,
        channels=selected(manifest.channels),
        conda=tuple(sorted(selected(conda), key=str)),
        pip=tuple(sorted(selected(pip), key=lambda line: (str(line), line.is_constraint, line.hashes))),
        # Sorted by kind alone: the order of two indexes is their priority.
        pip_options=tuple(
            sorted((o for o in options if o.name != "no-build-isolation"), key=lambda o: o.name)
        ),
        variables={variable.name: variable.value for variable in variables},
        portable=manifest.portable,
        use_defaults=manifest.use_defaults,
        no_build_isolation=tuple(sorted({*manifest.no_build_isolation, *in_place})),
    )


def _fingerprint(path: Path) -> str:
    """Changes when a local project's requirements may have, and not with its code or its line endings."""
    import tomllib

    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        return sha256_of(path)[:12]
    names = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
    texts = {
        name: (path / name).read_text("utf-8-sig", "replace")
        for name in names
        if os.path.isfile(path / name)  # noqa: PTH113
    }
    stated: object = texts
    # The build says what is wrong with a file that cannot be read here.
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError):
        project = tomllib.loads(texts["pyproject.toml"])["project"]
        if not {"dependencies", "optional-dependencies"} & {*project.get("dynamic", [])}:
            keys = ("name", "dependencies", "optional-dependencies", "requires-python")
            stated = [project.get(key) for key in keys]
    return hashlib.sha256(json.dumps(stated, sort_keys=True, default=str).encode()).hexdigest()[:12]
