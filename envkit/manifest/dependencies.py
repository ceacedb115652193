"""Read dependencies and variables, at the top of the manifest or under a target."""

import re
import shlex
from pathlib import Path

from envkit.errors import did_you_mean
from envkit.manifest.conda_specs import parse_conda_spec
from envkit.manifest.document import Node
from envkit.manifest.model import EVERYWHERE, MAX_PACKAGES, CondaSpec, Dependencies, Scope
from envkit.manifest.pip_lines import PipLines
from envkit.manifest.selectors import scope_of
from envkit.manifest.variables import read_run_variables, read_variables


def read_dependencies(section: dict[str, Node], root: Path) -> Dependencies:
    conda: list[CondaSpec] = []
    pip = PipLines(root)

    def add(entry: Node, scope: Scope, for_pip: bool) -> None:
        scope = entry.scope(scope)
        if not entry.is_mapping:
            text = entry.text("a dependency")
            if for_pip:
                pip.add(text, entry.origin, scope)
            else:
                conda.append(parse_conda_spec(text, entry.origin, scope))
            if max(len(conda), len(pip.requirements)) > MAX_PACKAGES:
                why = f"The limit is {MAX_PACKAGES:,} for each of conda and pip."
                raise entry.error("too many packages", why, "Check that it is the right file.")
            return
        for key, value in entry.pairs("a dependency"):
            word = key.word("a key")
            if selector := re.fullmatch(r"sel\((.*)\)", word):
                for item in value.one_or_more(word):
                    add(item, scope & scope_of(selector[1], key.origin), for_pip)
            elif word == "pip" and not for_pip:
                for item in value.items("pip"):
                    add(item, scope, for_pip=True)
            else:
                raise key.error(
                    f"unknown section '{word}:' among the dependencies",
                    "Only `pip:` and `sel(...):` take a colon here.",
                    did_you_mean(word, ["pip"]) or f"For a version, write {word}==1.2.",
                )

    if "dependencies" in section:
        for entry in section["dependencies"].items("dependencies"):
            add(entry, EVERYWHERE, for_pip=False)
    if "pip-repositories" in section:
        for entry in section["pip-repositories"].items("pip-repositories"):
            pip.add(f"--extra-index-url {shlex.quote(entry.text('a URL'))}", entry.origin, EVERYWHERE)
    return Dependencies(
        conda=tuple(conda),
        pip=tuple(pip.requirements),
        pip_options=tuple(pip.options),
        variables=read_variables(section),
        run_variables=read_run_variables(section),
        included=tuple(pip.included),
    )
