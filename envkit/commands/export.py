"""Choose the locks to export, give their files full URLs, and write the result."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from envkit import advice, parallel, progress
from envkit.commands.licenses import licenses_of
from envkit.errors import EnvkitError, InputError
from envkit.install.locate import full_url
from envkit.lock.export.formats import BILL, Export, ExportJob, is_export, render
from envkit.lock.model import Lock, Package
from envkit.net import mirrors
from envkit.net.session import Session
from envkit.output_file import OutputFile, is_stream, refusal
from envkit.secrets import redact_urls
from envkit.targets.target import Target
from envkit.workspace.locks import require_fresh
from envkit.workspace.project import Project
from envkit.workspace.selection import check_groups

_NEEDING_FULL_URLS = {"explicit": ["conda"], "requirements": ["pip"], "pylock": ["pip"], BILL: []}


def export(
    project: Project,
    session: Session,
    names: Sequence[str],
    kind: str,
    output: Path | None,
    left_out: Sequence[str] = (),
) -> Export:
    """Render the targets' locks in the named format, and write them to `output` if it is given."""
    file = _checked_file(output, kind, project.path) if output else None
    left_out = check_groups(project, left_out)
    locks = [require_fresh(project, target).without(left_out) for target in _targets(project, names, kind)]
    managers = _NEEDING_FULL_URLS.get(kind, ["conda", "pip"])
    job = ExportJob(
        locks=[_with_full_urls(session, lock, managers) for lock in locks],
        manifest=project.path,
        name=project.manifest.name,
        folder=(output.parent if output and not is_stream(output) else Path.cwd()).resolve(),
        licenses=licenses_of(session, locks[0].packages) if kind == BILL else {},
    )
    result = render(kind, job)
    if file:
        file.write(result.text)
    return result


def _targets(project: Project, names: Sequence[str], kind: str) -> list[Target]:
    """Return the targets to export, and refuse more than the format can hold."""
    if not names and (usual := project.named_target(None)):
        names = [usual]
    targets = project.targets(names)
    if not targets:
        hint = f"Run {advice.command('lock --target NAME')} first."
        raise EnvkitError("there is no lock to export", hint=hint)
    if kind != "conda-lock" and len(targets) > 1:
        hint = f"Pass one --target of: {', '.join(target.name for target in targets)}."
        raise InputError(f"the {kind} format holds one target", hint=hint)
    for target in targets:
        rivals = [other.name for other in targets if other.platform == target.platform]
        if len(rivals) > 1:
            raise InputError(
                "a conda-lock file holds one target for each platform",
                f"{' and '.join(rivals)} are for {target.platform}.",
                "Pass --target once for each target that you want.",
            )
    return targets


def _with_full_urls(session: Session, lock: Lock, managers: list[str]) -> Lock:
    """Return the lock with real URLs and mirrors applied, since other installers cannot do that."""

    def located(package: Package) -> Package:
        if package.manager not in managers or not package.is_download:
            return package
        return replace(package, url=redact_urls(session.mirrors.served(full_url(session, package))))

    packages = tuple(parallel.each(located, sorted(lock.packages, key=lambda package: package.name)))
    for package in packages:
        if package.manager in managers and session.credentials.query_for(package.url):
            progress.say(f"{package.name}: the token in its URL is left out. Add it where the export is used")
    for variable in (mirrors.CONDA, mirrors.PYPI, mirrors.TORCH):
        mirror = session.mirrors.mirror(variable)
        if mirror and any(package.url.startswith(mirror) for package in packages):
            progress.say(f"{lock.target.name}: some URLs point at {mirror}, as {variable} says")
    return replace(lock, packages=packages)


def _checked_file(output: Path, kind: str, manifest: Path) -> OutputFile:
    """Return the file to write. Refuse one that must stay, and warn of a name that installers reject."""
    file = OutputFile(output, f"export in the {kind} format", partial(is_export, kind))
    if output.exists() and manifest.exists() and output.samefile(manifest):
        raise refusal(output, "It is the project's manifest.").reworded(hint="Choose another name.")
    file.check()
    if is_stream(output):
        return file
    if kind == "conda-lock" and not re.search(r"-lock\.ya?ml$", output.name):
        progress.warn(f"micromamba makes an empty environment from {output.name}: end the name in -lock.yml")
    if kind == "pylock" and not re.fullmatch(r"pylock(\.[^.]+)?\.toml", output.name):
        progress.warn(f"installers will not take {output.name}: name it pylock.toml or pylock.NAME.toml")
    return file
