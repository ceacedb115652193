"""Read the dependencies and variables at the top of the manifest, in a group or under a target."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from envkit.errors import did_you_mean
from envkit.manifest.conda_specs import parse_conda_spec
from envkit.manifest.document import Node, Section
from envkit.manifest.model import EVERYWHERE, MAX_PACKAGES, CondaSpec, Dependencies, Scope
from envkit.manifest.pip_lines import PipLines
from envkit.manifest.selectors import scope_of
from envkit.manifest.variables import read_run_variables, read_variables
from envkit.secrets import excerpt

TOML_LISTS = ("conda", "pip")
"""TOML has a list for each manager, where YAML has `dependencies:` with its `pip:` block."""


@dataclass(frozen=True)
class ListItem:
    """An item of a list of dependencies, with what the blocks around it say about it."""

    node: Node
    manager: str = "conda"
    scope: Scope = EVERYWHERE
    selectors: tuple[str, ...] = ()
    """The selectors that give it that scope: those of the blocks around it, then its own."""

    def limited(self, selector: str | None, where: Node) -> "ListItem":
        """Return the item with one more selector, which is written at `where`."""
        if selector is None or selector in self.selectors:
            return self
        scope = self.scope & scope_of(selector, where.origin)
        return ListItem(self.node, self.manager, scope, (*self.selectors, selector))


def list_items(dependencies: Node, manager: str = "conda") -> Iterator[ListItem]:
    """Yield each line of a list of dependencies, going into its `pip:` and `sel(...):` blocks."""
    for node in dependencies.items(dependencies.name or "dependencies"):
        yield from _lines_in(ListItem(node, manager))


def items_in(section: Section) -> Iterator[ListItem]:
    """Yield the lines of all of a section's lists."""
    for key, manager in (("dependencies", "conda"), ("conda", "conda"), ("pip", "pip")):
        if key in section:
            yield from list_items(section[key], manager)


def _lines_in(item: ListItem) -> Iterator[ListItem]:
    item = item.limited(item.node.selector, item.node)
    if not item.node.is_mapping:
        yield item
        return
    for key, value in item.node.pairs("a dependency"):
        word = key.word("a key")
        if selector := re.fullmatch(r"sel\((.*)\)", word):
            block, nodes = item.limited(selector[1], key), value.one_or_more(word)
        elif word == "pip" and item.manager == "conda":
            block, nodes = replace(item, manager="pip"), value.items("pip")
        else:
            name = excerpt(key.value)
            raise key.error(
                f"unknown section '{name}:' among the dependencies",
                "Only `pip:` and `sel(...):` take a colon here.",
                did_you_mean(word, ["pip"]) or f"For a version, write {name}==1.2.",
            )
        for node in nodes:
            yield from _lines_in(replace(block, node=node))


def read_dependencies(section: Section, root: Path) -> Dependencies:
    """Read the keys of a section that ask for packages and set variables. Paths start at `root`."""
    conda: list[CondaSpec] = []
    pip = PipLines(root)
    for item in items_in(section):
        text = item.node.text("a dependency")
        if item.manager == "pip":
            pip.add(text, item.node.origin, item.scope)
        else:
            conda.append(parse_conda_spec(text, item.node.origin, item.scope))
        if max(len(conda), len(pip.requirements)) > MAX_PACKAGES:
            why = f"The limit is {MAX_PACKAGES:,} for each of conda and pip."
            raise item.node.error("too many packages", why, "Check that it is the right file.")
    if "pip-repositories" in section:
        for node in section["pip-repositories"].items("pip-repositories"):
            pip.add(f"--extra-index-url {shlex.quote(node.text('a URL'))}", node.origin, EVERYWHERE)
    return pip.dependencies() + Dependencies(
        conda=tuple(conda), variables=read_variables(section), run_variables=read_run_variables(section)
    )
