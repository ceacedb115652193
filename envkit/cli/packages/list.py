"""The `envkit list` command."""

from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.render.locks import package_json, shown_version
from envkit.commands.contents import groups_of, lock_of
from envkit.workspace.project import Project
from envkit.workspace.selection import check_groups


@click.command()
@click.argument("text", required=False)
@click.option("--direct", is_flag=True, help="Only what the manifest or a local project asks for.")
@click.option("--licenses", is_flag=True, help="Add the licence that each declares. It may need the network.")
@options.no_group
@options.locked_target
@options.file
@options.as_json
def command(
    text: str | None,
    direct: bool,
    licenses: bool,
    left_out: tuple[str, ...],
    target: str | None,
    file: Path | None,
    as_json: bool,
) -> None:
    """List a lock's packages, the manifest's own first. With TEXT, those whose names hold it."""
    project = Project.find(file)
    lock = lock_of(project, target)
    check_groups(project, left_out, lock)
    lock = lock.without(left_out)
    part = (text or "").lower().replace("_", "-")
    packages = [p for p in (lock.direct() if direct else lock.packages) if part in p.name.replace("_", "-")]
    packages.sort(key=lambda package: (package.key not in lock.direct_keys, package.name))
    declared: dict[str, str | None] = {}
    if licenses:
        from envkit.commands.licenses import licenses_of  # it loads rattler, which a plain list does without

        declared = licenses_of(options.session(project), tuple(packages))
    if as_json:
        entries = [
            package_json(lock, p) | ({"license": declared[p.key]} if licenses else {}) for p in packages
        ]
        output.out_json({"target": lock.target.name, "packages": entries})
        return
    output.err(f"{lock.target.name}: {len(packages)} of {len(lock.packages)} packages")
    rows = [
        [
            p.name,
            shown_version(p.manager, p.version),
            p.manager,
            "yes" if p.key in lock.direct_keys else "",
            ", ".join(groups_of(lock, p)),
            (declared[p.key] or "unknown") if licenses else "",
        ]
        for p in packages
    ]
    if rows:
        optional = ("groups" if lock.groups else "", "licence" if licenses else "")
        output.out(output.table(rows, ("package", "version", "from", "direct", *optional)))
