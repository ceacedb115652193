"""Carry out envkit's request, and report how it ended."""

from __future__ import annotations

import importlib
import os
import traceback
from importlib.util import find_spec
from typing import Any

from ..channel import Channel
from .refusal import Refusal


def main(request: dict[str, Any], channel: Channel) -> None:
    # Where a relative HF_HOME points, and where `wandb offline` leaves its setting.
    os.chdir(request["cwd"])
    # All are named at once, before any time goes into importing the others.
    missing = [module for module in request["needs"] if find_spec(module) is None]
    if missing:
        channel.emit("missing", modules=missing)
        return
    try:
        importlib.import_module("." + request["task"], __package__).run(request, channel)
    except Refusal as refusal:
        traceback.print_exc()
        channel.emit("refusal", **refusal.fields)
    except Exception as error:
        traceback.print_exc()
        channel.emit("exception", type=type(error).__name__, text=f"{type(error).__name__}: {error}")
    else:
        channel.emit("end")
