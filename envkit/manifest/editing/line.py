"""Define a line of a manifest and its place, which the editors of both syntaxes share."""

from dataclasses import dataclass, field

from envkit import advice
from envkit.errors import InputError
from envkit.manifest.declared_targets import target_entries
from envkit.manifest.dependencies import ListItem
from envkit.manifest.document import Node, Section
from envkit.manifest.editing.meaning import Keys, Statement
from envkit.manifest.model import Scope
from envkit.targets.target import canonical_name


@dataclass(frozen=True)
class Place:
    """Names a list of dependencies: a group's, a target's, or with neither the one at the top."""

    group: str = ""
    target: str = ""

    @property
    def keys(self) -> Keys:
        """The keys that lead to the list."""
        if self.target:
            return ("envkit", "targets", self.target, "dependencies")
        return ("envkit", "groups", self.group) if self.group else ("dependencies",)


TOP = Place()


@dataclass(frozen=True)
class Line:
    """A conda or pip line of the manifest. It is valid only for the bytes that it was read from."""

    manager: str
    text: str
    place: Place
    item: ListItem = field(repr=False)

    @property
    def scope(self) -> Scope:
        return self.item.scope

    @property
    def selector_comment(self) -> str:
        """The comment, such as `[linux]`, that limits a line anywhere else to the same machines."""
        selectors = self.item.selectors
        if len(selectors) > 1:
            return "[" + " and ".join(f"({selector})" for selector in selectors) + "]"
        return f"[{selectors[0]}]" if selectors else ""

    @property
    def whole_comment(self) -> str:
        """`selector_comment`, followed by the rest of the user's comment if the line has one to itself."""
        node = self.item.node
        if node.in_flow:
            return self.selector_comment
        rest_of_line = node.document.text[node.end :].partition("\n")[0].partition("\r")[0]
        remark = rest_of_line.replace(f"[{node.selector}]", "").strip("# \t")
        return " # ".join(filter(None, [self.selector_comment, remark]))

    @property
    def is_for_envkit_alone(self) -> bool:
        """Whether it stands in [tool.envkit], which the project's other tools do not read."""
        return [each.name for each in self.item.node.lineage()[1:3]] == ["tool", "envkit"]

    @property
    def statement(self) -> Statement:
        return Statement((*self.place.keys, self.manager), self.text, self.scope)


def declared_target(settings: Section, name: str) -> tuple[Node, Node | None]:
    """Return a target's name and its settings, and refuse unless it is declared exactly once."""
    found = [entry for entry in target_entries(settings) if canonical_name(entry[0].value) == name]
    if len(found) != 1:
        problem = f"declares {name} more than once" if found else f"does not declare {name}"
        raise InputError(
            f"the manifest {problem}",
            "A target's own lines go under its name.",
            f"List it once under {advice.key('targets')}.",
        )
    return found[0]
