"""envkit init"""

import shlex
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.commands.init.draft import draft_from
from envkit.errors import InputError
from envkit.manifest.starter import STARTER, manifest_text
from envkit.targets.host import probe
from envkit.targets.needs import settings_for
from envkit.targets.target import built_in, canonical_name, unknown_target
from envkit.workspace.labels import MANIFEST_NAMES


@click.command()
@options.target_option(
    "targets", "A target to declare; may be repeated. Default: the one that suits this machine."
)
@click.option(
    "--from",
    "source",
    metavar="PATH",
    help="Start from a requirements.txt, a pyproject.toml, or an environment's folder or python.",
)
@click.option(
    "--file",
    "-f",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The manifest to write. Default: environment.yml in this folder.",
)
@options.common
def command(targets: tuple[str, ...], source: str | None, file: Path | None) -> None:
    """Write a starter environment.yml. An existing one is never overwritten."""
    path = file or Path(MANIFEST_NAMES[0])
    for taken in [path] if file else map(Path, MANIFEST_NAMES):
        if taken.exists() or taken.is_symlink():
            hint = "Use it with `envkit create`, or name another file with --file."
            raise InputError(f"{taken} already exists", "envkit never overwrites a manifest.", hint)
    declared = _declared(targets)
    draft = draft_from(source, path.absolute().parent.resolve(), options.session(None)) if source else STARTER
    content = manifest_text(draft, declared).encode()
    with path.open("xb") as manifest:
        manifest.write(content)
    for note in draft.notes:
        output.err(f"note: {note}")
    output.out(f"Wrote {path} for {', '.join(declared)}.")
    flag = "" if str(path) in MANIFEST_NAMES else f" --file {shlex.quote(str(path))}"
    output.out(f"Next: envkit create{flag}")


def _declared(names: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """The settings of each target that was named, or else of the one that suits this machine."""
    if not names:
        settings = settings_for(probe())
        return {settings.pop("base"): settings}
    if unknown := [name for name in names if not built_in(name)]:
        raise unknown_target(unknown[0])
    return {canonical_name(name): {} for name in names}
