"""Read a CSV file that has a text column and a label column."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from envkit.errors import InputError

TEXT_COLUMNS = ("text", "sentence", "review", "content")
LABEL_COLUMNS = ("label", "labels", "class", "category", "sentiment")
_DELIMITERS = ",;\t|"
_LONGEST_TEXT = 2**31 - 1
_HEADER_WITHIN = 20


def read_labelled_text(path: Path) -> list[tuple[str, str]]:
    """Return each row's text and label, or raise InputError with the line of the first fault.

    Labels are case-folded. Blank rows and repeats of the header are skipped.
    """
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text", hint="Save it as CSV in UTF-8 ('CSV UTF-8' in a spreadsheet)."
        ) from None
    csv.field_size_limit(_LONGEST_TEXT)
    start, delimiter, header = _find_header(path, lines)
    text_at = _column(header, TEXT_COLUMNS)
    label_at = _column(header, LABEL_COLUMNS)
    width = max(index for index, title in enumerate(header) if title) + 1  # a header may end with a comma
    samples = []
    for number, cells in _rows(path, lines, start + 1, delimiter):
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if any(cells[width:]):
            raise InputError(
                f"{path}, line {number}: {len(cells)} columns, where the header has {width}",
                f"A text that holds {delimiter!r} is split there unless it is quoted.",
                "Put the text in double quotes.",
            )
        cells += [""] * width  # pad a short row
        for column, at in (("text", text_at), ("label", label_at)):
            if not cells[at]:
                raise InputError(
                    f"{path}, line {number}: the {column} is empty",
                    "Every row needs a text and a label.",
                    "Fill it in, or delete the row.",
                )
        samples.append((cells[text_at], cells[label_at].casefold()))
    return samples


def _column(header: list[str], names: tuple[str, ...]) -> int:
    return next(header.index(name) for name in names if name in header)


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Return the index, delimiter and cells of the first line that names both columns."""
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if set(header) & set(TEXT_COLUMNS) and set(header) & set(LABEL_COLUMNS):
                return index, delimiter, header
    first = next((line.strip() for line in lines if line.strip()), "")
    raise InputError(
        f"{path} has no header that names a text and a label column in its first {_HEADER_WITHIN} lines",
        f"It begins {first[:80]!r}." if first else "It is empty.",
        "Make its first line `text,label`.",
    )


def _rows(path: Path, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's cells, with the number of the line on which it begins."""
    # Strict, or one stray quote would swallow the rows after it.
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: a double quote is out of place",
            f"The CSV reader says: {error}.",
            'Put the whole text in double quotes, and write a quote inside it as "".',
        ) from None
