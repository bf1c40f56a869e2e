"""Reads a message's shares of the classes.

`targets` is the columns, values and offsets of a `TargetMatrix` whose columns rise along each row.
An array that would say nothing is left empty, so that a caller's labels are used as they are:

- with no values, each share is 1;
- with no columns, a row has a share for every class;
- with no offsets, a row has one column, or else every class.
"""

from typing import Any

import numpy as np

from fastsub.cuda.device.basics import ONE, WARP, ZERO, at, inline, lane_id, span_of


@inline
def row_span(targets: Any, message: int, n_classes: int) -> Any:
    columns, _, offsets = targets
    if offsets.size:
        return span_of(offsets, message)
    if columns.size:
        return np.int64(message), np.int64(message + 1)
    return np.int64(message * n_classes), np.int64((message + 1) * n_classes)


@inline
def share_at(values: Any, entry: int) -> Any:
    return values[at(entry)] if values.size else ONE


@inline
def sum_shares(targets: Any, span: Any) -> Any:
    total = ZERO
    for entry in range(span[0], span[1]):
        total += share_at(targets[1], entry)
    return total


@inline
def next_shares(targets: Any, entry: int, end: int, first: int) -> Any:
    """Each lane's share of class `first + lane`, and the first entry of any later class."""
    (columns, values, _), share = targets, ZERO
    if not columns.size:
        if entry + lane_id() < end:
            share = values[at(entry + lane_id())]
        return share, entry + WARP
    while entry < end and columns[at(entry)] < first + WARP:
        if columns[at(entry)] == first + lane_id():
            share += share_at(values, entry)
        entry += 1
    return share, entry
