"""Find the torch and the device that an extension was built for, from its version or from extensions.yml."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.targets import facts

_MINORS_FORESEEN = 30


@dataclass(frozen=True)
class BuiltFor:
    """The torch and the CUDA that a build of an extension loads with."""

    torch: str = ""
    """A range; empty where metadata already says it."""
    cuda: str | None = None
    """The major version of CUDA that it needs, or "any"."""
    versions: str = ""
    """The extension's releases for which this holds."""
    imports_without_cuda: bool = False

    def suits_release(self, torch: str) -> bool:
        return SpecifierSet(self.torch).contains(Version(torch).base_version)

    def suits_device(self, variant: str) -> bool:
        if self.cuda is None or (self.imports_without_cuda and facts.accelerator_of(variant) != "cuda"):
            return True
        is_known = self.cuda != "any" and variant != "cuda"
        return facts.accelerator_of(variant) == "cuda" and (not is_known or variant[2:-1] == self.cuda)


@cache
def _extension_table() -> dict[str, Any]:
    """Return the content of extensions.yml."""
    table: dict[str, Any] = facts.load_data(Path(__file__).parents[1] / "data" / "extensions.yml")
    return table


def rows_of(name: str, platform: str) -> list[BuiltFor]:
    """Return the table's rows for an extension's wheels on PyPI, newest first."""
    entry = _extension_table().get(name, {})
    rows = entry.get("rows", [])
    if ahead := entry.get("torch_minor_ahead"):
        rows = [
            {"from": f"1.{minor}", "torch": f"==2.{minor + ahead}.*"} for minor in range(_MINORS_FORESEEN)
        ]
        rows.append({"from": f"1.{_MINORS_FORESEEN}"})  # nightlies, which are numbered by their date
    is_lenient = entry.get("imports_without_cuda", False)
    ends = [f",<{row['from']}" for row in rows[1:]]
    return [
        BuiltFor(row.get("torch", ""), row.get("cuda", {}).get(platform), f">={row['from']}{end}", is_lenient)
        for row, end in reversed(list(zip(rows, [*ends, ""], strict=False)))
    ]


def is_in_table(name: str, version: str) -> bool:
    """Return whether the table speaks for that release: by a row, or by having no rows for the extension."""
    rows = rows_of(name, platform="")
    release = Version(version).base_version
    return name in _extension_table() and (not rows or any(release in SpecifierSet(r.versions) for r in rows))


def built_for(name: str, version: str, platform: str) -> BuiltFor | None:
    """Return what a release was built for, if that is known.

    A local tag, as in 2.1.2+pt24cu118, 2.7.4+cu12torch2.6 or 2.8.3+cu.13.0.torch.2.13, outranks the table.
    """
    parsed = Version(version)
    row = next((r for r in rows_of(name, platform) if parsed.base_version in SpecifierSet(r.versions)), None)
    release = re.search(r"(?:pt|torch)\.?(\d)\.?(\d+)", parsed.local or "")
    if not (release or (row and parsed.local)):
        return row
    cuda = re.search(r"cu\.?(\d\d)", parsed.local or "")
    torch = row.torch if row else ""
    if release:
        torch = f"=={release[1]}.{release[2]}.*"
    return BuiltFor(torch, cuda[1] if cuda else None)
