"""Tables, as other programs write them."""

import csv
import io

import pytest


def csv_text(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def parquet_bytes(frame, **options):
    arrow = pytest.importorskip("pyarrow", reason="needs the parquet extra")
    from pyarrow.parquet import write_table

    file = io.BytesIO()
    write_table(arrow.Table.from_pandas(frame, preserve_index=False), file, **options)
    return file.getvalue()


def workbook_bytes(**sheets):
    pytest.importorskip("python_calamine", reason="needs the excel extra")
    workbook = pytest.importorskip("openpyxl", reason="needs the test-all extra").Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                if isinstance(sheet.cell(number, column, value).value, str):
                    sheet.cell(number, column).data_type = "s"  # and no formula
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()
