"""Read environment.yml into a Manifest."""

import os
import re
from dataclasses import replace
from pathlib import Path

from envkit import advice
from envkit.errors import InputError, did_you_mean
from envkit.manifest import overrules, variables
from envkit.manifest.conda_specs import parse_channel
from envkit.manifest.declared_targets import read_targets
from envkit.manifest.dependencies import read_dependencies
from envkit.manifest.document import Document, Node, Section, decode, listed_under, pairs_under, read_text
from envkit.manifest.markers import marker_warnings
from envkit.manifest.model import Dependencies, Manifest, Setting
from envkit.secrets import excerpt, has_token_in_path, hide_secrets, random_path_segments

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


def read_manifest(path: Path, content: bytes | None = None, saved: bytes | None = None) -> Manifest:
    """Read the manifest at `path`, or read `content` as if the file held it.

    If `content` is an edit of the bytes `saved`, origins give the line numbers that the user can still see.
    """
    text = read_text(path, path.name) if content is None else decode(content, path.name)
    root = Document(text, path.name, None if saved is None else decode(saved, path.name)).root
    folder = path.parent
    top = root.mapping("the manifest")
    _check_keys(root, top)
    settings = top["envkit"].mapping("envkit:", ENVKIT_KEYS) if "envkit" in top else {}
    platforms = top["platforms"].items("platforms") if "platforms" in top else []
    scripts = [folder / node.text("a script").strip() for node in listed_under(settings, "verify")]
    common = read_dependencies({key: top[key] for key in top if key in TOP_KEYS}, folder)
    groups = _groups(settings["groups"], folder) if "groups" in settings else {}
    imports = settings["imports"].mapping("imports:", ("also", "skip")) if "imports" in settings else {}
    unisolated = {node.package_name() for node in listed_under(settings, "no-build-isolation")}
    manifest = Manifest(
        path=path,
        name=top["name"].text("name") if "name" in top else "",
        channels=tuple(map(_channel, listed_under(top, "channels"))),
        dependencies=replace(common, run_variables=variables.read_run_variables(settings)),
        platforms=tuple(node.word("a platform") for node in platforms),
        targets=read_targets(settings, folder, groups),
        portable="portable" in settings and settings["portable"].flag("portable"),
        use_defaults="use-defaults" in settings and settings["use-defaults"].flag("use-defaults"),
        no_build_isolation=tuple(sorted(unisolated)),
        verify_scripts=tuple(Path(os.path.normpath(script)) for script in scripts),
        overrules=overrules.read_overrules(settings),
        groups=groups,
        tasks=_tasks(settings),
        imports_also=tuple(dict.fromkeys(map(_module_to_import, listed_under(imports, "also")))),
        imports_skip=tuple(dict.fromkeys(map(_name_to_skip, listed_under(imports, "skip")))),
    )
    warnings = [*_unknown_key_warnings(top), *variables.unexpanded_warnings(manifest)]
    warnings += marker_warnings(line for part in manifest.parts for line in part.pip)
    return replace(manifest, warnings=(*warnings, *_check_paths_of_urls(manifest)))


def _check_paths_of_urls(manifest: Manifest) -> list[str]:
    """Refuse a URL with a token in its path, which a lock would store. Return warnings of likely ones."""
    hint = "Put ${NAME} in its place, and set NAME where envkit runs."
    warnings = []
    for url in manifest.urls():
        shown = hide_secrets(url)
        if has_token_in_path(url):
            raise InputError(f"{manifest.path.name}: {shown} has a token in its path", hint=hint)
        if random_path_segments(url):
            warnings.append(
                f"{manifest.path.name}: locks store the path of {shown}, which may hold a key. {hint}"
            )
    return warnings


def _check_keys(root: Node, top: Section) -> None:
    """Refuse a manifest with no dependencies, or with a key at the top that must not be ignored."""
    for key, value in top.items():
        if key in _MISPLACED or (key not in TOP_KEYS and did_you_mean(key, ["envkit"])):
            hint = _MISPLACED.get(key, "Write `envkit:`.")
            raise value.error(f"'{key}:' does not belong at the top", hint=hint)
    if "dependencies" not in top:
        typo = next((key for key in top if did_you_mean(key, ["dependencies"])), None)
        hint = f"Rename '{typo}' to 'dependencies'." if typo else "Add one, or start from `envkit init`."
        raise root.error("there is no `dependencies:` list", hint=hint)


def _unknown_key_warnings(top: Section) -> list[str]:
    warnings = []
    for key, value in top.items():
        if key not in TOP_KEYS and not key.startswith("x-"):
            hint = "Put it under `envkit:`." if key in ENVKIT_KEYS else did_you_mean(key, TOP_KEYS)
            warnings.append(f"{value.origin}: ignoring the unknown key '{excerpt(key)}'. {hint}".strip())
    return warnings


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


def _tasks(settings: Section) -> dict[str, str]:
    tasks: dict[str, str] = {}
    for key, value in pairs_under(settings, "tasks"):
        name = key.text("a task's name")
        if not re.fullmatch(r"\w[\w.:-]*", name, re.ASCII):
            hint = "Use letters, digits, dots, colons and dashes."
            raise key.error(f"'{excerpt(name)}' cannot name a task", hint=hint)
        if name in tasks:
            raise key.error(f"'{name}' appears twice in tasks:", hint="Keep one of them.")
        tasks[name] = value.text(f"the task {name}").strip()
        if not tasks[name]:
            raise key.error(
                f"the task {name} has no command", hint=f"Write it as `{advice.setting('test', 'pytest')}`."
            )
    return tasks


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
