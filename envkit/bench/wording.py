"""Format the words and figures that the terminal and the page share."""

import math
from typing import Any

from envkit.bench.comparison import ComparedRun, Group
from envkit.bench.model import Run
from envkit.wording import counted

_DESCRIBING = ("#", "name", "device", "torch", "lock", "date")
COLUMNS = (*_DESCRIBING, "median", "spread", "ratio", "with loading", "peak memory")


def plain(text: str) -> str:
    """Return the text as one line with no control characters, whatever a name or a saved file holds."""
    return "".join(character if character.isprintable() else " " for character in text)


def figure(value: float) -> str:
    """Format a number with three significant digits, or more if they come before the point."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}" if value > 0 else "0"


def device(run: Run) -> str:
    """Name the run's device, with the number of threads for a CPU."""
    hardware = run.hardware
    return f"cpu, {counted(hardware.threads, 'thread')}" if hardware.device == "cpu" else hardware.device


def memory(run: Run) -> str:
    return f"{figure(run.peak_memory_bytes / 1e9)} GB" if run.peak_memory_bytes else "unknown"


def lock(run: Run) -> str:
    return f"{run.lock.target} {run.lock.digest[:8]}" if run.lock else "none"


def spread(run: Run) -> str:
    score = run.score
    if not score:
        return "-"
    return f"{figure(score.slowest)} to {figure(score.fastest)}" if len(run.repeats) > 1 else "one repeat"


def setting(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "unset" if value is None else plain(str(value))


def settings_line(run: Run) -> str:
    chosen = {key: value for key, value in run.settings.items() if value is not None}
    return plain(", ".join(f"{key.replace('_', ' ')} {setting(value)}" for key, value in chosen.items()))


def title(group: Group) -> str:
    baseline = group.baseline
    return plain(f"{baseline.run.workload}: {baseline.run.unit}, against run {baseline.number}")


def ratio(entry: ComparedRun) -> str:
    return "-" if entry.ratio is None else f"{figure(entry.ratio)}x"


def cells(entry: ComparedRun) -> list[str]:
    """Return a run's row of the table, in the order of COLUMNS."""
    run, score = entry.run, entry.run.score
    row = (
        str(entry.number),
        run.hardware.name,
        device(run),
        run.software.torch,
        lock(run),
        run.started[:10],
        figure(score.median) if score else "no score",
        spread(run),
        ratio(entry) + ("*" if entry.differences and score else ""),
        figure(score.median_with_loading) if score else "-",
        memory(run),
    )
    return [plain(cell) for cell in row]


def remarks(group: Group) -> list[str]:
    """Return a sentence for each thing to know before trusting a ratio."""
    lines, baseline = [], group.baseline.number
    for entry in group.entries:
        if entry.differences:
            changes = ", ".join(
                f"{key.replace('_', ' ')} {setting(own)} (not {setting(base)})"
                for key, (own, base) in entry.differences.items()
            )
            lines.append(f"* Run {entry.number}'s settings differ from run {baseline}'s: {changes}.")
        if entry.overlaps:
            lines.append(f"Run {entry.number}'s spread overlaps run {baseline}'s, so the gap may be noise.")
        if entry.run.score and entry.run.processes < len(entry.run.repeats):
            lines.append(
                f"Run {entry.number}'s repeats shared one process, so its spread may be too narrow. "
                "Measure it again."
            )
        if entry.run.failure:
            lines.append(f"Run {entry.number} has no score: {entry.run.failure}.")
        lines += [f"Run {entry.number}: {note}" for note in entry.run.notes]
    return [plain(line) for line in lines]
