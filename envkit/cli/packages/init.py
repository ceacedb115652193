"""envkit init"""

import shlex
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.errors import InputError
from envkit.targets.target import built_in, unknown_target


@click.command()
@click.option(
    "--target",
    "-t",
    "names",
    metavar="NAME",
    multiple=True,
    shell_complete=options.complete_target,
    help="A target to declare; may be repeated. Default: the one that suits this machine.",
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
def command(names: tuple[str, ...], source: str | None, file: Path | None) -> None:
    """Write a starter environment.yml. An existing one is never overwritten."""
    from envkit.commands.init.draft import draft_from
    from envkit.manifest.starter import STARTER, manifest_text
    from envkit.workspace.project import MANIFEST_NAMES

    path = file or Path(MANIFEST_NAMES[0])
    for taken in [path] if file else map(Path, MANIFEST_NAMES):
        if taken.exists() or taken.is_symlink():
            hint = "Use it with `envkit create`, or name another file with --file."
            raise InputError(f"{taken} already exists", "envkit never overwrites a manifest.", hint)
    targets = _named(names) if names else _of_this_machine()
    draft = draft_from(source, path.absolute().parent.resolve()) if source else STARTER
    content = manifest_text(draft, targets).encode()
    with path.open("xb") as manifest:
        manifest.write(content)
    for note in draft.notes:
        output.err(f"note: {note}")
    output.out(f"Wrote {path} for {', '.join(targets)}.")
    output.out(
        "Next: envkit create" + f" --file {shlex.quote(str(path))}" * (str(path) not in MANIFEST_NAMES)
    )


def _named(names: tuple[str, ...]) -> dict[str, dict[str, str]]:
    targets: dict[str, dict[str, str]] = {}
    for name in names:
        if not (target := built_in(name)):
            raise unknown_target(name)
        targets[target.name] = {}
    return targets


def _of_this_machine() -> dict[str, dict[str, str]]:
    from envkit.targets.host import probe
    from envkit.targets.needs import settings_for

    settings = settings_for(probe())
    return {settings.pop("base"): settings}
