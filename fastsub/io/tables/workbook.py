"""A sheet of an Excel or OpenDocument workbook, as the rows that its CSV would have.

calamine makes room for the whole rectangle between a sheet's farthest cells, and aborts the process
if there is none. So it runs in a process of its own (`sheet_printer.py`), with a cap on its memory.
"""

import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from fastsub._lazy import import_extra
from fastsub._limits import MAX_LINE_CHARACTERS, MAX_SHEET_BYTES, MAX_WORKBOOK_BYTES
from fastsub.io.tables.delimited import Row, trimmed_row
from fastsub.io.tables.remarks import Remarks

_PRINTER = Path(__file__).with_name("sheet_printer.py")


def read_sheet(file: BinaryIO, remarks: Remarks) -> Generator[Row, None, None]:
    import_extra("python_calamine", "excel", f"{remarks.path}: reading a workbook")
    remarks.unit = "row"
    _check_unpacked_size(file, remarks)
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    min_width = 2 if remarks.layout.needs_columns else 1
    job = json.dumps([remarks.layout.sheet, min_width, MAX_SHEET_BYTES, MAX_LINE_CHARACTERS])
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
                    yield from (trimmed_row(number, cells, remarks) for number, cells in content)
                elif kind == "sheets":
                    others = f"{content[1:]!r:.200}"
                    remarks.warn(f"took `sheet={content[0]!r}`, but it has {others} too; pass one")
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


def _check_unpacked_size(file: BinaryIO, remarks: Remarks) -> None:
    with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError, OSError):  # an .xls
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
            raise remarks.error(f"it unpacks to more than {MAX_WORKBOOK_BYTES >> 20:,} MiB")
