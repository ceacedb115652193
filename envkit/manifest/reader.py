"""environment.yml to a Manifest."""

import os
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name

from envkit.errors import did_you_mean
from envkit.manifest.conda_specs import parse_channel
from envkit.manifest.declared_targets import read_targets
from envkit.manifest.dependencies import read_dependencies
from envkit.manifest.document import Node
from envkit.manifest.model import ALL_PLATFORMS, Manifest, Setting

TOP_KEYS = (
    *("name", "channels", "dependencies", "variables", "envkit"),
    *("platforms", "pip-repositories", "prefix", "category"),
)
ENVKIT_KEYS = ("targets", "portable", "use-defaults", "no-build-isolation", "verify")
# Ignoring these at the top would give an environment that silently lacks what was asked for.
_MISPLACED = {"pip": "Make it an entry of dependencies: `- pip:`.", "targets": "Put it under `envkit:`."}


def read_manifest(path: Path) -> Manifest:
    root = Node.load(path, path.name)
    top = root.mapping("the manifest")
    _check_keys(root, top)
    settings = top["envkit"].mapping("envkit:", ENVKIT_KEYS) if "envkit" in top else {}

    def listed(section: dict[str, Node], key: str) -> list[Node]:
        return section[key].one_or_more(key) if key in section else []

    platforms = top["platforms"].items("platforms") if "platforms" in top else []
    scripts = [path.parent / node.text("a script").strip() for node in listed(settings, "verify")]
    return Manifest(
        path=path,
        name=top["name"].text("name") if "name" in top else "",
        channels=tuple(map(_channel, listed(top, "channels"))),
        dependencies=read_dependencies(top, path.parent),
        platforms=tuple(node.word("a platform") for node in platforms),
        targets=read_targets(settings["targets"], path.parent) if "targets" in settings else {},
        portable="portable" in settings and settings["portable"].flag("portable"),
        use_defaults="use-defaults" in settings and settings["use-defaults"].flag("use-defaults"),
        no_build_isolation=tuple(sorted(set(map(_package_name, listed(settings, "no-build-isolation"))))),
        verify_scripts=tuple(Path(os.path.normpath(script)) for script in scripts),
        warnings=tuple(
            f"{value.origin}: ignoring the unknown key '{key}'. {did_you_mean(key, TOP_KEYS)}".strip()
            for key, value in top.items()
            if key not in TOP_KEYS and not key.startswith("x-")
        ),
    )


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
    return Setting(name, origin=node.origin, platforms=node.platforms(ALL_PLATFORMS))


def _package_name(node: Node) -> str:
    try:
        return canonicalize_name(node.word("a package"), validate=True)
    except InvalidName:
        hint = "Write the name alone."
        raise node.error(f"'{node.text('a package')}' is not a package's name", hint=hint) from None
