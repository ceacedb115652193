"""What to tell uv so that it gets past a source package that cannot be built on the locking machine."""

import re
from dataclasses import dataclass, field

from envkit.legacy import uv
from envkit.manifest import names
from envkit.manifest.model import LOCAL, PipRequirement
from envkit.resolve import locations, sdists, setup_files
from envkit.resolve.intent import Intent
from envkit.secrets import strip_credentials

_FAILED = re.compile(
    r"Failed to (?:download and )?build `(?:(?P<name>[\w.-]+)(?:==(?P<version>[^`]+)| @ ))?(?P<url>[^`]*)`"
)

_NEEDS_ITS_MACHINE = "CUDA_HOME|nvcc|Failed to resolve requirements from"


@dataclass
class Workarounds:
    metadata: dict[tuple[str, str], dict[str, object]] = field(default_factory=dict)
    """For uv's dependency-metadata, by name and version."""
    names: dict[str, str] = field(default_factory=dict)
    """For the URLs and paths that were given without one."""
    real_metadata: set[str] = field(default_factory=set)
    """Conda's packages whose requirements uv must read after all."""
    build_constraints: list[str] = field(default_factory=lambda: [uv.NO_TORCH])
    notes: list[str] = field(default_factory=list)

    def learn(self, failure: str, intent: Intent) -> bool:
        """Whether there is now something new to try."""
        failed = _FAILED.search(failure)
        if not failed or re.search(r"Git operation failed|error sending request|Hash mismatch", failure):
            return False
        real = re.search(r"Package metadata name `([\w.-]+)` does not match", failure)
        if real and (line := failed_line(failure, intent)) and self.names.get(line.url) != real[1]:
            # pip let #egg= be wrong for years, and files of that time rely on it.
            self.names[line.url] = real[1]
            self.notes.append(f"{line.name or line.url} is taken under its own name, {real[1]}")
            return True
        if "pkg_resources" in failure and uv.OLD_SETUPTOOLS not in self.build_constraints:
            self.build_constraints.append(uv.OLD_SETUPTOOLS)
            return True
        if (failed["name"], failed["version"]) in self.metadata:
            return False
        if failed["version"]:
            if stated := sdists.stated_requirements(failed["name"], failed["version"], intent):
                self.metadata[failed["name"], failed["version"]] = stated
                return True
        elif (
            (line := failed_line(failure, intent))
            and line.url not in self.names
            and self._read(line, intent, failure)
        ):
            return True
        if uv.NO_TORCH in self.build_constraints and uv.NO_TORCH in failure:
            self.build_constraints.remove(uv.NO_TORCH)
            return True
        return False

    def _read(self, line: PipRequirement, intent: Intent, failure: str) -> bool:
        # Any other failure is the project's own, and would only come again when it is installed.
        wants_environment = uv.wants_environment(failure) or re.search(_NEEDS_ITS_MACHINE, failure)
        stated = setup_files.stated_by(line, intent.request.root)
        if not stated or not (wants_environment or stated.name in intent.request.no_build_isolation):
            return False
        self.names[line.url] = stated.name
        entry = {"name": stated.name, "version": stated.version, "requires-dist": stated.requires or []}
        self.metadata[stated.name, stated.version] = dict(entry)
        if stated.requires is None:
            self.notes.append(f"{stated.name} cannot state its requirements until it is built: list them too")
        return True


def failed_line(failure: str, intent: Intent) -> PipRequirement | None:
    """The line with the URL or path that uv could not fetch or build."""
    quoted = {names.repository(url) for url in re.findall(r"`(?:[\w.-]+ @ )?(\S+://[^`]+)`", failure)}
    for line in (line for line in intent.pip if line.url):
        url = locations.located(line.url, intent.request.root)
        is_folder = line.url.startswith(LOCAL)
        if any(place == names.repository(strip_credentials(url)) for place in quoted) or (
            is_folder and f"{url}/`" in failure
        ):
            return line
    return None
