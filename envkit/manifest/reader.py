"""environment.yml to a Manifest."""

import os
import re
from dataclasses import replace
from pathlib import Path

from envkit.errors import did_you_mean
from envkit.manifest import overrules, variables
from envkit.manifest.conda_specs import parse_channel
from envkit.manifest.declared_targets import read_targets
from envkit.manifest.dependencies import read_dependencies
from envkit.manifest.document import Node
from envkit.manifest.model import EVERYWHERE, Dependencies, Manifest, Setting

TOP_KEYS = (
    *("name", "channels", "dependencies", "variables", "envkit"),
    *("platforms", "pip-repositories", "prefix", "category"),
)
ENVKIT_KEYS = (
    *("targets", "portable", "use-defaults", "no-build-isolation", "verify"),
    *("groups", "tasks", "imports", "run-variables", *overrules.KEYS),
)
# Ignoring these at the top would give an environment that silently lacks what was asked for.
_MISPLACED = {"pip": "Make it an entry of dependencies: `- pip:`.", "targets": "Put it under `envkit:`."}


def read_manifest(path: Path, content: bytes | None = None) -> Manifest:
    """`content` stands in for what the file holds."""
    root = Node.load(path, path.name, content)
    top = root.mapping("the manifest")
    _check_keys(root, top)
    settings = top["envkit"].mapping("envkit:", ENVKIT_KEYS) if "envkit" in top else {}

    def listed(section: dict[str, Node], key: str) -> list[Node]:
        return section[key].one_or_more(key) if key in section else []

    platforms = top["platforms"].items("platforms") if "platforms" in top else []
    scripts = [path.parent / node.text("a script").strip() for node in listed(settings, "verify")]
    common = read_dependencies({key: top[key] for key in top if key in TOP_KEYS}, path.parent)
    groups = _groups(settings["groups"], path.parent) if "groups" in settings else {}
    imports = settings["imports"].mapping("imports:", ("also", "skip")) if "imports" in settings else {}
    manifest = Manifest(
        path=path,
        name=top["name"].text("name") if "name" in top else "",
        channels=tuple(map(_channel, listed(top, "channels"))),
        dependencies=replace(common, run_variables=variables.read_run_variables(settings)),
        platforms=tuple(node.word("a platform") for node in platforms),
        targets=read_targets(settings["targets"], path.parent, groups) if "targets" in settings else {},
        portable="portable" in settings and settings["portable"].flag("portable"),
        use_defaults="use-defaults" in settings and settings["use-defaults"].flag("use-defaults"),
        no_build_isolation=tuple(sorted(set(map(Node.package_name, listed(settings, "no-build-isolation"))))),
        verify_scripts=tuple(Path(os.path.normpath(script)) for script in scripts),
        overrules=overrules.read_overrules(settings),
        groups=groups,
        tasks=_tasks(settings["tasks"]) if "tasks" in settings else {},
        imports_also=tuple(dict.fromkeys(map(_module, listed(imports, "also")))),
        imports_skip=tuple(dict.fromkeys(map(_skipped, listed(imports, "skip")))),
        warnings=tuple(
            f"{value.origin}: ignoring the unknown key '{key}'. {_top_key_hint(key)}".strip()
            for key, value in top.items()
            if key not in TOP_KEYS and not key.startswith("x-")
        ),
    )
    return replace(manifest, warnings=(*manifest.warnings, *variables.hints(manifest)))


def _check_keys(root: Node, top: dict[str, Node]) -> None:
    for key, value in top.items():
        if key in _MISPLACED or (key not in TOP_KEYS and did_you_mean(key, ["envkit"])):
            hint = _MISPLACED.get(key, "Write `envkit:`.")
            raise value.error(f"'{key}:' does not belong at the top", hint=hint)
    if "dependencies" not in top:
        typo = next((key for key in top if did_you_mean(key, ["dependencies"])), None)
        hint = f"Rename '{typo}' to 'dependencies'." if typo else "Add one, or start from `envkit init`."
        raise root.error("there is no `dependencies:` list", hint=hint)


def _channel(node: Node) -> Setting:
    name = parse_channel(node.text("a channel"), node.origin)
    return Setting(name, origin=node.origin, scope=node.scope(EVERYWHERE))


def _top_key_hint(key: str) -> str:
    return "Put it under `envkit:`." if key in ENVKIT_KEYS else did_you_mean(key, TOP_KEYS)


def _groups(node: Node, root: Path) -> dict[str, Dependencies]:
    groups = node.mapping("groups:")
    for name, entries in groups.items():
        if name == "main" or not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,39}", name):
            hint = "Use up to 40 letters, digits, dots and dashes. `main` stands for `dependencies:`."
            raise entries.error(f"'{name[:200]}' cannot name a group", hint=hint)
        entries.items(f"the group {name}")
    return {name: read_dependencies({"dependencies": entries}, root) for name, entries in groups.items()}


def _tasks(node: Node) -> dict[str, str]:
    tasks: dict[str, str] = {}
    for key, value in node.pairs("tasks:"):
        name = key.text("a task's name")
        if not re.fullmatch(r"\w[\w.:-]*", name, re.ASCII):
            hint = "Use letters, digits, dots, colons and dashes."
            raise key.error(f"'{name[:200]}' cannot name a task", hint=hint)
        if name in tasks:
            raise key.error(f"'{name}' appears twice in tasks:", hint="Keep one of them.")
        tasks[name] = value.text(f"the task {name}").strip()
        if not tasks[name]:
            raise key.error(f"the task {name} has no command", hint="Write it as `test: pytest -q`.")
    return tasks


def _module(node: Node) -> str:
    name = node.text("a module").strip()
    module, *within = name.split(":", 2)
    if not all(part.isidentifier() for part in (*module.split("."), *within)):
        hint = "Write it as after `import`, such as mylab.train, or mylab.train:main for a name in it."
        raise node.error(f"'{name[:200]}' is not a module's name", hint=hint)
    return name


def _skipped(node: Node) -> str:
    name = node.text("a package").strip()
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise node.error(f"'{name[:200]}' names no package or module", hint="Write the name alone.")
    return name
