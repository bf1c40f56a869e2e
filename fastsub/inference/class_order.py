"""Sorts the classes of a model of fastText's, which has the commonest first."""

from dataclasses import replace

import numpy as np

from fastsub.inference.head import Head
from fastsub.inference.table import Table


def sort_classes(table: Table, head: Head) -> tuple[Table, Head]:
    """Its output layer does the sorting, so the rows are shared, and may be compressed."""
    order = np.argsort(head.classes)
    if (order == np.arange(len(order))).all():
        return table, head
    (block,), splits, counts = table.blocks, head.splits, head.class_counts
    layer = block.output_layer
    if layer is None:  # then there are no more classes than fastText had dimensions
        layer = np.eye(len(order), dtype=np.float32)
    block = replace(block, output_layer=layer.take(order, axis=1))
    return Table([block], table.intercept[order]), replace(
        head,
        kind=head.kind.reordered(order),
        splits=None if splits is None else order.argsort().astype(np.int32)[splits],
        class_counts=None if counts is None else counts[order],
    )
