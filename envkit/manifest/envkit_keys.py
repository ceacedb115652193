"""Read envkit's own keys, which are the same under `envkit:` and in [tool.envkit]."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from envkit import advice
from envkit.manifest import overrules, variables
from envkit.manifest.conda_specs import parse_channel
from envkit.manifest.declared_targets import read_targets
from envkit.manifest.dependencies import read_dependencies
from envkit.manifest.document import Node, Section, listed_under, pairs_under
from envkit.manifest.model import FALLBACK_INDEX, PACKAGE_INDEX, Dependencies, Manifest, PackageIndex, Setting
from envkit.manifest.pip_lines import PipLines
from envkit.manifest.pyproject.listed import group_among
from envkit.manifest.source import LOCAL
from envkit.secrets import excerpt
from envkit.targets.target import built_in, canonical_name, unknown_target

ENVKIT_KEYS = (
    *("targets", "portable", "use-defaults", "no-build-isolation", "verify"),
    *("groups", "tasks", "imports", "run-variables", *overrules.KEYS),
    *("package-indexes", "fallback-indexes", "audit"),
)


def with_settings(base: Manifest, settings: Section) -> Manifest:
    """Return the manifest with envkit's keys added to what the rest of the file says."""
    folder = base.path.parent
    own_groups = _groups(settings["groups"], folder) if "groups" in settings else {}
    own_groups = {group_among(name, base.groups): lines for name, lines in own_groups.items()}
    groups = base.groups | {
        name: base.groups.get(name, Dependencies()) + lines for name, lines in own_groups.items()
    }
    targets = read_targets(settings, folder, groups)
    tasks, task_targets = _tasks(settings, targets)
    scripts = [folder / node.text("a script").strip() for node in listed_under(settings, "verify")]
    imports = settings["imports"].mapping("imports:", ("also", "skip")) if "imports" in settings else {}
    unisolated = {node.package_name() for node in listed_under(settings, "no-build-isolation")}
    more = Dependencies(
        pip_options=tuple(_indexes(settings, folder)), run_variables=variables.read_run_variables(settings)
    )
    return replace(
        base,
        dependencies=base.dependencies + more,
        targets=targets,
        portable="portable" in settings and settings["portable"].flag("portable"),
        use_defaults="use-defaults" in settings and settings["use-defaults"].flag("use-defaults"),
        no_build_isolation=tuple(sorted({*base.no_build_isolation, *unisolated})),
        verify_scripts=tuple(Path(os.path.normpath(script)) for script in scripts),
        overrules=overrules.read_overrules(settings, base.overrules),
        groups=groups,
        default_groups=(*base.default_groups, *(name for name in own_groups if name not in base.groups)),
        tasks=tasks,
        task_targets=task_targets,
        imports_also=tuple(dict.fromkeys(map(_module_to_import, listed_under(imports, "also")))),
        imports_skip=tuple(dict.fromkeys(map(_name_to_skip, listed_under(imports, "skip")))),
        audit_ignore=_accepted_findings(settings),
    )


def read_channels(section: Section) -> tuple[Setting, ...]:
    return tuple(map(_channel, listed_under(section, "channels")))


def _channel(node: Node) -> Setting:
    name = parse_channel(node.text("a channel"), node.origin)
    return Setting(name, origin=node.origin, scope=node.scope)


def _groups(node: Node, root: Path) -> dict[str, Dependencies]:
    groups = node.mapping("groups:")
    for name, entries in groups.items():
        if name == "main" or not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,39}", name):
            hint = "Use up to 40 letters, digits, dots and dashes. `main` stands for `dependencies:`."
            raise entries.error(f"'{excerpt(name)}' cannot name a group", hint=hint)
        entries.items(f"the group {name}")  # refuses anything but a list, in the group's name
    return {name: read_dependencies({"dependencies": entries}, root) for name, entries in groups.items()}


def _indexes(settings: Section, folder: Path) -> Iterator[Setting]:
    """Read the two kinds of index that pip has no option for."""

    def url_in(node: Node) -> str:
        url = PipLines(folder).index_location("index-url", node.text("an index"), node.origin)
        if url.startswith(LOCAL):
            raise node.error("this index is not a web address", hint="Start it with https://.")
        return url

    for key, node in pairs_under(settings, "package-indexes"):
        yield PackageIndex(
            PACKAGE_INDEX, url_in(node), key.package_name(), origin=key.origin, scope=key.scope
        )
    for node in listed_under(settings, "fallback-indexes"):
        yield Setting(FALLBACK_INDEX, url_in(node), origin=node.origin, scope=node.scope)


def _tasks(settings: Section, targets: Collection[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return each task's command, and the target of each that names one."""
    commands: dict[str, str] = {}
    own_targets = {}
    for key, value in pairs_under(settings, "tasks"):
        name = key.text("a task's name")
        if not re.fullmatch(r"\w[\w.:-]*", name, re.ASCII):
            hint = "Use letters, digits, dots, colons and dashes."
            raise key.error(f"'{excerpt(name)}' cannot name a task", hint=hint)
        if name in commands:
            raise key.error(f"'{name}' appears twice in tasks:", hint="Keep one of them.")
        task = value.mapping(f"the task {name}", ("run", "target")) if value.is_mapping else {"run": value}
        commands[name] = task["run"].text(f"the task {name}").strip() if "run" in task else ""
        if not commands[name]:
            hint = f"Write it as `{advice.setting('test', 'pytest')}`."
            raise key.error(f"the task {name} has no command", hint=hint)
        if node := task.get("target"):
            own_targets[name] = canonical_name(node.text("a target"))
            if own_targets[name] not in targets and not built_in(own_targets[name]):
                raise unknown_target(excerpt(own_targets[name]), targets, where=f"{node.origin}: ")
    return commands, own_targets


def _accepted_findings(settings: Section) -> dict[str, str]:
    """Read `audit: ignore:`, which gives the reason for each id."""
    audit = settings["audit"].mapping("audit:", ("ignore",)) if "audit" in settings else {}
    example = advice.setting("ignore", {"CVE-2025-32434": "we load only our own checkpoints"})
    if "ignore" in audit and not (audit["ignore"].is_mapping or audit["ignore"].is_empty):
        raise audit["ignore"].error("each ignored finding needs a reason", hint=f"Write it as `{example}`.")
    reasons = {}
    for key, value in pairs_under(audit, "ignore"):
        name = key.text("a finding's id").strip()
        if not re.fullmatch(r"[A-Za-z]+-[\w.:-]+", name):
            raise key.error(f"'{excerpt(name)}' is not a finding's id", hint=f"Write it as `{example}`.")
        reasons[name] = "" if value.is_empty else " ".join(value.text("a reason").split())
        if not reasons[name]:
            raise key.error(f"{name} is ignored without a reason", hint=f"Write it as `{example}`.")
    return reasons


def _module_to_import(node: Node) -> str:
    """Read an entry of `imports: also:`, which is module, module:name or module:name:keyword."""
    name = node.text("a module").strip()
    module, *within = name.split(":", 2)
    if not all(part.isidentifier() for part in (*module.split("."), *within)):
        hint = "Write it as after `import`, such as mylab.train, or mylab.train:main for a name in it."
        raise node.error(f"'{excerpt(name)}' is not a module's name", hint=hint)
    return name


def _name_to_skip(node: Node) -> str:
    name = node.text("a package").strip()
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise node.error(f"'{excerpt(name)}' names no package or module", hint="Write the name alone.")
    return name
