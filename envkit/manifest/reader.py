"""Read an environment.yml, a pyproject.toml or a script's header into a Manifest."""

from dataclasses import replace
from pathlib import Path

from envkit.errors import InputError, did_you_mean
from envkit.manifest import variables
from envkit.manifest.dependencies import TOML_LISTS, read_dependencies
from envkit.manifest.document import Document, Node, Section, decode, read_text
from envkit.manifest.envkit_keys import ENVKIT_KEYS, read_channels, with_settings
from envkit.manifest.markers import marker_warnings
from envkit.manifest.model import Dependencies, Manifest
from envkit.manifest.pyproject.project_file import ProjectFile, table_at
from envkit.manifest.pyproject.reader import read_project
from envkit.manifest.script_header import header_of
from envkit.manifest.toml_document import TomlDocument
from envkit.secrets import excerpt, has_token_in_path, hide_secrets, random_path_segments

TOP_KEYS = (
    *("name", "channels", "dependencies", "variables", "envkit"),
    *("platforms", "pip-repositories", "prefix", "category"),
)
TOML_KEYS = (*TOML_LISTS, "channels", "variables")
"""The keys of [tool.envkit] that environment.yml has at its top."""
# Ignoring these at the top would give an environment that silently lacks what was asked for.
_MISPLACED = {"pip": "Make it an entry of dependencies: `- pip:`.", "targets": "Put it under `envkit:`."}


def read_manifest(path: Path, content: bytes | None = None, saved: bytes | None = None) -> Manifest:
    """Read the manifest at `path`, or read `content` as if the file held it.

    If `content` is an edit of the bytes `saved`, origins give the line numbers that the user can still see.
    """
    if content is not None:
        text = decode(content, path.name)
    elif path.suffix == ".py":  # only its header need be plain text
        text = path.read_text("utf-8-sig", "replace")
    else:
        text = read_text(path, path.name)
    saved_text = None if saved is None else decode(saved, path.name)
    if path.suffix == ".toml":
        manifest = _from_toml(path, TomlDocument(text, path.name, saved_text).root, is_script=False)
    elif path.suffix in (".yml", ".yaml") or (header := header_of(text, path.name)) is None:
        manifest = _from_yaml(path, text, saved_text)
    else:
        manifest = _from_toml(path, TomlDocument(header, path.name).root, is_script=True)
    warnings = [*manifest.warnings, *variables.unexpanded_warnings(manifest)]
    warnings += marker_warnings(line for part in manifest.parts for line in part.pip)
    return replace(manifest, warnings=(*warnings, *_check_paths_of_urls(manifest)))


def _from_yaml(path: Path, text: str, saved: str | None) -> Manifest:
    if path.suffix == ".py":
        hint = 'Start it with:\n# /// script\n# dependencies = ["torch"]\n# ///'
        raise InputError(f"{path.name} has no header that lists its packages", hint=hint)
    root = Document(text, path.name, saved).root
    top = root.mapping("the manifest")
    _check_keys(root, top)
    settings = top["envkit"].mapping("envkit:", ENVKIT_KEYS) if "envkit" in top else {}
    platforms = top["platforms"].items("platforms") if "platforms" in top else []
    base = Manifest(
        path=path,
        name=top["name"].text("name") if "name" in top else "",
        channels=read_channels(top),
        dependencies=read_dependencies({key: top[key] for key in top if key in TOP_KEYS}, path.parent),
        platforms=tuple(node.word("a platform") for node in platforms),
        warnings=tuple(_unknown_key_warnings(top)),
    )
    return with_settings(base, settings)


def _from_toml(path: Path, root: Node, is_script: bool) -> Manifest:
    """Read the project's own tables, and add [tool.envkit] to them."""
    if is_script:
        root.mapping("the script's header", ("requires-python", "dependencies", "tool"))  # refuses a typo
    tools = table_at(root, "tool")
    for key, value in tools.items():
        if key != "envkit" and did_you_mean(key, ["envkit"]) and key.startswith("en"):
            raise value.error(f"unknown table [tool.{excerpt(key)}]", hint="Write [tool.envkit].")
    settings = (
        tools["envkit"].mapping("[tool.envkit]", (*TOML_KEYS, *ENVKIT_KEYS)) if "envkit" in tools else {}
    )
    own = read_dependencies({key: settings[key] for key in settings if key in TOML_KEYS}, path.parent)
    names_python = any(spec.name == "python" for spec in own.conda)
    base = read_project(path, ProjectFile(root, path.parent, is_script), with_pinned_python=not names_python)
    base = replace(base, channels=read_channels(settings), dependencies=base.dependencies + own)
    if not is_script and not own.pip and _leaves_out_requirements(base):
        warning = (
            f"{path.name} lists no dependencies, and requirements.txt is not read. "
            'To read it, set `pip = ["-r requirements.txt"]` under [tool.envkit]'
        )
        base = replace(base, warnings=(*base.warnings, warning))
    manifest = with_settings(base, settings)
    _refuse_members_by_name([own, *(declared.extra for declared in manifest.targets.values())], base)
    return manifest


def _refuse_members_by_name(parts: list[Dependencies], base: Manifest) -> None:
    """Refuse a member of the workspace in one of envkit's own lists, where it would come from an index."""
    for line in (line for part in parts for line in part.pip):
        if line.name in base.members and not line.url and not line.is_constraint:
            hint = "List it in a dependency group, and name that in the target's `groups`."
            raise InputError(f"{line.origin}: {line.name} is a member of the workspace", hint=hint)


def _leaves_out_requirements(manifest: Manifest) -> bool:
    """Return whether a pyproject.toml asks for nothing but its own package, beside a requirements.txt."""
    others = [
        line for line in manifest.dependencies.pip if line.name != manifest.own_package or not line.name
    ]
    return not others and manifest.path.with_name("requirements.txt").is_file()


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
