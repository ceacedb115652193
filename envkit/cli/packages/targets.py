"""envkit targets"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from envkit import progress
from envkit.cli import options, output
from envkit.targets.host import Host, probe
from envkit.workspace.project import MANIFEST_NAMES, Project

if TYPE_CHECKING:
    from envkit.commands.targets import Listed

_HEADER = ("", "target", "platform", "device", "torch", "from", "in this project", "this machine")


@click.command()
@options.file
@options.as_json
@options.common
def command(file: Path | None, as_json: bool) -> None:
    """List the declared and built-in targets, marking those that this machine can run. Offline."""
    from envkit.commands.targets import listing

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
        host.platform + " (Python runs under Rosetta)" * host.rosetta,
        host.macos and f"macOS {host.macos}",
        host.glibc and f"glibc {host.glibc}",
        *(gpu.name + f" ({gpu.architecture})" * bool(gpu.architecture) for gpu in host.gpus),
        host.driver and f"driver {host.driver}",
        "no GPU" * (not host.gpus),
        "a cluster's login node" * host.login_node,
    ]
    return ", ".join(filter(None, parts))


def _row(listed: "Listed") -> list[str]:
    target, torch = listed.target, listed.torch
    return [
        "" if listed.obstacle else "*",
        target.name,
        target.platform,
        target.device,
        torch.version if torch else "",
        torch.source if torch else "",
        ", ".join(["declared"] * listed.declared + ["locked"] * listed.locked),
        listed.obstacle or output.style("runs", "green"),
    ]


def _to_json(listed: "Listed") -> dict[str, object]:
    return {
        **asdict(listed.target),
        "device": listed.target.device,
        "declared": listed.declared,
        "locked": listed.locked,
        "torch": listed.torch and asdict(listed.torch),
        "runs_here": not listed.obstacle,
        "obstacle": listed.obstacle,
    }
