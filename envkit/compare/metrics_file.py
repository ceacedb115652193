"""Read the numbers that one run wrote to the file that --metrics names."""

import csv
import io
from pathlib import Path

from envkit.compare import tables
from envkit.compare.printed import PrintedNumbers
from envkit.compare.series import RunSeries, Witness
from envkit.errors import EnvkitError, InputError


class MetricsFile:
    """Make it before the run, so that it can tell what the run wrote from what was there."""

    def __init__(self, given: Path, scratch: Path, folder: Path) -> None:
        if given.parts[:1] in [("$ENVKIT_SCRATCH",), ("${ENVKIT_SCRATCH}",)]:
            given = Path(*given.parts[1:])
        self._given, self._in_scratch, self._in_folder = given, scratch / given, folder / given
        self._before = self._stamp()

    def read(self, side: str) -> RunSeries:
        """Return the series that the run wrote. An earlier run's numbers would agree with anything."""
        content = self._written(side)
        if b"\0" in content[:1000]:
            why = "It is not UTF-8 text. Spreadsheets save workbooks, and Unicode text, in other forms."
            raise InputError(f"cannot read {self._given}", why, "Write it as CSV, JSON or text, in UTF-8.")
        stream = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace", newline="")
        if not self._is_table:
            return PrintedNumbers(Witness.METRICS_FILE).read(stream)
        try:
            return tables.series_in_table(stream)
        except csv.Error as error:
            hint = "Check its quotes, or give it another suffix to have it read as text."
            raise InputError(f"cannot read {self._given} as a table", f"{error}.", hint) from None

    @property
    def _is_table(self) -> bool:
        return self._given.suffix.lower() in tables.SUFFIXES

    def _stamp(self) -> tuple[bytes, int]:
        path = self._in_folder
        return (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else (b"", 0)

    def _written(self, side: str) -> bytes:
        """Return the whole file, or if the run only appended to it, the new part under the table's header."""
        if not self._given.is_absolute() and self._in_scratch.is_file():
            return self._in_scratch.read_bytes()
        after = self._stamp()
        if after == self._before:
            hint = "For a file in the job's folder or its scratch folder, give just the name, as in m.csv."
            raise EnvkitError(f"the command did not write {self._given} in {side}", hint=hint)
        old, new = self._before[0], after[0]
        added = new.removeprefix(old)
        if not added or added == new:
            return new
        return old.splitlines(keepends=True)[0] + added if self._is_table else added
