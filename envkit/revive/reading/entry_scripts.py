"""Find the scripts that people run, and tell the main ones from the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import islice
from pathlib import Path

from envkit.files import relative_path
from envkit.project_code.commands import Start, read_command
from envkit.project_code.files import code_files, is_tooling
from envkit.project_code.own_modules import files_run_by, search_path
from envkit.project_code.project import Entries, script_of
from envkit.project_code.scripts import Script
from envkit.project_code.statements import Import, imports_of
from envkit.revive.reading.instructions import Instructions

MOST_MAIN = 3
MOST_OTHERS = 12
MOST_MODELS = 30
_TRAINS = re.compile(r"(?<![a-z])(pre|fine_?)?(train|tun(e|ing))|^(main|run)(?![a-z])")
_RUNS = re.compile(
    r"(?<![a-z])(eval|test|valid|infer|predict|sampl|generat|synth|demo|app$|export|convert|cli$)"
)
_ASIDE = re.compile(
    r"(?<![a-z])(demos?|apps?|gradio|streamlit|web_?ui|serv(e|er|ing)|deploy\w*|export\w*|convert\w*|onnx|tensorrt"
    r"|trt|coreml|tflite|tf|tensorflow|jax|flax|paddle|mlx|third_?party|external|vendor|colab"
    r"|download\w*|prepar\w+|preprocess\w*|benchmarks?)(?![a-z])"
)
_NO_SCRIPTS = re.compile(r"(^|/)(\w*tests|test|configs?)/")
_OTHER_FRAMEWORKS = {"tensorflow", "keras", "jax", "flax", "paddle", "mlx", "mxnet", "mindspore", "tensorrt"}
_FRONT_ENDS = {"gradio", "streamlit", "cog", "flask", "fastapi", "coremltools"}
_PARSER = re.compile(
    rb"ArgumentParser|@click\.|hydra\.main|\bFire\(|\b(typer|tyro|absl|docopt|simple_parsing|pyrallis|draccus)\b"
    rb"|LightningCLI|OptionParser|TrlParser"
)
_MODEL = re.compile(rb"(?m)^class \w+\([^)]*(nn\.Module|Lightning|PreTrainedModel)|^    def forward\(self")
_MODEL_FOLDER = re.compile(r"model|net|arch")
_CONSOLE_SCRIPT = re.compile(r"""(?m)(?:^|["'])\s*([\w-]+)["']? *= *["']?([A-Za-z_][\w.]*):[\w.]+""")


class Role(StrEnum):
    MAIN = "main"
    """It must work for the project to count as revived."""
    OTHER = "other"
    MODEL = "model"
    ASIDE = "aside"
    """A demo, a deployment or a port to another framework. It is tried, and no search is made for it."""


@dataclass(frozen=True)
class EntryScript:
    role: Role
    start: Start
    script: Script
    is_only_imported: bool
    """Whether it is imported in place of being run, since it is a module or would take no --help."""

    @property
    def name(self) -> str:
        return self.script.name


def entry_scripts(root: Path, instructions: Instructions, tasks: Mapping[str, str]) -> list[EntryScript]:
    """Return the project's scripts and model modules, the main ones first."""
    files = [file for file in code_files(root).paths if file.suffix == ".py" and not is_tooling(file)]
    scripts, told = _scripts(root, files, [*tasks.values(), *instructions.commands])
    models = [_module(start, root, Role.MODEL) for start in _model_modules(files, root, scripts)]

    candidates = [file for file, each in scripts.items() if each.role != Role.ASIDE]
    main = [scripts[file] for file in _main_files(candidates, told)]
    examples = (_module(start, root) for start in _examples(instructions, root))
    main += islice((each for each in examples if each.script.files), 1)
    if not main:
        main = [_module(start, root) for start in islice(_packages(root), 1)] or models[:1]

    names = {each.name for each in main}
    others = [each for each in scripts.values() if each.name not in names]
    return [
        *(replace(each, role=Role.MAIN) for each in main),
        *others[:MOST_OTHERS],
        *(each for each in models if each.name not in names),
    ]


def _scripts(
    root: Path, files: Sequence[Path], commands: Sequence[str]
) -> tuple[dict[Path, EntryScript], set[Path]]:
    """Return each file that people may run, and the set of those that one of the commands starts."""
    told = [start for text in commands for start in read_command(text, root).starts]
    named = [Start(root, file) for file in files if _looks_like_a_script(file, root)]
    found: dict[Path, EntryScript] = {}
    told_files = set()
    for start in [*told, *named, *_console_scripts(root)]:
        file = _file_of(start, root)
        if file and file not in found and _may_be_a_script(file, root):
            found[file] = _entry(start, file, root)
            if start in told:
                told_files.add(file)
    return found, told_files


def _may_be_a_script(file: Path, root: Path) -> bool:
    return (
        file.is_relative_to(root)
        and not is_tooling(file)
        and not _NO_SCRIPTS.search(relative_path(file, root))
    )


def _looks_like_a_script(file: Path, root: Path) -> bool:
    """Return whether the file is named as scripts are, is near the top, and does something when it is run."""
    has_a_scripts_name = _TRAINS.search(file.stem.lower()) or _RUNS.search(file.stem.lower())
    if not has_a_scripts_name or len(file.relative_to(root).parts) > 3:
        return False
    read = imports_of(file.read_bytes(), "__main__")
    is_module = (file.parent / "__init__.py").exists() and file.parent != root
    is_helper = re.search(
        r"trainer|util|helper|option|config|args|engine|sampler|generator|evaluator", file.stem
    )
    return bool(read and read.is_script) or not (is_module or is_helper)


def _console_scripts(root: Path) -> Iterator[Start]:
    """Yield the modules of the console scripts that the project's build files declare."""
    for path in filter(Path.is_file, (root / name for name in ("pyproject.toml", "setup.py", "setup.cfg"))):
        for _, module in _CONSOLE_SCRIPT.findall(path.read_text("utf-8-sig", "replace")):
            yield Start(root, module=module)


def _file_of(start: Start, root: Path) -> Path | None:
    """Return the project's file that starts, or None if the module is another package's."""
    if start.file:
        return start.file
    files = files_run_by(Import(start.module, ("__main__",), 0), root, [start.folder, root / "src"])
    return files[-1] if files else None


def _entry(start: Start, file: Path, root: Path) -> EntryScript:
    """Follow a script, and decide whether it is a side matter and whether it can be run."""
    script = script_of(start, Entries(root), Script(""))
    script.name = relative_path(file, root)
    imported = set(script.order)
    is_port = imported & _OTHER_FRAMEWORKS and "torch" not in imported
    is_front_end = imported & _FRONT_ENDS and not _TRAINS.search(file.stem)
    # Whatever else is in its name, server_train.py trains.
    name = script.name.removesuffix(file.name) if "train" in file.stem.lower() else script.name
    role = Role.ASIDE if _ASIDE.search(name.lower()) or is_port or is_front_end else Role.OTHER
    # An imported module's own main block does not run.
    sources = {each: each.read_bytes() for each in script.files - set(script.unread)}
    takes_help = any(
        _PARSER.search(text if each == file else text.partition(b"\nif __name__")[0])
        for each, text in sources.items()
    )
    return EntryScript(role, start, script, is_only_imported=not takes_help)


def _main_files(files: Sequence[Path], told: set[Path]) -> list[Path]:
    """Choose the README's training scripts. Without any, choose the plainest other, or its first script."""
    trainers = [file for file in files if _TRAINS.search(file.stem.lower())]
    if told_trainers := [file for file in trainers if file in told]:
        depth = min(len(file.parts) for file in told_trainers)
        return [file for file in told_trainers if len(file.parts) == depth][:MOST_MAIN]
    first_told = [file for file in files if file in told][:1]
    # A trainer that lies deeper than what the README runs is more likely a leftover.
    trainers = [file for file in trainers if all(len(file.parts) <= len(each.parts) for each in first_told)]
    plainest = sorted(trainers, key=lambda file: (len(file.parts), len(file.name)))[:1]
    return plainest or first_told or sorted(files, key=lambda file: len(file.parts))[:1]


def _examples(instructions: Instructions, root: Path) -> Iterator[Start]:
    """Yield the project's modules that the README's examples import."""
    for text in instructions.examples:
        read = imports_of(text)
        for statement in read.imports if read else ():
            if files_run_by(statement, root, [root, root / "src"]):
                yield Start(root, module=statement.module)


def _packages(root: Path) -> Iterator[Start]:
    """Yield the project's top-level packages."""
    for marker in sorted([*root.glob("*/__init__.py"), *root.glob("src/*/__init__.py")]):
        if marker.parent.name not in ("test", "tests") and not _ASIDE.search(marker.parent.name):
            yield Start(root, module=marker.parent.name)


def _model_modules(files: Iterable[Path], root: Path, scripts: Mapping[Path, EntryScript]) -> list[Start]:
    """Return the modules that define models, those in folders that are named for models first."""
    starts = []
    for file in sorted(files, key=lambda each: not _MODEL_FOLDER.search(relative_path(each, root))):
        if (
            file not in scripts
            and not _ASIDE.search(relative_path(file, root).lower())
            and _MODEL.search(file.read_bytes())
        ):
            folder = root / "src" if file.is_relative_to(root / "src") and not _imports_src(file) else root
            parts = file.relative_to(folder).with_suffix("").parts
            if all(map(str.isidentifier, parts)) and _is_importable_from(folder, file, root):
                starts.append(Start(folder, module=".".join(parts).removesuffix(".__init__")))
    return starts[:MOST_MODELS]


def _imports_src(file: Path) -> bool:
    return bool(re.search(rb"(from|import) src\b", file.read_bytes()))


def _is_importable_from(folder: Path, file: Path, root: Path) -> bool:
    """Return whether the module finds the project's others with only this folder on the path."""
    read = imports_of(file.read_bytes())
    return not read or all(
        files_run_by(each, file, [folder]) == files_run_by(each, file, search_path(root, file))
        for each in read.imports
    )


def _module(start: Start, root: Path, role: Role = Role.MAIN) -> EntryScript:
    """Return the entry that only imports one of the project's modules."""
    script = Script(start.module)
    files = files_run_by(Import(start.module, (), 0), root, [start.folder, root / "src"]) or []
    script.follow(files, "", root, [start.folder])
    script.name = relative_path(files[-1], root) if files else start.module
    return EntryScript(role, start, script, is_only_imported=True)
