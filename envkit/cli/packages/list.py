"""envkit list"""

from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.render.locks import package_json, shown_version
from envkit.commands.contents import groups_of, lock_of
from envkit.workspace.project import Project


@click.command()
@click.argument("text", required=False)
@click.option("--direct", is_flag=True, help="Only what the manifest or a local project asks for.")
@options.locked_target
@options.file
@options.as_json
@options.common
def command(text: str | None, direct: bool, target: str | None, file: Path | None, as_json: bool) -> None:
    """List a lock's packages, the manifest's own first. With TEXT, those whose names hold it. Offline."""
    lock = lock_of(Project.find(file), target)
    part = (text or "").lower().replace("_", "-")
    packages = [p for p in (lock.direct() if direct else lock.packages) if part in p.name.replace("_", "-")]
    packages.sort(key=lambda package: (package.key not in lock.direct_keys, package.name))
    if as_json:
        output.out_json({"target": lock.target.name, "packages": [package_json(lock, p) for p in packages]})
        return
    output.err(f"{lock.target.name}: {len(packages)} of {len(lock.packages)} packages")
    rows = [
        [
            p.name,
            shown_version(p.manager, p.version),
            p.manager,
            "yes" if p.key in lock.direct_keys else "",
            ", ".join(groups_of(lock, p)),
        ]
        for p in packages
    ]
    if rows:
        output.out(
            output.table(rows, ("package", "version", "from", "direct", "groups" if lock.groups else ""))
        )
