"""CSV tables, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from turnsight.sources.files import read_text
from turnsight_imaging.errors import Error

_MAX_TITLE_ROWS = 20
# A degree sign that was not saved as UTF-8 arrives as U+FFFD.
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?)\s*(?:[°º˚\ufffd]|deg(?:rees?)?)?", re.I)
_OTHER_NAMES = {"azimuth": "azimuth_deg", "elevation": "elevation_deg", "object": "name"}
_PICTURE_COLUMNS = ("file", "filename", "file_name", "image", "stamp")


@dataclass(frozen=True)
class Row:
    """A table's row: its cells by column, and where it stands, for messages."""

    cells: Mapping[str, str]
    place: str

    def text(self, column: str) -> str:
        """The cell's text, which is empty if there is no such column."""
        return self.cells.get(column, "")

    def number(self, column: str, default: float | None = None) -> float:
        """The cell's number, with a decimal point or comma. The default stands in for a missing column only."""
        if column not in self.cells and default is not None:
            return default
        match = _NUMBER.fullmatch(self.text(column).replace("\N{MINUS SIGN}", "-").lstrip("'"))
        if not match or len(match[1]) > 40:
            raise Error(f"{self.place}: {column} is {self.text(column)[:40]!r}: give a number, such as 22.5.")
        return float(match[1].replace(",", "."))


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows below the first line that names the required columns, without the empty ones."""
    text = read_text(path, limit_mb=200)
    try:
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            for cells in islice(reader, _MAX_TITLE_ROWS):
                columns = [_column_name(cell) for cell in cells]
                if required[0] not in columns:  # The first column names a picture, which people call many things.
                    columns = [required[0] if name in _PICTURE_COLUMNS else name for name in columns]
                if set(required) <= set(columns):
                    filled = (cells for cells in reader if "".join(cells).strip())
                    return [_row(columns, cells, f"{path}, line {reader.line_num}") for cells in filled]
    except csv.Error as error:
        raise Error(f"{path}: The table can't be read ({error}): save it as CSV in UTF-8.") from None
    raise Error(f"{path}: No line names the columns {' and '.join(required)}: add one, and save it as CSV in UTF-8.")


def _column_name(cell: str) -> str:
    name = "_".join(re.findall(r"[a-z0-9]+", cell.lower())).replace("degrees", "deg")
    return _OTHER_NAMES.get(name, name)


def _row(columns: list[str], cells: list[str], place: str) -> Row:
    cells = [cell.strip() for cell in cells] + [""] * (len(columns) - len(cells))
    if any(cells[max(index for index, name in enumerate(columns) if name) + 1 :]):
        raise Error(f"{place}: The row has more cells than there are columns: put quotes around decimal commas.")
    named = [name for name in columns if name]
    if len(set(named)) < len(named):
        raise Error(f"{place}: Two columns have the same name: rename one.")
    return Row(dict(zip(columns, cells, strict=False)), place)
