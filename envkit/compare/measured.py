"""Put the probe into a job's Python processes, and read what it recorded."""

import json
import os
import shutil
import sys
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envkit.compare.series import Key, RunSeries, Series, Witness
from envkit.proof.runner import JOBS

_PYTHON_MINORS = range(7, 21)
_LABELS = {
    "loss": "measured loss",
    "unclipped": "gradient norm before clipping",
    "gradients": "gradient norm",
    "weights": "weight norm",
    "final": "final weight norm",
    "backward": "backward passes",
    "step": "optimizer steps",
}


def install_probe(folder: Path) -> None:
    """Copy the probe into an empty folder, where both PYTHONPATH and PYTHONUSERBASE can find it.

    Scripts often replace PYTHONPATH, and a virtual environment ignores the user's site, so both are used.
    """
    modules = folder / "modules"
    shutil.copytree(
        JOBS / "compare", modules / "_envkit_compare", ignore=shutil.ignore_patterns("__pycache__")
    )
    shutil.copyfile(JOBS / "compare" / "startup.py", modules / "sitecustomize.py")
    for minor in _PYTHON_MINORS:
        python = f"Python3{minor}" if sys.platform == "win32" else f"lib/python3.{minor}"
        site = folder / python / "site-packages"
        site.mkdir(parents=True)
        line = f"import sys; sys.path.append({str(modules)!a}); import _envkit_compare.probe\n"
        (site / "envkit-compare.pth").write_text(line)


def probe_variables(
    probe: Path, records: Path, environ: Mapping[str, str], seed: int | None
) -> dict[str, str]:
    """Return the variables that start the probe. Runs with the same `seed` draw the same random numbers."""
    search_path = [str(probe / "modules"), *filter(None, [environ.get("PYTHONPATH")])]
    variables = {
        "ENVKIT_COMPARE_RECORDS": str(records),
        "PYTHONPATH": os.pathsep.join(search_path),
        "PYTHONUSERBASE": str(probe),
        "PYTHONNOUSERSITE": "",
    }
    if seed is not None:
        variables |= {"ENVKIT_COMPARE_SEED": str(seed), "PYTHONHASHSEED": environ.get("PYTHONHASHSEED", "0")}
    return variables


@dataclass
class Measurements:
    """What the probe recorded in all the Python processes of one run."""

    series: RunSeries = field(default_factory=dict)
    pythons: set[Path] = field(default_factory=set)
    """The prefix of each Python that started."""
    torches: set[Path] = field(default_factory=set)
    """The prefix of each Python that imported torch."""
    package_folders: set[Path] = field(default_factory=set)
    """Each site-packages folder that a Python searched."""
    leftovers: set[Path] = field(default_factory=set)
    """The files that this run read, and that an earlier run of the comparison had written."""
    seeds_itself: bool = False
    random_states: set[tuple[int, int]] = field(default_factory=set)
    """Each rank, with a hash of what torch was about to draw when its training began."""
    errors: set[str] = field(default_factory=set)
    """Why something could not be measured."""

    @property
    def skipped_steps(self) -> bool:
        """Whether the probe left steps out to save time."""
        curves = [series.steps for series in self.series.values() if series.steps and len(series.steps) > 1]
        return any(steps[-1] - steps[0] >= len(steps) for steps in curves)


def read_measurements(records: Path) -> Measurements:
    """Read every process's records. Series of a rank other than 0, or of a later process, say so."""
    found = Measurements()
    paths = {
        "python": found.pythons,
        "torch": found.torches,
        "packages": found.package_folders,
        "left over": found.leftovers,
    }
    trainers: Counter[int] = Counter()
    for path in sorted(records.glob("*.jsonl")):
        own: dict[str, Series] = {}
        rank, state = 0, None
        for kind, *fields in _records_in(path):
            if kind == "value":
                series = own.get(fields[0]) or own.setdefault(fields[0], Series(steps=array("q")))
                assert series.steps is not None
                series.steps.append(fields[1])
                series.values.append(fields[2])
            elif kind == "each":
                own[f"{fields[0]} of each parameter at step {fields[1]}"] = Series(
                    array("d", fields[2]), is_by_parameter=True
                )
            elif kind == "counts":
                own |= {name: Series(array("d", [count])) for name, count in fields[0].items()}
            elif kind == "process":
                rank, seeds_itself, state = fields
                found.seeds_itself |= seeds_itself
            elif kind == "error":
                found.errors.add(fields[0])
            else:
                paths[kind].add(Path(fields[0]))
        if state is not None:
            found.random_states.add((rank, state))
        if any(series.steps for series in own.values()):
            trainers[rank] += 1
            for name, series in own.items():
                found.series[Key(Witness.MEASURED, _label(name, rank, trainers[rank]))] = series
    return found


def _records_in(path: Path) -> Iterator[list[Any]]:
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):  # a process that was killed may leave half a line
                yield json.loads(line)


def _label(name: str, rank: int, process: int) -> str:
    """Return the label for a series that the probe calls, for instance, "gradients 2"."""
    kind, _, rest = name.partition(" ")
    optimizer, _, detail = rest.partition(" ")
    places = [f"optimizer {optimizer}"] if optimizer not in ("", "1") else []
    places += [f"rank {rank}"] if rank else []
    places += [f"process {process}"] if process > 1 else []
    label = f"{_LABELS[kind]} {detail}".strip()
    return f"{label} ({', '.join(places)})" if places else label
