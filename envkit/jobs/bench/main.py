"""Carry out envkit's request, and report how it ended."""

from __future__ import annotations

import importlib
import json
import os
import traceback
from pathlib import Path

from ..verify.lifeline import die_with_envkit
from .events import Events, Refusal, require


def main(request_file: Path) -> None:
    die_with_envkit(request_file.parent)
    request = json.loads(request_file.read_bytes())
    events = Events(request_file.with_name("events.jsonl"))
    try:
        # Where a relative HF_HOME points, and where `wandb offline` leaves its setting.
        os.chdir(request["folder"])
        require(*request["needs"])
        importlib.import_module("." + request["job"], __package__).run(request, events)
    except Refusal as refusal:
        traceback.print_exc()
        events.emit("refusal", **refusal.fields)
    except Exception as error:
        traceback.print_exc()
        events.emit("exception", text=f"{type(error).__name__}: {error}")
    else:
        events.emit("end")
