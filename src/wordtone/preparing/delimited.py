"""CSV as spreadsheets save it and people type it."""

import ast
import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from wordtone.errors import DataError
from wordtone.pictures import is_picture_name
from wordtone.preparing.columns import Columns, key_of

_HEADER_LINES = 20


def from_csv(path: Path, text: str, columns: Columns) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row, after the place to name in a message."""
    lines = io.StringIO(text, newline=None).readlines()
    start, delimiter, keys = _header(path, lines, columns)
    ends_in_text = keys[-1] in columns.of_texts(keys)
    rows, end = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True), start
    try:
        for row in rows:
            number, end = end + 1, start + rows.line_num
            if any(cell.strip() for cell in row[len(keys) :]):
                typed = lines[number - 1].split(delimiter, len(keys) - 1)
                if not (ends_in_text and end == number and all(cell.lstrip()[:1] != '"' for cell in typed)):
                    raise DataError(f"{path}, line {number}: more cells than columns; put each caption in quotes")
                row = [*typed[:-1], typed[-1].strip().rstrip(delimiter)]  # a caption typed without quotes
            if any(cell.strip() for cell in row):
                yield f"line {number}", dict.fromkeys(keys) | dict(zip(keys, map(_cell, row), strict=False))
    except csv.Error as error:
        raise DataError(f"{path}, line {end + 1}: not valid CSV ({error}); check its quotes") from error


def _header(path: Path, lines: list[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The first line of data, the delimiter and the columns' keys. Titles may stand above the header."""
    readings = [
        (number, delimiter, cells)
        for number, line in enumerate(lines[:_HEADER_LINES])
        for delimiter in "\t|;,"
        if len(cells := _cells(line, delimiter)) > 1
    ]
    for number, delimiter, cells in readings:
        if number == 0 and len(cells) == 2 and is_picture_name(cells[0]) and columns == Columns():
            return 0, delimiter, ["filename", "text"]
    headers = [(number + 1, delimiter, [key_of(cell) for cell in cells]) for number, delimiter, cells in readings]
    if not (headers := [header for header in headers if columns.of_file(header[2])]):
        raise DataError(
            f"{path}: expected a header with the columns {columns.file or 'file_name'} and {columns.text or 'text'}, "
            f"not {lines[0].strip()[:80]!r}; name others with --file-column and --text-column"
        )
    start, delimiter, keys = max(headers, key=lambda header: bool(columns.of_texts(header[2])))
    return start, delimiter, [key + str(at) if key in keys[:at] else key for at, key in enumerate(keys)]


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000].rstrip().rstrip(delimiter)], delimiter=delimiter), [])


def _cell(cell: str) -> str | list[str]:
    """pandas writes a list of captions as Python does."""
    cell = cell.strip()
    if cell.startswith(("['", '["')):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return [str(text) for text in ast.literal_eval(cell)]
    return cell
