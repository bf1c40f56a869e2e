"""Predicting whole files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fastsub._checks import check_choice, check_integer
from fastsub._lazy import import_extra
from fastsub.inference.answer_columns import answer_column
from fastsub.inference.answers import AnswerSpec
from fastsub.inference.pipeline import Pipeline, Writer
from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.inference.text_writers import DelimitedWriter, JsonWriter
from fastsub.io.atomic import StrPath
from fastsub.io.results import FORMATS
from fastsub.io.same_file import check_not_an_input
from fastsub.io.streams import (
    check_output,
    find_files,
    flush_standard_output,
    format_suffix,
    open_output,
)
from fastsub.io.tables.batches import batch_size_for, is_typed_in, open_texts
from fastsub.io.tables.layout import Layout

_CHARACTERS_AT_ONCE, _NUMBER_CHARACTERS = 1 << 22, 24


def predict_files(
    model: Any,
    files: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    output_format: str | None = None,
    proba: bool = False,
    top: int | None = None,
    threshold: float | None = None,
    keep_columns: bool = False,
    verbatim: bool = False,
    text_column: str | int | None = None,
    format: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    skip_bad_rows: bool = False,
    encoding: str = "utf-8",
    batch_size: int | None = None,
    n_threads: int | None = None,
) -> None:
    """Writes a row for each text of some files, in order and in bounded memory.

    It is `fastsub predict`.

    Parameters
    ----------
    model : Predictor, or a fitted classifier or regressor
        What gives each text its "label" or, if it is a regressor, its "score". A regressor takes no
        `proba`, `top` or `threshold`.
    files : path, or iterable of paths
        Each has a text on each line, or is a table. A path may be a glob, or "-" for standard
        input.
    output : path
        It is replaced only once all is written, and compressed if its suffix says so. "-" is
        standard output.
    output_format : {"tsv", "csv", "jsonl", "parquet"}, optional
        By default it follows the suffix of `output`, and else is "tsv".
    proba : bool, default=False
        Add each class's probability.
    top : int, optional
        In place of the label, write this many of the likeliest classes, with their probabilities.
    threshold : float, optional
        Leave the classes that are less likely than this out of `top`. Alone, it makes `top` 1 or,
        for a multi-label model, the number of classes.
    keep_columns : bool, default=False
        Put the input's columns first.
    verbatim : bool, default=False
        In TSV and CSV, put no apostrophe before a cell that a spreadsheet would take for a formula.
    text_column : str or int, optional
        A name, or a position from 0. By default it is found.
    format, separator, header, sheet, skip_bad_rows, encoding
        As for `fastsub.io.read_labelled`.
    batch_size : int, optional
        Answer this many texts before reading more. Pass 1 if they arrive slowly.
    n_threads : int, optional
        By default, as the model's own `n_threads` says.
    """
    predictor, form = as_predictor(model), choose_format(output, output_format)
    spec = _answer_spec(predictor, proba, top, threshold)
    layout = Layout(
        text_column=text_column,
        header=header,
        format=format,
        separator=separator,
        sheet=sheet,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    check_output(output)
    check_not_an_input(output, paths := find_files(files))
    pipeline = Pipeline(predictor, n_threads)
    usual_size = min(pipeline.usual_size, 1 + _CHARACTERS_AT_ONCE // _row_size(spec))
    with _open_writer(output, form, spec, keep_columns, verbatim) as writer:
        for path in paths:
            size = batch_size_for(path, batch_size, usual_size)
            reads_ahead = batch_size is None and not is_typed_in(path)
            with open_texts(path, layout, size) as opened:
                for _ in pipeline.run(opened, writer, size, reads_ahead):
                    flush_standard_output(output)


def choose_format(output: StrPath, given: str | None) -> str:
    if given is not None:
        check_choice("`output_format`", given, dict.fromkeys(FORMATS.values()))
    elif format_suffix(output) in (".xls", ".xlsx"):
        raise ValueError(f"{output}: fastsub writes .parquet, .tsv, .csv or .jsonl only")
    return given or FORMATS.get(format_suffix(output), "tsv")


def _answer_spec(
    predictor: Predictor, proba: bool, top: int | None, threshold: float | None
) -> AnswerSpec:
    head = predictor._head
    asked = {"proba": proba, "top": top is not None, "threshold": threshold is not None}
    for name in filter(asked.get, asked):
        head.kind.check_has_classes(f"`{name}`")
    if top is None and threshold is None:
        return AnswerSpec(head, bool(proba), 0, 0.0)
    if proba:
        raise ValueError("`proba` gives every class, and so takes no `top` or `threshold`")
    if top is None:
        top = answer_column(head.kind).most_classes
    top = check_integer("`top`", top, 1)
    return AnswerSpec(
        head, False, *predictor._check_top(top, 0.0 if threshold is None else threshold)
    )


def _row_size(spec: AnswerSpec) -> int:
    """At most, in characters. In JSON, every probability has its label beside it."""
    sizes = [len(str(label)) + _NUMBER_CHARACTERS for label in spec.head.classes.tolist()]
    return sum(sizes) if spec.proba else max(sizes) * max(1, spec.top)


@contextmanager
def _open_writer(
    output: StrPath, form: str, spec: AnswerSpec, keeps_columns: bool, verbatim: bool
) -> Iterator[Writer]:
    if form == "parquet":
        import_extra("pyarrow", "parquet", f"{output}: writing Parquet")
        from fastsub.inference.parquet_writer import ParquetAnswerWriter
        from fastsub.io.tables.parquet_writing import open_parquet

        with open_parquet(output) as groups:
            yield ParquetAnswerWriter(groups, spec, keeps_columns)
        return
    with open_output(output) as file:
        if form == "jsonl":
            yield JsonWriter(file, spec, keeps_columns)
        else:
            mark = "," if form == "csv" else "\t"
            yield DelimitedWriter(file, spec, keeps_columns, mark, verbatim)
