"""Copy into a draft what a pyproject.toml says when it is read as a manifest."""

from dataclasses import replace

from envkit.commands.init.found import MAIN, Collected, add_index
from envkit.commands.init.setuptools import read_setup_files
from envkit.manifest.cooldown import EXEMPT_KEY
from envkit.manifest.document import read_text
from envkit.manifest.model import (
    EVERYWHERE,
    FALLBACK_INDEX,
    Dependencies,
    Manifest,
    PackageIndex,
    PipRequirement,
    Setting,
)
from envkit.manifest.pyproject.project_file import ProjectFile, table_at
from envkit.manifest.pyproject.reader import read_project
from envkit.manifest.selectors import selector_for
from envkit.manifest.source import LocalSource, parse_source
from envkit.manifest.toml_document import TomlDocument
from envkit.targets.target import TORCH_URL


def read_pyproject(found: Collected) -> None:
    """Collect a project's dependencies, extras and groups, with what uv and Poetry add to them."""
    path = found.source
    root = TomlDocument(read_text(path, path.name), path.name).root
    own, tools = ProjectFile(root, path.parent), table_at(root, "tool")
    manifest = read_project(path, own, with_pinned_python=False)
    found.pythons += manifest.dependencies.conda
    if not own.states_requirements:
        read_setup_files(found)
    main = manifest.dependencies
    if "pixi" in tools:  # pixi lists the project itself
        main = replace(main, pip=tuple(line for line in main.pip if line.source != LocalSource(".")))
    _copy(main, MAIN, found)
    _copy_groups(manifest, found)
    found.default_groups += manifest.default_groups
    overrules = manifest.overrules
    settings = {
        "constraints": list(map(str, overrules.constraints)),
        "overrides": list(map(str, overrules.overrides)),
        "exclude": [package.name for package in overrules.exclude],
        "exclude-newer": overrules.exclude_newer or overrules.cooldown,
        EXEMPT_KEY: overrules.cooldown_exempt,
        "from-pypi": overrules.from_pypi,
        "no-build-isolation": manifest.no_build_isolation,
    }
    found.settings |= {key: value for key, value in settings.items() if value}
    found.notes += manifest.warnings
    if "envkit" in tools:
        found.skip("[tool.envkit]")


def _copy_groups(manifest: Manifest, found: Collected) -> None:
    """Copy the groups. Those that choose torch's build become lines for the machines that would get them."""
    machines: dict[PipRequirement, frozenset[tuple[str, str]]] = {}
    rivals = {group.name: group.scope for group in manifest.torch_groups}
    for name, group in manifest.groups.items():
        if name not in rivals:
            _copy(group, name, found)
        elif rivals[name]:
            for line in group.pip:
                machines[line] = machines.get(line, frozenset()) | (rivals[name] & line.scope)
    _copy(
        Dependencies(pip=tuple(replace(line, scope=scope) for line, scope in machines.items())), MAIN, found
    )
    if rivals:
        found.skip(f"the choice between {' and '.join(rivals)}, since each target chooses its build of torch")


def _copy(lines: Dependencies, group: str, found: Collected) -> None:
    for option in lines.pip_options:
        _copy_option(option, group, found)
    for line in filter(lambda line: line.scope, lines.pip):
        selector = "" if line.scope == EVERYWHERE else selector_for(line.scope)
        found.pip_lines(group, selector).requirements.append(replace(line, url=found.moved(line.url)))


def _copy_option(option: Setting, group: str, found: Collected) -> None:
    if TORCH_URL.fullmatch(option.value):
        add_index(found, option.name, option.value)
    elif isinstance(option, PackageIndex) and option.is_flat:
        found.pip_lines(group).options.append(Setting("find-links", found.moved(option.value)))
        found.skip(f"that only its flat index may supply {option.package}: pin it to that index's version")
    elif isinstance(option, PackageIndex):
        found.settings.setdefault("package-indexes", {})[option.package] = option.value
    elif option.name == FALLBACK_INDEX and not isinstance(parse_source(option.value), LocalSource):
        found.settings.setdefault("fallback-indexes", []).append(option.value)
    else:
        name = "extra-index-url" if option.name == FALLBACK_INDEX else option.name
        found.pip_lines(group).options.append(replace(option, name=name, value=found.moved(option.value)))
