"""Add the packages that another needs for its ordinary work, and that its metadata leaves out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.manifest import names
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision
from envkit.resolve.question import Cap
from envkit.resolve.rules.offers import is_free_of_cost, with_cap, with_warning
from envkit.resolve.rules.rivals import rival_sets
from envkit.targets.facts import load_data


@dataclass(frozen=True)
class Companion:
    """One entry of companions.yml, which describes the fields."""

    package: str
    versions: str
    needs: str
    range: str = ""
    beside: tuple[str, ...] = ()
    from_conda: bool = False
    in_conda_build: bool = False
    otherwise: str | None = None


def unstated_companions(answer: Answer) -> Iterator[Revision]:
    """Add each companion that is missing or out of range. Failing that, take a release without the need."""
    versions = answer.versions
    for entry in load_data(Path(__file__).parents[1] / "data" / "companions.yml"):
        companion = Companion(**entry)
        if not _is_wanting(companion, answer):
            continue
        label = f"{companion.package} {versions[companion.package]}"
        cap = Cap(
            companion.needs, companion.range, "companion", label, companion.from_conda, is_requirement=True
        )
        yield with_cap(answer, cap, partial(is_free_of_cost, answer))
        if companion.otherwise:
            partner = next(name for name in companion.beside if name in versions)
            earlier = Cap(
                companion.package, companion.otherwise, "later-ignore", f"{partner} {versions[partner]}"
            )
            yield with_cap(answer, earlier)
        yield with_warning(answer, note("companion-missing", cap, needed_by=label))


def _is_wanting(companion: Companion, answer: Answer) -> bool:
    """Return whether the answer has the need and does not meet it, and the manifest does not overrule it."""
    question, versions = answer.question, answer.versions
    version = versions.get(companion.package)
    if not version or Version(version).base_version not in SpecifierSet(companion.versions):
        return False
    if question.is_excluded(companion.needs) or question.is_overridden(companion.needs, companion.package):
        return False
    if companion.beside and versions.keys().isdisjoint(companion.beside):
        return False
    if companion.package in answer.of_conda and not companion.in_conda_build:
        return False
    if companion.from_conda:
        versions = {name: package.version for name, package in answer.conda_packages.items()}
    would_do = next((rivals for rivals in rival_sets() if companion.needs in rivals), [companion.needs])
    present = versions.keys() & would_do
    return all(names.rules_out(companion.range, versions[name]) for name in present)
