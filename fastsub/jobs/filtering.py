"""Filtering whole files, and many shards of them."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.head import Head
from fastsub.inference.predictor import as_predictor
from fastsub.io.atomic import StrPath
from fastsub.io.streams import find_files
from fastsub.io.tables.batches import Batch
from fastsub.io.tables.layout import Layout
from fastsub.jobs.best import keep_best
from fastsub.jobs.fields import Number
from fastsub.jobs.record_writers import copy_records
from fastsub.jobs.scoring import Scorer, Scores, class_number
from fastsub.jobs.shards import open_outputs

Conditions = list[tuple[int, float | None]]  # a class's number, and the probability that it needs


def filter_files(
    model: Any,
    files: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    keep: Any = None,
    drop: Any = None,
    at_least: float | None = None,
    best: float | None = None,
    text_column: str | int | None = None,
    format: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    skip_bad_rows: bool = False,
    encoding: str = "utf-8",
    batch_size: int | None = None,
    n_threads: int | None = None,
) -> dict[str, Any]:
    """Copies the records that a model keeps, unchanged and in their own format.

    It is `fastsub filter`.

    Parameters
    ----------
    model, files
        As for `predict_files`.
    output : path
        A folder, which gets a file for each input, if it is one, ends in "/", or there are several
        inputs. A rerun skips those files that are finished, and still current. Else it is one file,
        or "-" for standard output.
    keep : label, list of labels, or dict, optional
        Keep only the records that are given one of these labels. A dict has the probability that
        each needs instead, or None.
    drop : label, list of labels, or dict, optional
        Likewise, those to leave out, whatever `keep` says.
    at_least : float, optional
        Keep the records with at least this score. A classifier's score is its probability of the
        one label in `keep`.
    best : float, optional
        Keep this share of the records, from 0 to 1: those with the highest scores in all the files
        together. Of equal scores the earliest are kept, with the files in the order of their paths.
    text_column, format, separator, header, skip_bad_rows, encoding, batch_size, n_threads
        As for `predict_files`. A record whose text is missing or null is a bad row.

    Returns
    -------
    dict
        The numbers of "records" and of those "kept", in all the "files", and how many of the files
        were "skipped" as finished. With `best`, also the "threshold", which is the lowest score
        kept, and a "histogram" of all the scores, with its "edges" and "counts".
    """
    predictor = as_predictor(model)
    layout = Layout(
        text_column=text_column,
        header=header,
        format=format,
        separator=separator,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    head, paths = predictor._head, find_files(files)
    keep, drop = _conditions(head, "keep", keep), _conditions(head, "drop", drop)
    is_ranked = at_least is not None or best is not None
    if is_ranked:
        score = _score_to_rank(head, keep, drop, at_least, best)
    elif not (keep or drop):
        hint = "name a class with `keep` or `drop`"
        raise ValueError(
            hint if head.kind.has_classes else "a regressor needs `at_least` or `best`"
        )
    needs_probabilities = is_ranked or any(least is not None for _, least in keep + drop)
    scorer = Scorer(predictor, needs_probabilities=needs_probabilities)
    route = scorer.route(layout, batch_size, n_threads)

    def settings() -> object:
        return scorer.digests(1), keep, drop, None if at_least is None else float(at_least)

    def ranked(batch: Batch, n_before: int) -> NDArray[np.float64]:
        return score.values(scorer(batch, n_before)[0])

    def keeps(batch: Batch, n_before: int) -> NDArray[np.bool_]:
        if at_least is not None:
            return ranked(batch, n_before) >= at_least
        (scores,) = scorer(batch, n_before)
        is_kept = ~_meets(head, drop, scores)
        return is_kept & _meets(head, keep, scores) if keep else is_kept

    if best is not None:
        return keep_best(float(best), route, paths, output, ranked, settings())
    with open_outputs(output, paths, route, settings) as run:
        return run(partial(copy_records, step=keeps))


def _score_to_rank(
    head: Head, keep: Conditions, drop: Conditions, at_least: Any, best: Any
) -> Number:
    option = "`best`" if at_least is None else "`at_least`"
    if drop or not (at_least is None or best is None):
        raise ValueError(f"{option} takes no {'`drop`' if drop else '`best`'}")
    if head.kind.has_classes and [least for _, least in keep] != [None]:
        raise ValueError(f"{option} goes by one label's probability; name just that with `keep`")
    given = best if at_least is None else at_least
    if not isinstance(given, Real) or isinstance(given, bool) or math.isnan(given):
        raise ValueError(f"{option} must be a number, not {given!r:.40}")
    if (at_least is None or keep) and not 0 <= float(given) <= 1:
        raise ValueError(f"{option} must be from 0 to 1 here, such as 0.1, not {given!r}")
    return Number(head.kind, keep[0][0] if keep else None)


def _meets(head: Head, conditions: Conditions, scores: Scores) -> NDArray[np.bool_]:
    """Whether each text meets any of them."""
    meets = np.zeros(len(scores.chosen), bool)
    for number, least in conditions:
        if least is not None:
            meets |= scores.probabilities[:, number] >= least
        else:
            meets |= head.kind.indicators(scores.chosen)[:, number]
    return meets


def _conditions(head: Head, option: str, given: Any) -> Conditions:
    if not isinstance(given, Mapping):
        is_list = isinstance(given, Iterable) and not isinstance(given, str)
        given = dict.fromkeys(given if is_list else [] if given is None else [given])
    conditions = Conditions()
    for label, least in given.items():
        number = class_number(head, label, f"`{option}`")
        if not (least is None or (isinstance(least, Real) and 0 <= float(least) <= 1)):
            raise ValueError(f"`{option}` needs a probability, from 0 to 1, not {least!r:.40}")
        conditions.append((number, None if least is None else float(least)))
    return sorted(conditions, key=str)
