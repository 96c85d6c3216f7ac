"""Reading a sheet of an Excel or OpenDocument workbook."""

from __future__ import annotations

import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from spada.errors import SpadaError, nearest, some
from spada.sources import layout
from spada.sources.columns import Column, Style
from spada.sources.layout import Expectation
from spada.sources.records import Records
from spada.study.files import File

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(path: Path, file: File, expected: Expectation) -> Records:
    """Return the data rows of the sheet that the study names or, failing that, of the one that has its columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            if file.table and file.table not in workbook.sheet_names:
                hint = nearest(file.table, workbook.sheet_names, "sheets")
                raise SpadaError(f"{path} has no sheet '{file.table}'", file.table.place, hint)
            sheets = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in ([str(file.table)] if file.table else workbook.sheet_names)
            }
    except (CalamineError, OSError) as error:
        raise SpadaError(f"cannot read {path} as a workbook: {error}", file.path.place) from None
    heads = {
        name: [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=layout.HEAD)]
        for name, sheet in sheets.items()
    }
    filled = [name for name, head in heads.items() if any(map(any, head))]
    fitting = [name for name in filled if any(map(expected.is_met_by, heads[name]))] or filled
    if len(fitting) != 1:
        hint = f'Choose one after the file\'s name, as in: table "{fitting[0]}"' if fitting else ""
        problem = f"holds several sheets: {some(fitting, 12)}" if fitting else "is empty"
        raise SpadaError(f"{path} {problem}", file.path.place, hint)

    (name,) = fitting
    first = layout.header_row(heads[name], expected)
    rows = sheets[name].to_python(skip_empty_area=False)[first + 1 :]
    lines, columns = np.arange(len(rows)) + first + 2, []
    for number, title in enumerate(layout.named(heads[name][first])):
        cells = [row[number] for row in rows]
        # A cell that holds a number is written here with a point, whatever the sheet shows.
        style = Style("." if any(isinstance(cell, float) and cell % 1 for cell in cells) else file.decimal)
        columns.append(Column(title, str(path), pa.array([_text(c) or None for c in cells], pa.string()), lines, style))
    kept, entries = layout.data_rows(columns, expected)
    if titles := [number for number in range(first) if any(heads[name][number])]:
        title = " ".join(heads[name][titles[0]]).strip()
        entries.insert(0, layout.skipped_lines("above the header", [number + 1 for number in titles], title))
    return Records.of_table(str(path), columns, kept, entries, f"the sheet '{name}'")


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}"  # A sheet shows no more digits.
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else str(cell)
