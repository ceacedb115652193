"""Read the tables that a project has for pip, uv and Poetry into a Manifest."""

import re
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from envkit.manifest.conda_specs import parse_conda_spec
from envkit.manifest.document import Node, listed_under, read_text
from envkit.manifest.model import EVERYWHERE, CondaSpec, Dependencies, Manifest, Setting
from envkit.manifest.names import conda_range
from envkit.manifest.pip_lines import PipLines
from envkit.manifest.pyproject import poetry
from envkit.manifest.pyproject.indexes import index_options, indexes_of
from envkit.manifest.pyproject.listed import MAIN_LIST, ListName, texts_in
from envkit.manifest.pyproject.project_file import ProjectFile, table_at
from envkit.manifest.pyproject.requirements import Workspace, lines_of
from envkit.manifest.pyproject.uv_settings import UvSettings
from envkit.origin import Origin
from envkit.secrets import excerpt
from envkit.targets import facts
from envkit.targets.target import TORCH_URL

PYTHON_VERSION = ".python-version"


def read_project(path: Path, own: ProjectFile, with_pinned_python: bool = True) -> Manifest:
    """Return all that the project says outside [tool.envkit]. `with_pinned_python` reads .python-version."""
    workspace = Workspace(own)
    root = workspace.root
    uv_toml = None if own.is_script else workspace.read_toml(root.folder / "uv.toml")
    if uv_toml:
        root.uv = root.uv | uv_toml.mapping("uv.toml")
    if own.stands_for_its_members:
        for member in workspace.members.values():
            own.lists = {name: [] for name in member.lists if name.group} | own.lists
    lists = {name: lines_of(workspace, name) for name in own.lists}
    main = lists.pop(MAIN_LIST)
    groups = {own.group_of(name): lines for name, lines in lists.items()}

    uv = UvSettings(root.uv)
    indexes = indexes_of(root) if root is own else [*indexes_of(own), *indexes_of(root)]
    options = (*index_options(indexes, PipLines(own.folder)), *uv.pip_options())
    pythons = _python_range(own)
    if with_pinned_python and not (own.is_script or own.is_of_poetry):  # Poetry does not read that file
        workspace.watched.append(own.folder / PYTHON_VERSION)
        pythons += pinned_python(own.folder)
    members = {name: each.listed_names() for name, each in workspace.members.items() if each is not own}
    overrules, unisolated = uv.overrules(), uv.unisolated()
    return Manifest(
        path=path,
        name=own.name,
        dependencies=main
        + Dependencies(conda=tuple(pythons), pip_options=options, included=tuple(workspace.watched)),
        groups=groups,
        default_groups=tuple(map(own.group_of, own.default_lists)),
        torch_groups=_torch_groups(own, groups),
        own_package=own.name if (own.is_package or own.lacks_its_code) and own.states_requirements else "",
        members=members,
        sourced=frozenset({*members, *own.sources, *root.sources}),
        overrules=replace(
            overrules,
            exclude=(*overrules.exclude, *map(Setting, sorted(workspace.not_installed - {own.name}))),
            from_pypi=tuple(sorted(workspace.from_pypi - set(facts.FAMILY))) if options else (),
        ),
        no_build_isolation=tuple(sorted(unisolated)),
        warnings=tuple(dict.fromkeys([*workspace.warnings, *uv.warnings])),
    )


def pinned_python(folder: Path) -> list[CondaSpec]:
    """Return the series of Python that .python-version names, as a list of one line or none."""
    path = folder / PYTHON_VERSION
    text = read_text(path, PYTHON_VERSION) if path.is_file() else ""
    found = re.search(r"^\s*(?:cpython[-@]?|python)?(3\.\d{1,2})", text, re.MULTILINE)
    return [CondaSpec("python", f"{found[1]}.*", origin=Origin(PYTHON_VERSION, 1))] if found else []


def _python_range(own: ProjectFile) -> list[CondaSpec]:
    """Return a conda line for each range of Python that the project states."""
    ranges: dict[Node, list[SpecifierSet]] = {}
    if node := own.project.get("requires-python"):
        try:
            ranges[node] = [SpecifierSet(node.text("requires-python"))]
        except InvalidSpecifier:
            hint = 'Write it as ">=3.10".'
            raise node.error(f"cannot read requires-python '{excerpt(node.value)}'", hint=hint) from None
    if node := table_at(own.root, "tool", "poetry", "dependencies").get("python"):
        ranges[node] = poetry.alternatives_of(node)
    return [spec for node, sides in ranges.items() for spec in python_lines(sides, node.origin)]


def python_lines(alternatives: list[SpecifierSet], origin: Origin) -> list[CondaSpec]:
    """Return the conda line that allows any of these ranges of Python, or none if one allows all."""
    # Whoever writes ==3.11 means the series, and not 3.11.0.
    texts = [re.sub(r"==(\d+\.\d+)$", r"=\1", conda_range(side)) for side in alternatives]
    return [parse_conda_spec(f"python {'|'.join(texts)}", origin, EVERYWHERE)] if all(texts) else []


def _torch_groups(own: ProjectFile, groups: dict[str, Dependencies]) -> tuple[Setting, ...]:
    """Return the conflicting extras or groups that choose torch's build, each with the machines it suits.

    With uv the user picks one by hand, as `--extra cu128`. Here a target's accelerator does.
    """
    for conflict in listed_under(own.uv, "conflicts"):
        variants = {}
        for node in conflict.items("a conflict"):
            group = own.group_of(ListName.named_in(texts_in(node, "a conflict")))
            if group in groups and any(line.name in facts.FAMILY for line in groups[group].pip):
                variants[group] = _torch_variant(groups[group])
        if len(set(variants.values())) > 1:
            chosen = {machine: _group_for(machine[1], variants) for machine in EVERYWHERE}
            return tuple(
                Setting(group, scope=frozenset(machine for machine in chosen if chosen[machine] == group))
                for group in variants
            )
    return ()


def _torch_variant(lines: Dependencies) -> str:
    """Return the variant of the PyTorch index that a group names, or nothing if it takes PyPI's torch."""
    urls = filter(None, (TORCH_URL.fullmatch(option.value) for option in lines.pip_options))
    return next((url["variant"] for url in urls if url["variant"]), "")


def _group_for(accelerator: str, variants: dict[str, str]) -> str:
    """Return the group with the accelerator's newest build; else PyPI's or the CPU's; else the first."""

    def rank(group: str) -> tuple[bool, bool, tuple[int, ...]]:
        variant = variants[group]
        fits = bool(variant) and facts.accelerator_of(variant) == accelerator
        is_next_best = variant == ("" if accelerator == "cuda" else "cpu")
        return fits, is_next_best, tuple(map(int, re.findall(r"\d+", variant))) if fits else ()

    return max(variants, key=rank)
