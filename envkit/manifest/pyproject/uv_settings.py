"""Read the settings of [tool.uv] that change which packages are chosen or how they are built."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from envkit.manifest.cooldown import duration_in, is_no_wait
from envkit.manifest.document import Node, Section, listed_under, pairs_under
from envkit.manifest.model import Overrules, Setting
from envkit.manifest.overrules import read_constraint, read_override
from envkit.manifest.pyproject.listed import split_requirement
from envkit.manifest.pyproject.project_file import is_set

_NOT_APPLIED = (
    *("dependency-metadata", "build-constraint-dependencies", "no-sources"),
    *("config-settings", "config-settings-package", "extra-build-variables", "no-build-isolation"),
)
_PACKAGE_OPTIONS = {"no-binary": "no-binary", "no-build": "only-binary"}


class UvSettings:
    """Gives uv's settings in envkit's terms. `warnings` names each that has none, once it was asked for."""

    def __init__(self, table: Section) -> None:
        self._table = table
        self.warnings: list[str] = []
        for key in _NOT_APPLIED:
            if key in table and table[key].value != "false":
                self._not_applied(table[key], f"`{key}`")
        if "resolution" in table and table["resolution"].word("resolution") != "highest":
            self._not_applied(table["resolution"], "`resolution`")

    def overrules(self) -> Overrules:
        ranged = [node for node in self._plain("constraint-dependencies") if split_requirement(node.value)[2]]
        return Overrules(
            constraints=tuple(map(read_constraint, ranged)),
            overrides=tuple(map(read_override, self._plain("override-dependencies"))),
            exclude=tuple(
                Setting(node.package_name(), origin=node.origin)
                for node in self._plain("exclude-dependencies")
            ),
            exclude_newer=self._last_day(),
            cooldown=self._cooldown(),
            cooldown_exempt=tuple(self._exempt()),
        )

    def unisolated(self) -> set[str]:
        """Return the packages to build inside the environment. One whose build needs torch is among them."""
        names = {node.package_name() for node in listed_under(self._table, "no-build-isolation-package")}
        for key, needs in pairs_under(self._table, "extra-build-dependencies"):
            nodes = [node.child("requirement") or node for node in needs.items(key.value)]
            if any(split_requirement(node.text("a requirement"))[0].lower() == "torch" for node in nodes):
                names.add(key.package_name())
            else:
                self._not_applied(key, f"`extra-build-dependencies` of {key.package_name()}")
        return names

    def pip_options(self) -> Iterator[Setting]:
        """Yield the options, apart from indexes, that pip has too."""
        table = self._table
        if "prerelease" in table and table["prerelease"].word("prerelease") == "allow":
            yield Setting("pre", origin=table["prerelease"].origin)
        if is_set(table, "no-index"):
            yield Setting("no-index", origin=table["no-index"].origin)
        for node in listed_under(table, "allow-insecure-host"):
            yield Setting("trusted-host", node.word("a host"), origin=node.origin)
        for key, option in _PACKAGE_OPTIONS.items():
            if is_set(table, key):
                yield Setting(option, ":all:", origin=table[key].origin)
            for node in listed_under(table, f"{key}-package"):
                yield Setting(option, node.package_name(), origin=node.origin)

    def _plain(self, key: str) -> Iterator[Node]:
        """Yield the entries of a list that are a name and perhaps a range."""
        for node in listed_under(self._table, key):
            if node.is_mapping:
                self._not_applied(node, f"an entry of `{key}` that holds for one package alone")
            elif re.search(r"[/@]", node.text(key).partition(";")[0]):
                self._not_applied(node, f"a URL in `{key}`")
            else:
                yield node

    def _cooldown(self) -> str | None:
        node = self._table.get("exclude-newer")
        return duration_in(node.text("exclude-newer")) if node else None

    def _exempt(self) -> Iterator[str]:
        """Yield the packages that `exclude-newer-package` frees of the cooldown."""
        for key, node in pairs_under(self._table, "exclude-newer-package"):
            if self._cooldown() and is_no_wait(node.text("exclude-newer-package")):
                yield key.package_name()
            else:
                self._not_applied(key, f"`exclude-newer-package` of {key.package_name()}")

    def _last_day(self) -> str | None:
        """Return the last day whose releases `exclude-newer` lets in."""
        node = self._table.get("exclude-newer")
        if not node or node.value == "false" or self._cooldown():
            return None
        text = node.text("exclude-newer")
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            self._not_applied(node, "an `exclude-newer` that is not a date or a duration")
            return None
        if moment.tzinfo:  # midnight lets in nothing of its own day
            moment = moment.astimezone(UTC) - timedelta(seconds=1)
        return moment.date().isoformat()

    def _not_applied(self, node: Node, what: str) -> None:
        self.warnings.append(f"{node.origin}: envkit does not apply {what}, so uv's result may differ")
