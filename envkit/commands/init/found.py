"""Collect what the files of uv, pixi, Poetry and setuptools say, for `envkit init --from`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from envkit.errors import InputError
from envkit.files import relative_path
from envkit.lock.imported import Versions
from envkit.manifest.cooldown import duration_in
from envkit.manifest.document import read_text
from envkit.manifest.model import EVERYWHERE, CondaSpec
from envkit.manifest.pip_lines import PipLines
from envkit.manifest.pyproject import listed
from envkit.manifest.source import LOCAL, LocalSource
from envkit.manifest.starter import Draft
from envkit.manifest.toml_document import load_toml
from envkit.origin import Origin

Table = dict[str, Any]
"""A TOML table."""
MAIN = ""
"""The name of the group that stands for `dependencies:` itself."""


@dataclass(frozen=True)
class ImportResult:
    """A draft manifest, with the targets, versions and notes that go with it."""

    draft: Draft
    notes: Sequence[str] = ()
    """What was left out or changed on the way."""
    targets: dict[str, Table] = field(default_factory=dict)
    """The targets that the source names, with their settings."""
    installed_groups: Sequence[str] | None = None
    """The groups that the targets install. None stands for all."""
    versions: Versions = field(default_factory=dict)
    versions_from: str = ""
    """The name of the lock or the environment that the versions came from."""


@dataclass
class Collected:
    """What has been read so far.

    `conda` and `pip` are keyed by a group and a selector, such as `linux` in `# [linux]`.
    """

    root: Path
    """The folder that will hold the manifest."""
    source: Path
    """The file that is being imported."""
    pythons: list[CondaSpec] = field(default_factory=list)
    """The ranges of Python that the project states."""
    conda: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    pip: dict[tuple[str, str], PipLines] = field(default_factory=dict)
    channels: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    settings: Table = field(default_factory=dict)
    """The keys to write under `envkit:`."""
    targets: dict[str, Table] = field(default_factory=dict)
    default_groups: list[str] = field(default_factory=list)
    """The groups that the other tool installs by default."""
    notes: list[str] = field(default_factory=list)

    def pip_lines(self, group: str = MAIN, selector: str = "") -> PipLines:
        """Return the collector of pip lines for a group and a selector."""
        return self.pip.setdefault((group_name(group), selector), PipLines(self.root))

    def add_pip(self, text: str, group: str = MAIN, selector: str = "") -> None:
        self.pip_lines(group, selector).add(text, Origin(self.source.name), EVERYWHERE)

    def add_project_itself(self) -> None:
        """Add the imported project itself, as an editable package."""
        self.add_pip(f"-e {self.source.parent.as_uri()}")

    def moved(self, url: str) -> str:
        """Return one of the imported file's sources with its path starting at the new manifest's folder."""
        if not url.startswith(LOCAL):
            return url
        return str(LocalSource(relative_path(self.source.parent / url.removeprefix(LOCAL), self.root)))

    def add_bounds(self, section: str, requirements: list[str]) -> None:
        """Add lines to `constraints` or `overrides`, skipping URLs and paths."""
        for text in requirements:
            if re.match(r"\w[^/@:]*$", text):
                self.settings.setdefault(section, []).append(text)
            else:
                self.skip(f"{text} among the {section}, which take only a name and a range")

    def set_exclude_newer(self, value: object) -> None:
        """Set `exclude-newer` to a duration, or to the day of a date or a timestamp. Skip any other value."""
        try:
            self.settings["exclude-newer"] = (
                duration_in(str(value)) or date.fromisoformat(str(value)[:10]).isoformat()
            )
        except ValueError:
            self.skip(f"exclude-newer = {value}, which is no date or duration")

    def skip(self, what: str) -> None:
        """Tell the user that something was not carried over."""
        self.notes.append(f"not carried over: {what}")

    def skip_unknown_keys(self, table: Table, known: Collection[str], where: str) -> None:
        """Tell the user that a table's keys were not carried over, apart from the known ones."""
        if others := [key for key in table if key not in known]:
            self.skip(f"{', '.join(others)} of {where}")


def group_name(name: str) -> str:
    """Return another tool's name for a group, an extra or a feature as a valid name of a group."""
    return MAIN if name.lower() in (MAIN, "main") else listed.group_name(name)


def as_list(value: Any) -> list[Any]:
    """Return a list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]


def read_toml(path: Path) -> Table:
    return load_toml(read_text(path, path.name), path.name)


@contextmanager
def reporting_malformed(path: Path) -> Iterator[None]:
    """Report a value of the wrong type in another tool's file as an error in that file."""
    try:
        yield
    except (AttributeError, TypeError, LookupError, ValueError) as error:
        why = f"An entry has a form that its tool does not allow ({error})."
        raise InputError(
            f"cannot read the dependencies of {path.name}", why, "Check its dependency tables."
        ) from None


def add_index(found: Collected, option: str, url: str) -> None:
    """Add the pip line `--<option> <url>`, unless the index is one of PyTorch's."""
    if "pytorch.org/" in url:
        found.skip(f"the index {url}, since envkit picks the PyTorch index for each target")
    else:
        found.add_pip(f"--{option} {url}")
