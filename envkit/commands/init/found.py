"""What another tool's files say, gathered on the way to a manifest."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from envkit.errors import InputError
from envkit.lock.imported import Versions
from envkit.manifest.document import read_text
from envkit.manifest.model import EVERYWHERE
from envkit.manifest.pip_lines import PipLines
from envkit.manifest.starter import Draft

Table = dict[str, Any]
MAIN = ""


@dataclass(frozen=True)
class Import:
    draft: Draft
    notes: Sequence[str] = ()
    """What was left out or changed on the way."""
    targets: dict[str, Table] = field(default_factory=dict)
    """Those that the source names, with their settings."""
    installed_groups: Sequence[str] | None = None
    """None stands for all."""
    versions: Versions = field(default_factory=dict)
    versions_from: str = ""


@dataclass
class Found:
    """Lines are kept by their group and their selector."""

    root: Path
    """The folder of the manifest to be."""
    source: Path
    python: str = ""
    """A range, in the standard's words."""
    conda: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    pip: dict[tuple[str, str], PipLines] = field(default_factory=dict)
    channels: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    settings: Table = field(default_factory=dict)
    """For `envkit:`."""
    targets: dict[str, Table] = field(default_factory=dict)
    default_groups: list[str] = field(default_factory=list)
    """Those that the other tool installs unasked."""
    notes: list[str] = field(default_factory=list)

    def pip_lines(self, group: str = MAIN, selector: str = "") -> PipLines:
        return self.pip.setdefault((group_name(group), selector), PipLines(self.root))

    def add_pip(self, text: str, group: str = MAIN, selector: str = "") -> None:
        self.pip_lines(group, selector).add(text, self.source.name, EVERYWHERE)

    def add_itself(self) -> None:
        self.add_pip(f"-e {self.source.parent.as_uri()}")

    def add_bounds(self, key: str, texts: list[str]) -> None:
        """To `constraints` or `overrides`, which take a name and a range."""
        for text in texts:
            if re.match(r"\w[^/@:]*$", text):
                self.settings.setdefault(key, []).append(text)
            else:
                self.leave(f"{text} among the {key}, which take only a name and a range")

    def set_exclude_newer(self, value: object) -> None:
        try:
            self.settings["exclude-newer"] = date.fromisoformat(str(value)[:10]).isoformat()
        except ValueError:
            self.leave(f"exclude-newer = {value}, which is no date")

    def leave(self, what: str) -> None:
        self.notes.append(f"not carried over: {what}")

    def leave_others(self, table: Table, known: Collection[str], where: str) -> None:
        if others := [key for key in table if key not in known]:
            self.leave(f"{', '.join(others)} of {where}")


def group_name(name: str) -> str:
    return MAIN if name == "main" else re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(read_text(path, path.name))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML", str(error), "Fix that line.") from None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (AttributeError, TypeError, LookupError, ValueError) as error:
        why = f"An entry has a form that its tool does not allow ({error})."
        raise InputError(f"cannot read the dependencies of {path.name}", why, "Fix it.") from None


def reference(name: str, source: Table, folder: Path) -> str | None:
    """uv, pixi and Poetry describe a repository, a URL or a path with the same keys."""
    subdirectory = f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
    if "git" in source:
        ref = "".join(f"@{source[key]}" for key in ("rev", "tag", "branch") if key in source)
        return f"{name} @ git+{source['git'].removeprefix('git+')}{ref}{subdirectory}"
    if "url" in source:
        return f"{name} @ {source['url']}{subdirectory}"
    if "path" in source:
        editable = "-e " if source.get("editable") or source.get("develop") else ""
        return f"{editable}{name} @ {(folder / source['path']).as_uri()}"
    return None


def add_index(found: Found, option: str, url: str) -> None:
    if "pytorch.org/" in url:
        found.leave(f"the index {url}, since the target chooses among PyTorch's")
    else:
        found.add_pip(f"--{option} {url}")
