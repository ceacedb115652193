"""The `envkit pack` command."""

import shlex
from dataclasses import asdict
from pathlib import Path

import click

from envkit import progress
from envkit.cli import options, output
from envkit.pack import writer as packing
from envkit.targets.target import Target
from envkit.workspace.project import Project
from envkit.workspace.target_choice import named_or_only

FORMAT = 1


@click.command()
@options.file
@options.target
@click.option(
    "--output",
    "-o",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The pack to write. Default: <target>.pack.tar in this folder.",
)
@click.option("--locked", is_flag=True, help="Refuse a stale or missing lock, in place of locking.")
@options.no_group
@click.option(
    "--with-miniforge", is_flag=True, help="Add the lock's Miniforge installer, for a machine with no Python."
)
@click.option("--with-envkit", is_flag=True, help="Add envkit's own wheels, for a machine with no envkit.")
@click.option(
    "--allow-unbuilt",
    is_flag=True,
    help="Write the pack even if a source package cannot be built here. The other machine must build it.",
)
@options.as_json
def command(
    file: Path | None,
    target: str | None,
    path: Path | None,
    locked: bool,
    left_out: tuple[str, ...],
    with_miniforge: bool,
    with_envkit: bool,
    allow_unbuilt: bool,
    as_json: bool,
) -> None:
    """Write one archive that installs with no network, for any target, from any machine."""
    project = Project.find(file)
    chosen = named_or_only(project, target)
    path = path or Path(f"{chosen.name}.pack.tar")
    how = packing.PackOptions(locked, left_out, with_miniforge, with_envkit, allow_unbuilt)
    packed = packing.pack(project, options.session(project), chosen, path, how)
    if packed.unbuilt:
        progress.warn(
            f"the pack has no wheel of {', '.join(packed.unbuilt)}: "
            "the other machine must have the sources and the tools to build, with no network"
        )
    if as_json:
        about = {"target": chosen.name, "path": str(path.absolute())}
        output.out_json({"format": FORMAT, **about, **asdict(packed)})
        return
    built = f", {len(packed.built)} built from source" if packed.built else ""
    output.out(f"Wrote {path}: {chosen.name}, {packed.packages} packages{built}, {output.size(packed.size)}.")
    output.out(f"sha256 {packed.sha256}")
    output.out("On the other machine:")
    for line in _instructions(path.name, packed, chosen):
        output.out(f"  {line}")


def _instructions(filename: str, packed: packing.Packed, target: Target) -> list[str]:
    """Return the commands that install the pack, in the target's own shell: PowerShell or sh."""
    is_windows = target.system == "win"
    if filename.startswith("-"):
        filename = f"./{filename}"
    pack = "'" + filename.replace("'", "''") + "'" if is_windows else shlex.quote(filename)
    python = "py -3" if is_windows else "python3"
    envkit = "envkit"
    lines = []
    folders = [entry.partition("/")[0] for entry in (packed.miniforge, packed.envkit) if entry]
    if folders:
        lines.append(f"tar -xf {pack} {' '.join(folders)}")
    if packed.miniforge and is_windows:
        flags = "/InstallationType=JustMe /RegisterPython=0 /AddToPath=0 /S /D=$PWD\\.miniforge"
        lines.append(f'Start-Process -Wait {packed.miniforge} "{flags}"')
        python = ".miniforge/python"
    elif packed.miniforge:
        lines.append(f"bash {packed.miniforge} -b -p .miniforge")
        python = ".miniforge/bin/python"
    if packed.envkit:
        programs = ".venv/Scripts" if is_windows else ".venv/bin"
        lines.append(f"{python} -m venv .venv")
        lines.append(f"{programs}/pip install --no-index --find-links envkit {packed.envkit}")
        envkit = f"{programs}/envkit"
    return [*lines, f"{envkit} create --from-pack {pack}"]
