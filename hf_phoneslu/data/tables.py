"""Tables, as spreadsheets and scripts save them, become rows of text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ..errors import PhonesluError, explained

SUFFIXES = (".csv", ".tsv", ".jsonl")
COLUMNS = ("id", "file_name", "phones", "label", "speaker", "text", "split")

OTHER = "other:"  # before the name of any other column, so that it is never taken for one of ours

_HEADER_SEARCH_ROWS = 50


def read_table(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line number. Cells stay text: `01` is not `1`."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise PhonesluError(f'{path}: is a workbook; save it as "CSV UTF-8"')
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise PhonesluError(
            f'{path}: is not a table in the UTF-8 encoding; save it as "CSV UTF-8"'
        ) from None
    return _json_rows(path, text) if path.suffix.lower() == ".jsonl" else _csv_rows(path, text)


def column_name(cell: str) -> str:
    name = re.sub(r"[\s_-]+", "_", cell.strip().lower())
    return "file_name" if name == "filename" else name


def _row(cells: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {OTHER * (name not in COLUMNS) + name: cell.strip() for name, cell in cells if name}


def _json_rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        with explained(f"{path}, line {number}: not a JSON object", ValueError, AttributeError):
            fields = json.loads(line, parse_int=str, parse_float=str).items()
        row = _row((column_name(name), _json_text(value)) for name, value in fields)
        if "file_name" not in row and "phones" not in row:
            raise PhonesluError(f'{path}, line {number}: has neither "file_name" nor "phones"')
        yield number, row


def _json_text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_json_text, value))
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _csv_rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    delimiter, header_index, header = _find_header(path, text)
    for name in COLUMNS:
        if header.count(name) > 1:
            raise PhonesluError(f'{path}: has more than one "{name}" column')
    width = max(index for index, name in enumerate(header, 1) if name)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in islice(reader, header_index + 1, None):
            if any(cell.strip() for cell in cells[width:]):
                raise csv.Error(f"more cells than the header; quote a cell that has {delimiter!r}")
            # Tables that were joined end to end repeat their header.
            if "".join(cells).strip() and [column_name(cell) for cell in cells] != header:
                yield reader.line_num, _row(zip(header, cells + [""] * width, strict=False))
    except csv.Error as error:
        raise PhonesluError(f"{path}, line {reader.line_num}: {error}") from None


def _find_header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The delimiter and row that name the most known columns. A title may stand above."""
    top = text.split("\n", _HEADER_SEARCH_ROWS)[:_HEADER_SEARCH_ROWS]
    with explained(f"{path}: not a table", csv.Error):
        candidates = [
            (delimiter, index, [column_name(cell) for cell in cells])
            for delimiter in ",;\t|"
            for index, cells in enumerate(
                csv.reader(top, delimiter=delimiter, skipinitialspace=True)
            )
        ]
    headers = [found for found in candidates if {"file_name", "phones"} & set(found[2])]
    if not headers:
        raise PhonesluError(f'{path}: has no header row with a "file_name" or "phones" column')
    return max(headers, key=lambda found: len(set(found[2]) & set(COLUMNS)))
