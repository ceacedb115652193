"""The `envkit init` command."""

import shlex
from pathlib import Path
from typing import Any

import click

from envkit import advice, progress
from envkit.cli import options, output
from envkit.commands.init.draft import import_from
from envkit.commands.init.found import ImportResult
from envkit.commands.init.sources import pointer
from envkit.errors import InputError
from envkit.lock.imported import write_imported
from envkit.manifest import cooldown
from envkit.manifest.editing import toml_edits
from envkit.manifest.reader import read_manifest
from envkit.manifest.starter import STARTER, manifest_text
from envkit.targets.host import probe
from envkit.targets.needs import settings_for
from envkit.targets.target import built_in, canonical_name, unknown_target
from envkit.workspace.finding import nearest_manifest
from envkit.workspace.labels import MANIFEST_NAMES, PYPROJECT
from envkit.workspace.locks import imported_path
from envkit.workspace.project import Project
from envkit.workspace.transaction import transaction


@click.command()
@options.target_option(
    "targets", "A target to declare; may be repeated. Default: the one that suits this machine."
)
@click.option(
    "--from",
    "source",
    metavar="PATH",
    help="Start from a requirements.txt, pyproject.toml, pixi.toml, setup.py or setup.cfg, "
    "or an environment's folder or python.",
)
@click.option(
    "--file",
    "-f",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The manifest to write. Default: environment.yml in this folder.",
)
def command(targets: tuple[str, ...], source: str | None, file: Path | None) -> None:
    """Write a starter environment.yml, or import one with --from. An existing one is never overwritten.

    A project's pyproject.toml is a manifest as it stands, so there this only declares the targets.
    """
    own = Path.cwd() / PYPROJECT
    if not source and not file and nearest_manifest(own.parent) == own:
        _declare_in(Project(own), targets)
        return
    if file and file.suffix in (".toml", ".py"):
        raise InputError(f"init writes YAML, which {file} cannot hold", hint="Name a .yml file with --file.")
    path = file or Path(MANIFEST_NAMES[0])
    for taken in [path] if file else map(Path, MANIFEST_NAMES):
        if taken.exists() or taken.is_symlink():
            hint = "Use it with `envkit create`, or name another file with --file."
            raise InputError(f"{taken} already exists", "envkit never overwrites a manifest.", hint)
    root = path.absolute().parent.resolve()
    found = import_from(source, root, options.session(None)) if source else ImportResult(STARTER)
    declared = _declared(targets) if targets or not found.targets else found.targets
    groups = {} if found.installed_groups is None else {"groups": found.installed_groups}
    content = manifest_text(found.draft, {name: own | groups for name, own in declared.items()}).encode()
    try:
        read_manifest(root / path.name, content)
    except InputError as error:
        raise error.reworded(what=f"cannot import {source}", why=f"{error.what}\n{error.why}") from None
    with path.open("xb") as manifest:
        manifest.write(content)
    for note in found.notes:
        output.err(f"note: {note}")
    if found.versions:
        pins = imported_path(Project(path))
        write_imported(pins, found.versions_from, found.versions)
        shown = pins.relative_to(root)
        output.err(f"The first locks will keep the versions of {found.versions_from}, from {shown}.")
    warning = None if source else pointer(path)
    if warning:
        progress.warn(warning)
    output.out(f"Wrote {path} for {', '.join(declared)}.")
    flag = "" if str(path) in MANIFEST_NAMES else f" --file {shlex.quote(str(path))}"
    output.out(f"Next: envkit create{flag}")


def _declare_in(project: Project, names: tuple[str, ...]) -> None:
    """Add the targets to a pyproject.toml, apart from those that it declares already."""
    known = project.manifest.targets
    wanted = _declared(names) if names or not known else {}
    if not known:  # those in use so far stay the project's, for CI and for other machines
        wanted = {target.name: {} for target in project.targets()} | wanted
    new = {name: settings for name, settings in wanted.items() if name not in known}
    with transaction(project, options.session(None)) as change:
        before = after = project.path.read_bytes()
        for name, settings in new.items():
            after = toml_edits.add_target(after, name, settings)
        change.edit_manifest(before, after)
        change.commit()
    added = f"Declared {', '.join(new)} in it." if new else f"It declares {', '.join(known)}."
    output.out(f"{project.path.name} is the manifest. {added}")
    if not (project.manifest.overrules.cooldown or project.manifest.overrules.exclude_newer):
        line = advice.setting("exclude-newer", cooldown.DEFAULT)
        output.err(
            f"note: it has no cooldown. To let new releases wait, put `{line}` under {advice.section()}."
        )
    output.out("Next: envkit create")


def _declared(names: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    """Return the settings of each target that was named, or else of the one that suits this machine."""
    if not names:
        settings = settings_for(probe())
        return {settings.pop("base"): settings}
    if unknown := [name for name in names if not built_in(name)]:
        raise unknown_target(unknown[0])
    return {canonical_name(name): {} for name in names}
