"""The command that applies a classifier: predict."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import fastsub as fs
from fastsub.cli import options, output, texts
from fastsub.cli.options import Arguments, Commands
from fastsub.cli.texts import Batch
from fastsub.io.results import FORMATS, RowFormat
from fastsub.io.streams import check_output, find_files, format_suffix, open_output
from fastsub.io.tables.layout import Key
from fastsub.loading import load_kind

Probabilities = NDArray[np.float64]

_CHARACTERS_AT_ONCE, _NUMBER_CHARACTERS = 1 << 22, 24


def add_commands(commands: Commands) -> None:
    example = "model.safetensors tweets.csv --keep-columns -o labelled.csv"
    parser = options.add_command(commands, "predict", predict, example)
    parser.add_argument("model", help="a classifier")
    texts.add_text_options(parser, owns_format=False)
    group = parser.add_argument_group("the output, which has a row for each text")
    options.add_result_file(group)
    group.add_argument(
        "--format", choices=["tsv", "csv", "jsonl"], help="default: by suffix, or else tsv"
    )
    group.add_argument("--proba", action="store_true", help="add each class's probability")
    group.add_argument("--keep-columns", action="store_true", help="copy the input's columns")
    options.add_verbatim(group)
    options.add_threads(parser)


def predict(arguments: Arguments) -> None:
    """Print the label of each text."""
    if arguments.json and arguments.format not in (None, "jsonl"):
        raise ValueError(f"--json and --format {arguments.format} disagree")
    suffix = format_suffix(arguments.output)
    form = "jsonl" if arguments.json else arguments.format or FORMATS.get(suffix, "tsv")
    if not arguments.format and suffix in (".xls", ".xlsx", ".parquet"):
        raise ValueError(f"{arguments.output}: predict writes .tsv, .csv or .jsonl only")
    check_output(arguments.output)
    find_files(arguments.files or "-")
    model: fs.Predictor = load_kind(arguments.model, "classifier")
    model.n_threads = arguments.n_threads
    settings = model.classes_.tolist(), arguments.proba, arguments.keep_columns
    cells = RowFormat("," if form == "csv" else "\t", arguments.verbatim)
    rows = _JsonRows(*settings) if form == "jsonl" else _TableRows(*settings, cells)
    # In JSON, every probability has its label beside it.
    row_size = sum(len(str(label)) + _NUMBER_CHARACTERS for label in settings[0])
    size = 1 + _CHARACTERS_AT_ONCE // row_size if arguments.proba else model._batch_size
    with open_output(arguments.output) as file:
        for batch in texts.batches(arguments, size, arguments.keep_columns):
            probabilities = model.predict_proba(batch.texts)
            labels = model._head.label_list(probabilities)
            file.write(output.encode(rows.format(batch, labels, probabilities)))
            if arguments.output == "-":
                file.flush()


class _JsonRows:
    def __init__(self, classes: list[Any], with_proba: bool, keeps_columns: bool) -> None:
        self._classes, self._with_proba, self._keeps_columns = classes, with_proba, keeps_columns

    def format(self, batch: Batch, labels: list[Any], probabilities: Probabilities) -> str:
        records = _input_cells(batch) if self._keeps_columns else [{} for _ in batch.texts]
        columns = batch.table.columns if batch.table and self._keeps_columns else []
        for record, label, row in zip(records, labels, probabilities, strict=True):
            taken = {*columns, *record}
            record[_free_name("label", taken)] = label
            if self._with_proba:
                by_class = dict(zip(self._classes, row.tolist(), strict=True))
                record[_free_name("probabilities", taken)] = by_class
        return "".join(f"{output.as_json(record)}\n" for record in records)


class _TableRows:
    def __init__(
        self, classes: list[Any], with_proba: bool, keeps_columns: bool, form: RowFormat
    ) -> None:
        self._classes, self._with_proba, self._keeps_columns = classes, with_proba, keeps_columns
        self._cells = {label: form.value(label) for label in classes}
        self._has_commas = any("," in str(label) for label in classes)
        self._form = form
        self._columns: list[Key] | None = None

    def format(self, batch: Batch, labels: list[Any], probabilities: Probabilities) -> str:
        header = self._start(batch) if self._columns is None else []
        rows = [[self._label_cell(label)] for label in labels]
        if self._with_proba:
            for row, values in zip(rows, probabilities.tolist(), strict=True):
                row += map("{:.4f}".format, values)
        if self._keeps_columns:
            rows = [kept + row for kept, row in zip(self._kept(batch), rows, strict=True)]
        return self._form.join(header + rows)

    def _label_cell(self, label: Any) -> str:
        """Several labels have commas between them or, if any class has a comma, are a JSON list."""
        if not isinstance(label, list):
            return self._cells[label]
        return self._form.value(label if self._has_commas else ",".join(map(str, label)))

    def _start(self, batch: Batch) -> list[list[str]]:
        """Returns the header: there is one if the kept columns had one, or with probabilities."""
        columns: list[Key] = batch.table.columns if batch.table else ["text"]
        self._columns = columns if self._keeps_columns else []
        if not (
            self._with_proba or (self._keeps_columns and batch.table and batch.table.has_names)
        ):
            return []
        names = dict.fromkeys(map(str, self._columns))
        for name in ["label", *self._classes] if self._with_proba else ["label"]:
            names[_free_name(str(name), names)] = None
        return [list(map(self._form.value, names))]

    def _kept(self, batch: Batch) -> list[list[str]]:
        columns, records = dict.fromkeys(self._columns or ()), _input_cells(batch)
        if late := {key for record in records for key in record} - columns.keys():
            raise ValueError(
                f"the column {late.pop()!r} is not in the first rows of the input, so the output "
                "has no place for it; use --format jsonl"
            )
        form = self._form
        writers = [(key, form.text if key == batch.text_column else form.value) for key in columns]
        return [[write(cells.get(key)) for key, write in writers] for cells in records]


def _input_cells(batch: Batch) -> list[dict[Key, Any]]:
    if batch.table is None or batch.records is None:
        return [{"text": text} for text in batch.texts]
    blank = {} if batch.table.is_typed else dict.fromkeys(batch.table.columns, "")
    return [blank | record.cells for record in batch.records]


def _free_name(name: str, taken: Any) -> str:
    """The input's own `label` keeps its name."""
    while name in taken:
        name = f"predicted_{name}"
    return name
