"""A report's rows, as TSV, CSV, JSON Lines or Parquet."""

from collections.abc import Callable
from itertools import accumulate, chain, starmap
from typing import Any

from fastsub._lazy import import_extra
from fastsub.evaluation.tally import Columns
from fastsub.io.atomic import StrPath
from fastsub.io.results import RowFormat, as_json, choose_format, encode
from fastsub.io.streams import check_output, open_output


def check_rows_file(path: StrPath) -> str:
    """Returns its format."""
    check_output(path)
    if (form := choose_format(path, None)) == "parquet":
        import_extra("pyarrow", "parquet", f"{path}: writing Parquet")
    return form


def write_rows(path: StrPath, columns: Columns) -> None:
    form = check_rows_file(path)
    if form == "parquet":
        _write_parquet(path, columns)
        return
    rows = zip(*columns.values(), strict=True)
    if form == "jsonl":
        lines = (as_json(dict(zip(columns, row, strict=True))) for row in rows)
    else:
        cells = RowFormat("," if form == "csv" else "\t")
        spelled = (map(_spelling(cells, name, values), values) for name, values in columns.items())
        lines = (cells.line(row) for row in chain([list(columns)], zip(*spelled, strict=True)))
    with open_output(path) as file:
        file.writelines(encode(f"{line}\n") for line in lines)


def _spelling(cells: RowFormat, name: str, values: list[Any]) -> Callable[[Any], str]:
    """As in `fastsub predict`, labels have commas between them, unless one has a comma."""
    if name == "text":
        return lambda text: cells.text(text if isinstance(text, str) else " ".join(text))
    if name.endswith("probability"):
        return "{:.4f}".format
    if _are_lists(values) and not any("," in str(label) for label in chain.from_iterable(values)):
        return lambda labels: cells.value(",".join(map(str, labels)))
    return cells.value


def _write_parquet(path: StrPath, columns: Columns) -> None:
    import pyarrow as pa

    from fastsub.io.tables.parquet_writing import as_column, kind_of, open_parquet

    def as_array(name: str, values: list[Any]) -> Any:
        if not _are_lists(values):
            return as_column(name, values, kind_of(values))
        items = as_array(name, list(chain.from_iterable(values)))
        return pa.ListArray.from_arrays([0, *accumulate(map(len, values))], items)

    with open_parquet(path) as groups:
        groups.write(pa.record_batch(list(starmap(as_array, columns.items())), list(columns)))


def _are_lists(values: list[Any]) -> bool:
    return set(map(type, values)) == {list}
