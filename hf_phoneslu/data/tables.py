"""Tables, as spreadsheets and scripts save them, become rows of text."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ..errors import MALFORMED, PhonesluError, explained, few
from ..labels import SLOT_PREFIX

SUFFIXES = ".csv", ".tsv", ".jsonl"
WORKBOOKS = ".xlsx", ".xls", ".ods"
COLUMNS = ("id", "file_name", "phones", "label", "speaker", "text", "split", "start", "end")
# Other usual names, which count where a table lacks ours.
_ALIASES = {
    "file_name": "filename file path filepath file_path audio audio_path audio_file audio_filepath "
    "wav wav_filename",
    "label": "intent command class",
    "speaker": "speaker_id speakerid client_id",
    "text": "sentence transcript transcription",
    "start": "start_time begin",
    "end": "end_time",
}

OTHER = "other:"  # before the name of any other column, so that it is never taken for one of ours

_HEADER_SEARCH_ROWS = 50


def read_table(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line number. Cells stay text: `01` is not `1`."""
    if path.suffix.lower() in WORKBOOKS:
        return _workbook_rows(path)
    content = path.read_bytes()
    try:
        text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeDecodeError:
        raise PhonesluError(
            f'{path}: is not a table in UTF-8 or UTF-16; save it as "CSV UTF-8"'
        ) from None
    return _json_rows(path, text) if path.suffix.lower() == ".jsonl" else _csv_rows(path, text)


def column_name(cell: str) -> str:
    if cell.strip().lower().startswith(SLOT_PREFIX):  # a slot's name stays as it was typed
        return SLOT_PREFIX + unicodedata.normalize("NFC", cell.strip()[len(SLOT_PREFIX) :].strip())
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def aliases(name: str) -> list[str]:
    return _ALIASES.get(name, "").split()


def our_names(table: object, cells: Iterable[str]) -> list[str]:
    """A header, with each of our columns under our name for it."""
    names = list(map(column_name, cells))
    for ours in _ALIASES:
        found = [name for name in names if name in aliases(ours)]
        if ours == "file_name" and "phones" in names:  # its other paths need not lead anywhere
            found = [name for name in found if name == "filename"]
        if ours in names or not found:
            continue
        if len(found) == 1:
            names[names.index(found[0])] = ours
        elif ours != "text":
            raise PhonesluError(f'{table}: has both {few(found)}; name the right one "{ours}"')
    return names


def _row(cells: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {OTHER * (not _is_ours(name)) + name: cell.strip() for name, cell in cells if name}


def _is_ours(name: str) -> bool:
    return name in COLUMNS or name.startswith(SLOT_PREFIX)


def _json_rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        with explained(f"{path}, line {number}: not a JSON object", *MALFORMED):
            fields = json.loads(line, parse_int=str, parse_float=str)
            if isinstance(fields.get("slots"), dict):
                fields |= {SLOT_PREFIX + name: x for name, x in fields.pop("slots").items()}
            row = _row(zip(our_names(path, fields), map(_json_text, fields.values()), strict=True))
        if "file_name" not in row and "phones" not in row:
            raise PhonesluError(f'{path}, line {number}: has neither "file_name" nor "phones"')
        yield number, row


def _json_text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_json_text, value))
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _csv_rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    top = text.split("\n", _HEADER_SEARCH_ROWS)[:_HEADER_SEARCH_ROWS]
    with explained(f"{path}: not a table", csv.Error):
        readings = {d: list(csv.reader(top, delimiter=d, skipinitialspace=True)) for d in ",;\t|"}
    delimiter, index = _find_header(path, readings)
    # Common Voice leaves the quotation marks of its sentences bare.
    bare = delimiter == "\t" and "client_id" in readings[delimiter][index]
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
    )
    try:
        yield from _rows(path, ((reader.line_num, cells) for cells in islice(reader, index, None)))
    except csv.Error as error:
        raise PhonesluError(f"{path}, line {reader.line_num}: {error}") from None


def _workbook_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    with explained(f"{path}: not a workbook", CalamineError):
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        sheets = {
            name: [
                list(map(_cell_text, row)) for row in book.get_sheet_by_name(name).to_python(False)
            ]
            for name in book.sheet_names
        }
    if len(tables := [name for name, rows in sheets.items() if _headers(rows)]) > 1:
        raise PhonesluError(f"{path}: has a table on each of the sheets {few(tables)}; keep one")
    sheet, index = _find_header(path, sheets)
    return _rows(path, islice(enumerate(sheets[sheet], 1), index, None))


def _cell_text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _rows(
    path: Path, lines: Iterator[tuple[int, list[str]]]
) -> Iterator[tuple[int, dict[str, str]]]:
    """The first line is the header."""
    written = list(map(column_name, next(lines)[1]))
    header = our_names(path, written)
    for name in filter(_is_ours, header):
        if header.count(name) > 1:
            raise PhonesluError(f'{path}: has more than one "{name}" column')
    width = max(index for index, name in enumerate(header, 1) if name)
    for number, cells in lines:
        if (
            len(cells) > width
            and path.suffix.lower() not in WORKBOOKS
            and "".join(cells[width:]).strip()
        ):
            cause = "more cells than the header; quote a cell that holds the delimiter"
            raise PhonesluError(f"{path}, line {number}: {cause}")
        # Tables that were joined end to end repeat their header.
        if "".join(cells[:width]).strip() and list(map(column_name, cells)) != written:
            yield number, _row(zip(header, cells + [""] * width, strict=False))


def _headers(rows: list[list[str]]) -> dict[int, int]:
    """Each row that could be the header, and how many known columns it names."""
    known = {name for ours in COLUMNS for name in (ours, *aliases(ours))}
    needed = {"phones", "file_name", *aliases("file_name")}
    names = (set(map(column_name, row)) for row in rows[:_HEADER_SEARCH_ROWS])
    return {index: len(row & known) for index, row in enumerate(names) if row & needed}


def _find_header(path: Path, readings: dict[str, list[list[str]]]) -> tuple[str, int]:
    """The reading and row that name the most known columns. A title may stand above."""
    counts = {(key, i): n for key, rows in readings.items() for i, n in _headers(rows).items()}
    if not counts:
        raise PhonesluError(f'{path}: has no header row with a "file_name" or "phones" column')
    return max(counts, key=counts.__getitem__)
