"""Read `targets:` under `envkit:`."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from envkit.errors import did_you_mean
from envkit.manifest.dependencies import read_dependencies
from envkit.manifest.document import Node
from envkit.manifest.model import DeclaredTarget
from envkit.targets.target import SOURCES, Target, built_in, canonical_name, unknown_target

KEYS = (
    *("base", "source", "nightly", "macos", "glibc", "driver", "gpu", "runner"),
    *("groups", "dependencies", "variables", "run-variables"),
)
# A name becomes a file, a link and a word in CI workflows.
_NAME = re.compile(r"[a-z0-9](?:[a-z0-9._-]{0,38}[a-z0-9])?")


def read_targets(node: Node, root: Path, groups: Collection[str]) -> dict[str, DeclaredTarget]:
    entries: list[tuple[Node, Node | None]] = []
    for item in node.one_or_more("targets"):
        entries += item.pairs("targets") if item.is_mapping else [(item, None)]
    declared: dict[str, DeclaredTarget] = {}
    for key, value in entries:
        name = canonical_name(key.text("a target's name"))
        if not _NAME.fullmatch(name):
            hint = "Use up to 40 letters, digits, dots and dashes."
            raise key.error(f"'{name}' cannot name a target", hint=hint)
        settings = value.mapping(f"target {name}", KEYS) if value else {}
        runner = settings["runner"].one_or_more("runner") if "runner" in settings else []
        target = DeclaredTarget(
            _target(name, key, settings, declared),
            read_dependencies(settings, root),
            tuple(label.text("runner").strip() for label in runner),
            _groups(settings["groups"], groups) if "groups" in settings else None,
        )
        if declared.setdefault(name, target) != target:
            why = "m1, m2 and the later chips are one target." if name.startswith("m1") else ""
            raise key.error(f"target {name} is declared twice, differently", why, "Keep one of them.")
    return declared


def _target(name: str, key: Node, settings: dict[str, Node], earlier: dict[str, DeclaredTarget]) -> Target:
    base_name = settings["base"].word("base") if "base" in settings else name
    base = built_in(base_name)
    if base is None:
        error = unknown_target(base_name, where=f"{settings.get('base', key).origin}: ")
        if "base" not in settings or base_name in earlier:
            why = "A name of your own needs `base:` and a built-in name, as {base: linux-cuda}."
            raise error.reworded(why=why)
        raise error
    if built_in(name) and base.name != name:
        raise key.error(f"{name} is a built-in name, so it takes no other base", hint="Choose another name.")
    target = replace(base, name=name)

    def value(setting: str, applies: bool, pattern: str, example: str) -> list[str]:
        nodes = settings[setting].one_or_more(setting) if setting in settings else []
        for node in nodes:
            if not applies:
                raise node.error(f"`{setting}` has no meaning for {base.name}", hint="Remove it.")
            if not re.fullmatch(pattern, node.word(setting), re.ASCII) or (nodes[1:] and setting != "gpu"):
                hint = f"Write it as {example}."
                raise node.error(f"cannot read {setting}: '{node.text(setting)}'", hint=hint)
        return [node.word(setting) for node in nodes]

    is_cuda = target.accelerator == "cuda"
    for macos in value("macos", target.system == "osx", r"[1-9]\d(\.\d{1,2}){0,2}", '"14.0"'):
        target = replace(target, macos=".".join([*macos.split("."), "0"][:2]))
    for glibc in value("glibc", target.system == "linux", r"2\.\d\d", '"2.28"'):
        target = replace(target, glibc=glibc)
    for driver in value("driver", is_cuda, r"\d{3,4}(\.\d{1,3}){0,2}", "nvidia-smi prints it, such as 535"):
        target = replace(target, driver=driver)
    pattern, example = (r"sm_?\d{2,3}|\d\d?\.\d", "sm_86") if is_cuda else (r"gfx[0-9a-f]{3,4}", "gfx90a")
    gpus = value("gpu", target.accelerator in ("cuda", "rocm"), pattern, example)
    names = {"sm_" + re.sub(r"\D", "", gpu) if is_cuda else gpu for gpu in gpus}
    target = replace(target, gpu=tuple(sorted(names)))
    if "nightly" in settings:
        target = replace(target, channel="nightly", nightly=_date(settings["nightly"], base))
    return replace(target, source=_source(settings["source"], target)) if "source" in settings else target


def _date(node: Node, base: Target) -> str:
    if base.channel != "nightly":
        stem = base.name.removesuffix("-rc")
        raise node.error(f"`nightly` has no meaning for {base.name}", hint=f"Start from {stem}-nightly.")
    return node.day("nightly")


def _groups(node: Node, known: Collection[str]) -> tuple[str, ...]:
    for item in node.one_or_more("groups"):
        if (name := item.word("a group")) not in known:
            hint = f"{did_you_mean(name, known)}Declare it under `envkit: groups:`."
            raise item.error(f"unknown group '{name}'", hint=hint)
    return tuple(sorted({item.word("a group") for item in node.one_or_more("groups")}))


def _source(node: Node, target: Target) -> str:
    source = node.word("source")
    if source not in SOURCES:
        hint = f"{did_you_mean(source, SOURCES)}The sources are: {', '.join(SOURCES)}."
        raise node.error(f"unknown source '{source}'", hint=hint)
    needs_index = target.channel != "stable" or target.accelerator in ("rocm", "xpu")
    windows_cuda = (source, target.system, target.accelerator) == ("pypi", "win", "cuda")
    if source != "pytorch" and (needs_index or windows_cuda):
        why = "Only the PyTorch index has such builds."
        raise node.error(f"{source} has no torch for {target.base}", why, "Remove the source.")
    return source
