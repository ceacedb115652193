"""Read a CSV file of metrics, as a training script writes it or a spreadsheet saves it."""

import csv
import re
from itertools import chain, islice
from typing import IO

from envkit.compare.numbers import NUMBER, split_at_numbers
from envkit.compare.printed import PrintedNumbers
from envkit.compare.series import Key, RunSeries, Series, Witness

SUFFIXES = (".csv", ".tsv")
_DELIMITERS = ",;\t|"
_ROWS_TO_EXAMINE = 30
_NAME_COLUMNS = ("metric", "name", "key", "tag")
"""In a table with one of these, each row names the metric that its value belongs to."""
_DECIMAL_COMMA = re.compile(r"[-+]?[\d. ]*\d,\d+(?:[eE][-+]?\d+)? ?%?")
_CURRENCY = re.compile(r"[$€£¥] ?")
_ACCOUNTING_NEGATIVE = re.compile(r"^\(([\d.,]+)\)$")


def series_in_table(stream: IO[str]) -> RunSeries:
    """Return a series for each column. Raise csv.Error if the text is no table."""
    start = list(islice(stream, _ROWS_TO_EXAMINE))
    delimiter = max(_DELIMITERS, key=lambda each: _likelihood(start, each))
    titles = PrintedNumbers(Witness.METRICS_FILE)
    found: RunSeries = {}
    rows = csv.reader(chain(start, stream), delimiter=delimiter)
    first_rows = list(islice(rows, _ROWS_TO_EXAMINE))
    above, header, body = _split_at_header(first_rows)
    for row in above:  # a title such as "Best accuracy: 0.91" may hold a result
        titles.add(" ".join(row) + "\n")
    follows_blank_row = False
    for row in chain(body, rows):
        if follows_blank_row and _is_header(row):  # another table begins
            header = [cell.strip() for cell in row]
        else:
            _add_row(row, header, found)
        follows_blank_row = not any(row)
    return {
        key._replace(label=f"title: {key.label}"): series for key, series in titles.series.items()
    } | found


def _is_header(row: list[str]) -> bool:
    return any(row) and not any(_numbers_in(cell) for cell in row)


def _add_row(row: list[str], header: list[str], found: RunSeries) -> None:
    """Add the numbers in a row to the series of their columns."""
    name_column = next((index for index, title in enumerate(header) if title.lower() in _NAME_COLUMNS), None)
    name = row[name_column].strip() if name_column is not None and name_column < len(row) else ""
    for index, cell in enumerate(row):
        if index == name_column or not (numbers := _numbers_in(cell)):
            continue
        title = header[index] if index < len(header) and header[index] else f"column {index + 1}"
        label = name if name and title.lower() == "value" else f"{name} {title}".strip()
        found.setdefault(Key(Witness.METRICS_FILE, label), Series()).values.extend(numbers)


def _likelihood(lines: list[str], delimiter: str) -> tuple[int, bool]:
    """Score a delimiter by the lines that it splits. A comma loses a tie, since it may be a decimal mark."""
    return sum(len(row) > 1 for row in csv.reader(lines, delimiter=delimiter)), delimiter != ","


def _split_at_header(rows: list[list[str]]) -> tuple[list[list[str]], list[str], list[list[str]]]:
    """Return the rows above the header, the columns' titles, and the rows below."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widest = max(widths, default=0)
    for index, row in enumerate(rows):
        if widths[index] > 1 or widths[index] == widest > 0:
            if any(NUMBER.fullmatch(cell.strip()) for cell in row):
                return rows[:index], [], rows[index:]
            return rows[:index], [cell.strip() for cell in row], rows[index + 1 :]
    return [], [], rows


def _numbers_in(cell: str) -> list[float]:
    """Return the numbers in a cell such as 0.91, 0,91, 91.0%, -$1,200.50 or tensor(91.0)."""
    try:
        return [float(cell)]
    except ValueError:
        cell = _CURRENCY.sub("", cell).strip().replace("\N{MINUS SIGN}", "-")
    cell = _ACCOUNTING_NEGATIVE.sub(r"-\1", cell)
    if _DECIMAL_COMMA.fullmatch(cell):
        # 1,234 may be either, but both readings give the same relative difference.
        cell = re.sub(r"[. ]", "", cell).replace(",", ".")
    return [float(number.replace(",", "")) for number in split_at_numbers(cell)[1]]
