"""The `envkit targets` command."""

from dataclasses import asdict
from pathlib import Path

import click

from envkit import progress
from envkit.cli import options, output
from envkit.cli.render.locks import torch_json
from envkit.commands.targets import Listed, listing
from envkit.targets.host import Host, probe
from envkit.workspace.labels import MANIFEST_NAMES
from envkit.workspace.project import Project

_HEADER = ("", "target", "platform", "device", "torch", "from", "in this project", "this machine")


@click.command()
@options.file
@options.as_json
def command(file: Path | None, as_json: bool) -> None:
    """List the declared and built-in targets, marking those that this machine can run. Offline."""
    host = probe()
    found = listing(Project.nearest(file) or Project(Path(MANIFEST_NAMES[0])), host)
    for sentence in host.unknown:
        progress.warn(sentence)
    if as_json:
        output.out_json({"machine": asdict(host), "targets": [_to_json(listed) for listed in found]})
        return
    output.out(output.table([_row(listed) for listed in found], _HEADER))
    output.out(f"\n* runs on this machine: {_described(host)}")
    output.out("Any name takes -nightly or -rc. A variant may stand for the accelerator, as in linux-cu126.")


def _described(host: Host) -> str:
    parts = [
        f"{host.platform} (Python runs under Rosetta)" if host.rosetta else host.platform,
        host.macos and f"macOS {host.macos}",
        host.glibc and f"glibc {host.glibc}",
        *(f"{gpu.name} ({gpu.architecture})" if gpu.architecture else gpu.name for gpu in host.gpus),
        host.driver and f"driver {host.driver}",
        None if host.gpus else "no GPU",
        "a cluster's login node" if host.login_node else None,
    ]
    return ", ".join(filter(None, parts))


def _row(listed: Listed) -> list[str]:
    target, torch = listed.target, listed.torch
    return [
        "" if listed.obstacle else "*",
        target.name,
        target.platform,
        target.device,
        torch.version if torch else "",
        torch.source if torch else "",
        ", ".join(
            word for word, holds in (("declared", listed.declared), ("locked", listed.locked)) if holds
        ),
        listed.obstacle or output.style("runs", "green"),
    ]


def _to_json(listed: Listed) -> dict[str, object]:
    return {
        **asdict(listed.target),
        "device": listed.target.device,
        "declared": listed.declared,
        "locked": listed.locked,
        "torch": torch_json(listed.torch),
        "runs_here": not listed.obstacle,
        "obstacle": listed.obstacle,
    }
