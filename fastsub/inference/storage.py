"""A classifier's file, in each of its versions. Reading checks all that C relies on."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import all_finite, check_choice, check_integer
from fastsub._limits import MAX_BLOCKS, MAX_CLASSES
from fastsub._native import text as native
from fastsub.inference.head import Head, restore_classes
from fastsub.inference.rows import ByteRows, Floats, Rows, SparseRows
from fastsub.inference.table import Block, Table
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container, write_container
from fastsub.text.features import Features
from fastsub.text.tokenizer import Tokenizer, describe_tokenizer, restore_tokenizer
from fastsub.text.vocabulary import Vocabulary


def write_classifier(path: StrPath, tokenizer: Tokenizer, table: Table, head: Head) -> None:
    vocabularies = list(dict.fromkeys(block.features.vocabulary for block in table.blocks))
    arrays: dict[str, NDArray[Any] | None] = {
        "intercept": table.intercept,
        "class_weight": head.class_weight,
        "thresholds": head.thresholds,
    }
    # Beside 8-bit or sparse rows, a hash table would be much of the file, and is soon built again.
    of_floats = {b.features.vocabulary for b in table.blocks if isinstance(b.rows, np.ndarray)}
    for number, own in enumerate(vocabularies):
        arrays |= own.to_arrays(with_slots=own in of_floats, prefix=f"vocabulary{number}.")
    for number, block in enumerate(table.blocks):
        arrays |= {f"block{number}.{name}": a for name, a in _arrays_of(block).items()}
    blocks = [
        {
            "features": block.features.kind,
            "vocabulary": vocabularies.index(block.features.vocabulary),
            "pooling": block.pooling,
            "width": block.width,
        }
        for block in table.blocks
    ]
    params = {
        "blocks": blocks,
        "classes": head.classes.tolist(),
        "tokenizer": describe_tokenizer(tokenizer),
        "hash_version": native.HASH_VERSION,
    }
    write_container(path, "classifier", params, {n: a for n, a in arrays.items() if a is not None})


def header_bytes(table: Table, head: Head) -> int:
    """At most this much of a file is not in the arrays of its blocks."""
    labels = json.dumps(json.dumps(head.classes.tolist()))
    return len(labels) + 32 * len(head.classes) + 1024 * (1 + len(table.blocks))


def _arrays_of(block: Block) -> dict[str, NDArray[Any] | None]:
    features, rows = block.features, block.rows
    arrays = {"scopes": features.scopes, "keys": features.keys, "last_step": block.last_step}
    if isinstance(rows, SparseRows):
        return arrays | {"values": rows.values, "starts": rows.starts, "columns": rows.columns}
    return arrays | ({"codes": rows.codes} if isinstance(rows, ByteRows) else {"rows": rows})


def read_classifier(container: Container) -> tuple[Tokenizer, Table, Head]:
    """Reads everything and maps nothing, so that a server survives its file being replaced."""
    classes = restore_classes(container.params["classes"])
    blocks = container.reader({1: _read_version_1, 2: _read_version_2})(container, len(classes))
    table = Table(blocks, _read_weights(container, "intercept", len(classes)))
    decisions = {
        name: container.read(name, np.float64, len(classes))
        for name in ("class_weight", "thresholds")
        if name in container
    }
    if not all(map(all_finite, decisions.values())):
        raise ValueError("its weights are damaged")
    return restore_tokenizer(container.params["tokenizer"]), table, Head(classes, **decisions)


def _read_version_1(container: Container, n_classes: int) -> list[Block]:
    """One table of words, whose rows are logits, or else activations that Y turns into them."""
    features = _read_features(container, "", "words", Vocabulary.from_container(container))
    Y = _read_weights(container, "Y", n_classes, None)
    rows = _read_weights(container, "table", 1 + len(features), min(Y.shape))
    check_choice("pooling", container.params["pooling"], ["sum", "mean"])
    last_step = Y.T.copy() if rows.shape[1] < n_classes else None
    return [Block(features, container.params["pooling"], rows, last_step)]


def _read_version_2(container: Container, n_classes: int) -> list[Block]:
    descriptions = container.params["blocks"]
    check_integer("the number of blocks", len(descriptions), 1, MAX_BLOCKS)
    vocabularies = {
        number: Vocabulary.from_container(container, prefix=f"vocabulary{number}.")
        for number in {description["vocabulary"] for description in descriptions}
    }
    blocks = []
    for number, description in enumerate(descriptions):
        prefix, vocabulary = f"block{number}.", vocabularies[description["vocabulary"]]
        features = _read_features(container, prefix, description["features"], vocabulary)
        blocks.append(_read_block(container, prefix, description, features, n_classes))
    return blocks


def _read_features(
    container: Container, prefix: str, kind: str, vocabulary: Vocabulary
) -> Features:
    check_choice("a kind of feature", kind, native.FEATURE_KINDS)
    if kind != "words":
        return Features(kind, vocabulary, keys=container.read(f"{prefix}keys", np.uint64, None))
    if f"{prefix}scopes" not in container:
        return Features(kind, vocabulary)
    return Features(kind, vocabulary, container.read(f"{prefix}scopes", np.uint8, len(vocabulary)))


def _read_block(
    container: Container,
    prefix: str,
    description: dict[str, Any],
    features: Features,
    n_classes: int,
) -> Block:
    pooling, n_rows = description["pooling"], 1 + len(features)
    check_choice("pooling", pooling, native.POOLINGS)
    width = check_integer("a block's width", description["width"], 1, MAX_CLASSES + 1)
    rows: Rows
    if f"{prefix}codes" in container:
        rows = ByteRows(container.read(f"{prefix}codes", np.uint8, n_rows, width + 1))
    elif f"{prefix}rows" in container or pooling == "window":
        rows = _read_weights(container, f"{prefix}rows", n_rows, width)
    else:
        rows = _read_sparse_rows(container, prefix, n_rows, width)
    last_step = None
    if f"{prefix}last_step" in container:
        last_step = _read_weights(container, f"{prefix}last_step", None, n_classes)
    block = Block(features, pooling, rows, last_step)
    is_ragged = pooling == "window" and width % 3
    if is_ragged or block.n_pooled != (n_classes if last_step is None else len(last_step)):
        raise ValueError("its weights do not fit its classes")
    return block


def _read_sparse_rows(container: Container, prefix: str, n_rows: int, width: int) -> SparseRows:
    values = _read_weights(container, f"{prefix}values", None)
    starts = container.read(f"{prefix}starts", np.int64, n_rows + 1)
    columns = container.read(f"{prefix}columns", np.int32, len(values))
    if not (
        starts[0] == 0
        and starts[-1] == len(values)
        and np.all(starts[:-1] <= starts[1:])
        and 0 <= columns.min(initial=0) <= columns.max(initial=0) < width
    ):
        raise ValueError("its sparse rows are damaged")
    return SparseRows(width, values, starts, columns)


def _read_weights(container: Container, name: str, *shape: int | None) -> Floats:
    weights = container.read(name, np.float32, *shape)
    if not all_finite(weights):
        raise ValueError("its weights are damaged")
    return weights
