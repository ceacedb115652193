"""Read prebuilt.yml, which says where each compiled extension is built and for which machines."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from envkit.manifest.selectors import scope_of
from envkit.origin import NOWHERE
from envkit.targets import facts
from envkit.targets.target import Target

TORCHS_INDEX = "pytorch"


@dataclass(frozen=True)
class Extension:
    """One package of the table. prebuilt.yml describes the fields."""

    sources: tuple[str, ...]
    conda: str | None = None
    on_pypi: str | None = None
    only_for: str | None = None
    excepted: str | None = None

    @property
    def has_wheels_on_pypi(self) -> bool:
        return self.on_pypi == "wheels"

    @property
    def has_placeholder(self) -> bool:
        return self.on_pypi == "placeholder"

    def can_be_on(self, target: Target) -> bool:
        """Return whether the target is one of the machines that the extension is made for."""
        return not self.only_for or (target.platform, target.accelerator) in scope_of(self.only_for, NOWHERE)


@cache
def prebuilt_table() -> dict[str, Extension]:
    """Return each extension by its name on PyPI."""
    return {
        name: Extension(
            tuple(row["from"]), row.get("conda"), row.get("on_pypi"), row.get("only_for"), row.get("except")
        )
        for name, row in _data()["packages"].items()
    }


def source_named(source: str) -> dict[str, str]:
    """Return the `page` and the `variants` of a source other than the PyTorch index."""
    return dict(_data()["sources"][source])


def _data() -> Any:
    return facts.load_data(Path(__file__).parents[1] / "data" / "prebuilt.yml")
