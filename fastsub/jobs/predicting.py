"""Predicting whole files."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fastsub._checks import check_integer
from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.io.atomic import StrPath
from fastsub.io.results import choose_format
from fastsub.io.same_file import check_not_an_input
from fastsub.io.streams import check_output, find_files
from fastsub.io.tables.batches import Batch
from fastsub.io.tables.layout import Layout
from fastsub.jobs.answer_writers import open_answer_writer
from fastsub.jobs.fields import Field, Fields, LabelList, Probabilities, Top, answer_field
from fastsub.jobs.scoring import Scorer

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
    fields = Fields({x.name: (0, x) for x in _fields(predictor, proba, top, threshold)})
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
    scorer = Scorer(predictor, needs_probabilities=len(fields.columns) > 1)
    route = scorer.route(layout, batch_size, n_threads)
    # In JSON, every probability has its label beside it.
    sizes = sorted(len(str(label)) + _NUMBER_CHARACTERS for label in predictor.classes_.tolist())
    row_size = sum(sizes[-len(fields.columns) :])
    route = replace(route, usual_size=min(route.usual_size, 1 + _CHARACTERS_AT_ONCE // row_size))
    none = scorer(Batch([]), 0)
    with open_answer_writer(output, form, fields, keep_columns, verbatim, none) as writer:
        route.run_files(paths, scorer, writer)


def _fields(
    predictor: Predictor, proba: bool, top: int | None, threshold: float | None
) -> list[Field]:
    kind, answer = predictor._head.kind, answer_field(predictor._head.kind)
    asked = {"proba": proba, "top": top is not None, "threshold": threshold is not None}
    for name in filter(asked.get, asked):
        kind.check_has_classes(f"`{name}`")
    if top is None and threshold is None:
        return [answer, Probabilities(kind)] if proba else [answer]
    if proba:
        raise ValueError("`proba` gives every class, and so takes no `top` or `threshold`")
    if top is None:
        top = len(kind.classes) if isinstance(answer, LabelList) else 1
    top = check_integer("`top`", top, 1)
    return [Top(kind, *predictor._check_top(top, 0.0 if threshold is None else threshold))]
