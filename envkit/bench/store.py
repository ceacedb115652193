"""Save and read runs, which are one JSON file each."""

import math
import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import MISSING, asdict, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from envkit import files, progress
from envkit.bench.model import Run
from envkit.errors import EnvkitError, InputError
from envkit.secrets import redact_all

FORMAT = 1
FOLDER = "bench-runs"


def to_json(run: Run) -> dict[str, Any]:
    """Return the run in its stored format."""
    score = run.score
    return {"format": FORMAT, **asdict(run), "unit": run.unit, "score": score and asdict(score)}


def check_writable(folder: Path) -> None:
    """Raise InputError now, and not after the training, if a run cannot be saved in the folder."""
    try:
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"cannot save runs in {folder}", error.strerror or "", "Name another folder with --output."
        ) from error


def save(run: Run, folder: Path) -> Path:
    """Write the run to a new file in the folder, and return its path."""
    moment = re.sub(r"\D", "", run.started)
    device = "-".join(re.findall(r"[a-z0-9]+", run.hardware.name.lower()))[:40]
    # The random part keeps runs apart when several machines share the folder.
    parts = (moment[:8], moment[8:14], run.workload, device, os.urandom(2).hex())
    path = folder / f"{'-'.join(filter(None, parts))}.json"
    files.write_json(path, redact_all(to_json(run)))
    return path


def read_all(paths: Sequence[Path]) -> dict[Path, Run]:
    """Read the files in the order given. A folder stands for its runs, oldest first."""
    runs: dict[Path, Run] = {}
    for path in paths:
        if path.exists() and not path.is_dir():
            runs[path.resolve()] = read(path)
            continue
        found = {}
        for file in sorted(path.glob("*.json")):
            try:
                found[file.resolve()] = read(file)
            except EnvkitError as error:
                progress.warn(f"{error.what}, so it is left out. {error.why}")
        runs |= sorted(found.items(), key=lambda item: item[1].started)
    if not runs:
        raise InputError(
            f"no saved runs in {', '.join(map(str, paths))}",
            hint="Run `envkit bench vision` or `envkit bench bert` first, or name the files to compare.",
        )
    return runs


def read(path: Path) -> Run:
    """Read one saved run, or raise InputError if the file is not one."""
    record = files.read_versioned_json(path, FORMAT)
    try:
        if record is None:
            raise ValueError("it cannot be read as JSON with a format number")
        run: Run = _build(Run, record, "")
        for repeat in run.repeats:
            if repeat.samples <= 0 or repeat.compute_seconds <= 0 or repeat.data_seconds < 0:
                raise ValueError("a repeat has no samples or took no time")
    except ValueError as error:
        raise InputError(
            f"{path} is not a saved run",
            f"The file is damaged, or envkit did not write it: {error}.",
            "Copy the file again from the machine that made it.",
        ) from None
    return run


def _build(kind: Any, value: Any, where: str) -> Any:
    """Convert a JSON value to the annotated type.

    Files come from other machines, so every field is checked.
    """
    if isinstance(kind, UnionType):
        return None if value is None else _build(get_args(kind)[0], value, where)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        wanted = [field for field in fields(kind) if field.name in value or field.default is MISSING]
        return kind(**{f.name: _build(f.type, value.get(f.name), f"{where}.{f.name}") for f in wanted})
    if get_origin(kind) is tuple and isinstance(value, list):
        return tuple(_build(get_args(kind)[0], item, f"{where}[{n}]") for n, item in enumerate(value))
    if kind is float and type(value) in (int, float):
        if math.isfinite(value):
            return value
        raise ValueError(f"{where[1:]} is not finite")
    if type(value) is (get_origin(kind) or kind):
        return value
    raise ValueError(f"{where[1:]} is {'missing' if value is None else 'of the wrong type'}")
