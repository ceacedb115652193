"""Log a finished run to Weights & Biases. Its client starts a process, so it never runs beside the timing."""

from __future__ import annotations

from typing import Any

import wandb

from ..channel import Channel


def run(request: dict[str, Any], channel: Channel) -> None:
    logged = wandb.init(**request["init"])
    for figures in request["history"]:
        logged.log(figures)
    logged.summary.update(request["summary"])
    place = logged.dir if logged.offline else logged.url
    channel.emit("logged", offline=bool(logged.offline), place=place)
    logged.finish(exit_code=request["exit_code"])
