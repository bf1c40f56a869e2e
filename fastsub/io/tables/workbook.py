"""The sheets of an Excel or OpenDocument workbook, as the rows that their CSV would have.

calamine makes room for the whole rectangle between a sheet's farthest cells, and aborts the process
if there is none. So it runs in a process of its own (`sheet_printer.py`), with a cap on its memory.
"""

import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from fastsub._lazy import import_extra
from fastsub._limits import MAX_LINE_CHARACTERS, MAX_SHEET_BYTES, MAX_WORKBOOK_BYTES
from fastsub.io.tables.delimited import Row, trimmed_row
from fastsub.io.tables.remarks import Remarks

_PRINTER = Path(__file__).with_name("sheet_printer.py")


def read_sheets(file: BinaryIO, remarks: Remarks) -> Generator[tuple[str, Row], None, None]:
    """Each row with its sheet's name, which is empty if only one is read."""
    import_extra("python_calamine", "excel", f"{remarks.path}: reading a workbook")
    remarks.unit = "row"
    _check_unpacked_size(file, remarks)
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    min_width = 2 if remarks.layout.needs_columns else 1
    sheet, name = remarks.layout.sheet, ""
    wanted = [] if sheet is None else [sheet] if isinstance(sheet, (str, int)) else list(sheet)
    job = json.dumps([wanted, min_width, MAX_SHEET_BYTES, MAX_LINE_CHARACTERS])
    with subprocess.Popen(
        [sys.executable, _PRINTER, job],
        stdin=file,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    ) as printer:
        try:
            for line in printer.stdout or ():
                if not line.endswith(b"\n"):  # it died
                    break
                kind, content = json.loads(line)
                if kind == "rows":
                    yield from ((name, trimmed_row(n, cells, remarks)) for n, cells in content)
                elif kind == "sheet":
                    name = content
                elif kind == "refusal":
                    raise remarks.error(*content)
        except BaseException:
            printer.kill()
            raise
    if printer.returncode:
        raise remarks.error(
            f"it is damaged, or a sheet needs more than {MAX_SHEET_BYTES >> 20:,} MiB of memory, "
            "as one does with a stray cell far from the rest; save the table as CSV"
        )


def join_sheets(rows: Iterator[tuple[str, Row]], remarks: Remarks) -> Iterator[Row]:
    """As one table, for a reader that has one header. Rows are numbered on through the sheets."""
    header, n_before = None, 0
    for name, of_sheet in groupby(rows, itemgetter(0)):
        has_begun, number = False, n_before
        for _, row in of_sheet:
            number, is_first = n_before + row.number, bool(row.cells) and not has_begun
            has_begun |= is_first
            if not (is_first and header):
                header = row.cells if is_first else header
                yield row._replace(number=number)
            elif row.cells != header:
                problem = f"the sheet {name!r} does not start with the same header as the first"
                raise remarks.error(f"{problem}; pass one `sheet` at a time")
        n_before = number


def _check_unpacked_size(file: BinaryIO, remarks: Remarks) -> None:
    with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError, OSError):  # an .xls
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
            raise remarks.error(f"it unpacks to more than {MAX_WORKBOOK_BYTES >> 20:,} MiB")
