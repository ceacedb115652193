"""Look up the releases that are known to break other packages. The facts are in known.yml."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envkit.targets import facts


@dataclass(frozen=True)
class Breakage:
    """A release that broke what other packages relied on. known.yml describes the fields."""

    package: str
    bound: str
    errors: Sequence[str]
    source: str
    fixed_in_torch: Mapping[str, str] = field(default_factory=dict)

    @property
    def requirement(self) -> str:
        """The requirement that keeps the breaking release out, such as numpy<2."""
        return self.package + self.bound

    @property
    def pattern(self) -> str:
        """A regular expression that matches any of the errors."""
        return "|".join(self.errors)

    def first_fixed_torch(self, system: str) -> str:
        """Return the first torch that is not affected on linux, osx or win."""
        return self.fixed_in_torch.get(system, self.fixed_in_torch["any"])

    def affects_torch(self, version: str, system: str) -> bool:
        """Return whether that torch is affected. A nightly counts as the release that it leads to."""
        release = version.partition("+")[0].partition(".dev")[0]
        return facts.numbers(release) < facts.numbers(self.first_fixed_torch(system))


@dataclass(frozen=True)
class NeedsLaterTorch:
    """Releases that fail with some torches. known.yml describes the fields."""

    package: str
    bound: str
    torch: str
    source: str


def needing_a_later_torch() -> list[NeedsLaterTorch]:
    return [NeedsLaterTorch(**entry) for entry in _known()["need_a_later_torch"]]


def named(name: str) -> Breakage:
    """Return the breakage that known.yml lists under that name."""
    return Breakage(**_known()["releases"][name])


def causing(messages: str) -> Breakage | None:
    """Return the first breakage whose error appears in the messages."""
    for breakage in map(named, _known()["releases"]):
        if re.search(breakage.pattern, messages):
            return breakage
    return None


def was_in_standard_library(module: str) -> bool:
    """Return whether the module, or its top-level package, was once Python's own and has been removed."""
    return module.partition(".")[0] in _known()["removed_from_python"]


def was_in_numpy(attribute: str) -> bool:
    """Return whether `numpy.<attribute>` once existed and has been removed."""
    return attribute in _known()["removed_from_numpy"]


def _known() -> Any:
    return facts.load_data(Path(__file__).with_name("known.yml"))
