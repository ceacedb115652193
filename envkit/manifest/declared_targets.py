"""Read `targets:` under `envkit:`."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from envkit import advice
from envkit.errors import did_you_mean
from envkit.manifest.dependencies import TOML_LISTS, read_dependencies
from envkit.manifest.document import Node, Section, listed_under
from envkit.manifest.model import DeclaredTarget
from envkit.manifest.pyproject.listed import group_among
from envkit.manifest.toml_document import TomlDocument
from envkit.secrets import excerpt
from envkit.targets.target import SOURCES, Target, built_in, canonical_name, unknown_target

KEYS = (
    *("base", "source", "nightly", "macos", "glibc", "driver", "gpu", "runner"),
    *("groups", "dependencies", "variables", "run-variables"),
)
# A name becomes a file, a link and a word in CI workflows.
_NAME = re.compile(r"[a-z0-9](?:[a-z0-9._-]{0,38}[a-z0-9])?")


def target_entries(settings: Section) -> list[tuple[Node, Node | None]]:
    """Return each declared target's name, and its settings unless the name stands alone."""
    entries: list[tuple[Node, Node | None]] = []
    for item in listed_under(settings, "targets"):
        entries += item.pairs("targets") if item.is_mapping else [(item, None)]
    return entries


def read_targets(settings: Section, root: Path, groups: Collection[str]) -> dict[str, DeclaredTarget]:
    """Read the targets among the settings of `envkit:`. They may name any of the `groups`."""
    declared: dict[str, DeclaredTarget] = {}
    for key, value in target_entries(settings):
        name = canonical_name(key.text("a target's name"))
        if not _NAME.fullmatch(name):
            hint = "Use up to 40 letters, digits, dots and dashes."
            raise key.error(f"'{excerpt(name)}' cannot name a target", hint=hint)
        known = (*KEYS, *TOML_LISTS) if isinstance(key.document, TomlDocument) else KEYS
        own = value.mapping(f"target {name}", known) if value else {}
        target = DeclaredTarget(
            _with_settings(_base(name, key, own, declared), name, own),
            read_dependencies(own, root),
            tuple(label.text("runner").strip() for label in listed_under(own, "runner")),
            _groups(own["groups"], groups) if "groups" in own else None,
        )
        if declared.setdefault(name, target) != target:
            why = "m1, m2 and the later chips are one target." if name.startswith("m1") else ""
            raise key.error(f"target {name} is declared twice, differently", why, "Keep one of them.")
    return declared


def _base(name: str, key: Node, settings: Section, declared_earlier: Collection[str]) -> Target:
    """Return the built-in target that a declared one starts from."""
    base_name = settings["base"].word("base") if "base" in settings else name
    base = built_in(base_name)
    if base is None:
        error = unknown_target(base_name, where=f"{settings.get('base', key).origin}: ")
        if "base" not in settings or base_name in declared_earlier:
            example = advice.inline({"base": "linux-cuda"})
            why = f"A name of your own needs {advice.short_key('base')} and a built-in name, as {example}."
            raise error.reworded(why=why)
        raise error
    if built_in(name) and base.name != name:
        raise key.error(f"{name} is a built-in name, so it takes no other base", hint="Choose another name.")
    return base


def _with_settings(base: Target, name: str, settings: Section) -> Target:
    """Return the built-in target under its declared name, with its machine's settings applied."""

    def values(setting: str, applies: bool, pattern: str, example: str) -> list[str]:
        """Read a setting whose values must match `pattern`. Only `gpu` takes more than one."""
        nodes = listed_under(settings, setting)
        has_too_many = len(nodes) > 1 and setting != "gpu"
        for node in nodes:
            if not applies:
                raise node.error(f"`{setting}` has no meaning for {base.name}", hint="Remove it.")
            if has_too_many or not re.fullmatch(pattern, node.word(setting), re.ASCII):
                hint = f"Write it as {example}."
                raise node.error(f"cannot read {setting}: '{excerpt(node.text(setting))}'", hint=hint)
        return [node.word(setting) for node in nodes]

    target, is_cuda = replace(base, name=name), base.accelerator == "cuda"
    for macos in values("macos", base.system == "osx", r"[1-9]\d(\.\d{1,2}){0,2}", '"14.0"'):
        major, minor, *_ = f"{macos}.0".split(".")
        target = replace(target, macos=f"{major}.{minor}")
    for glibc in values("glibc", base.system == "linux", r"2\.[1-9]\d", '"2.28"'):
        target = replace(target, glibc=glibc)
    for driver in values(
        "driver", is_cuda, r"[1-9]\d{2,3}(\.\d{1,3}){0,2}", "nvidia-smi prints it, such as 535"
    ):
        target = replace(target, driver=driver)
    if is_cuda:
        gpus = {
            "sm_" + re.sub(r"\D", "", gpu) for gpu in values("gpu", True, r"sm_?\d{2,3}|\d\d?\.\d", "sm_86")
        }
    else:
        gpus = set(values("gpu", base.accelerator == "rocm", r"gfx[0-9a-f]{3,4}", "gfx90a"))
    target = replace(target, gpu=tuple(sorted(gpus)))
    if "nightly" in settings:
        target = replace(target, channel="nightly", nightly=_nightly_date(settings["nightly"], base))
    if "source" in settings:
        target = replace(target, source=_torch_source(settings["source"], target))
    return target


def _nightly_date(node: Node, base: Target) -> str:
    if base.channel != "nightly":
        stem = base.name.removesuffix("-rc")
        raise node.error(f"`nightly` has no meaning for {base.name}", hint=f"Start from {stem}-nightly.")
    return node.day("nightly")


def _groups(node: Node, known: Collection[str]) -> tuple[str, ...]:
    names = set()
    for item in node.one_or_more("groups"):
        name = group_among(item.word("a group"), known)
        if name not in known:
            hint = f"{did_you_mean(name, known)}Declare it under {advice.groups()}."
            raise item.error(f"unknown group '{excerpt(name)}'", hint=hint)
        names.add(name)
    return tuple(sorted(names))


def _torch_source(node: Node, target: Target) -> str:
    """Read `source:`, and refuse one that has no torch for the target."""
    source = node.word("source")
    if source not in SOURCES:
        hint = f"{did_you_mean(source, SOURCES)}The sources are: {', '.join(SOURCES)}."
        raise node.error(f"unknown source '{excerpt(source)}'", hint=hint)
    needs_index = target.channel != "stable" or target.accelerator in ("rocm", "xpu")
    is_windows_cuda_from_pypi = (source, target.system, target.accelerator) == ("pypi", "win", "cuda")
    if source != "pytorch" and (needs_index or is_windows_cuda_from_pypi):
        why = "Only the PyTorch index has such builds."
        raise node.error(f"{source} has no torch for {target.base}", why, "Remove the source.")
    return source
