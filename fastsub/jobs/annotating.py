"""Adding the answers of several models to whole files, and many shards of them."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Any

from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.io.atomic import StrPath
from fastsub.io.same_file import check_not_an_input
from fastsub.io.streams import find_files
from fastsub.io.tables.layout import Layout
from fastsub.jobs.fields import Field, Fields, LabelAndProbability, Number
from fastsub.jobs.record_writers import copy_records
from fastsub.jobs.scoring import Scorer, class_number
from fastsub.jobs.shards import is_folder, open_outputs
from fastsub.loading import load_kind


def annotate_files(
    models: Mapping[str, Any],
    files: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    text_column: str | int | None = None,
    format: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    skip_bad_rows: bool = False,
    encoding: str = "utf-8",
    batch_size: int | None = None,
    n_threads: int | None = None,
) -> dict[str, int]:
    """Copies each record, unchanged and in its own format, with one more field for each model.

    It is `fastsub annotate`. A regressor's field is its score, and a classifier's is
    `{"label": ..., "probability": ...}`. Workers may each write some shards to one folder.

    Parameters
    ----------
    models : dict
        From each field's name to its model: a `Predictor`, a fitted classifier or regressor, or the
        path of one, ours or fastText's. `(model, label)` or `"path:label"` gives only that label's
        probability. A name that a record already has is an error.
    files : path, or iterable of paths
        Each is JSON Lines, JSON, Parquet, CSV or TSV. A path may be a glob, or "-".
    output : path
        As for `filter_files`.
    text_column, format, separator, header, skip_bad_rows, encoding, batch_size, n_threads
        As for `filter_files`.

    Returns
    -------
    dict
        The number of "records" in all the "files", and how many of the files were "skipped" as
        finished.
    """
    layout = Layout(
        text_column=text_column,
        header=header,
        format=format,
        separator=separator,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    if not (isinstance(models, Mapping) and models and all(isinstance(x, str) for x in models)):
        raise ValueError(f"`models` must be a dict from names to models, not {models!r:.60}")
    is_folder(output, paths := find_files(files))  # a model may take long to load

    @cache
    def load(path: str) -> Any:
        check_not_an_input(output, [path])
        return load_kind(os.path.expanduser(path), "classifier")

    predictors: list[Predictor] = []  # each once, however many fields it gives
    fields, chosen = dict[str, tuple[int, Field]](), []
    for name, given in models.items():
        model, label = _model_and_label(given)
        is_path = isinstance(model, (str, os.PathLike))
        predictor = as_predictor(load(os.fspath(model)) if is_path else model)
        predictors += [predictor] * (predictor not in predictors)
        kind, asker = predictor._head.kind, f"the field {name!r}"
        number = None if label is None else class_number(predictor._head, label, asker)
        is_label = kind.has_classes and label is None
        field = LabelAndProbability(kind) if is_label else Number(kind, number)
        fields[name] = predictors.index(predictor), field
        chosen.append((name, predictors.index(predictor), number))
    added = Fields(fields)
    if twice := [name for name, count in Counter(added.columns).items() if count > 1]:
        raise ValueError(f"two models would write {twice[0]!r}; give one another name")
    scorer = Scorer(*predictors)
    route = scorer.route(layout, batch_size, n_threads)

    def settings() -> object:
        digests = scorer.digests(route.n_threads)
        return [(name, digests[model], number) for name, model, number in chosen]

    with open_outputs(output, paths, route, settings) as run:
        counts = run(partial(copy_records, step=scorer, fields=added))
    return {name: counts[name] for name in ("records", "files", "skipped")}


def _model_and_label(given: Any) -> tuple[Any, Any]:
    """A path and a label may both have colons, so the longest start that is a file is the path."""
    if isinstance(given, tuple) and len(given) == 2:
        return given
    if isinstance(given, str) and not os.path.exists(given):
        for end in reversed(range(len(given))):
            if given[end] == ":" and os.path.exists(os.path.expanduser(given[:end])):
                return given[:end], given[end + 1 :]
    return given, None
