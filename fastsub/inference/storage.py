"""A classifier's file, in each of its versions. Reading checks all that C relies on."""

import json
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import all_finite, check_choice, check_integer, check_number
from fastsub._limits import MAX_BLOCKS, MAX_CLASSES
from fastsub._native import text as native
from fastsub.inference.head import Head, restore_classes
from fastsub.inference.matrix import Floats, Matrix, QuantizedMatrix, SparseMatrix, native_arrays
from fastsub.inference.table import POOLINGS, Block, Prior, Table
from fastsub.inference.tree import check_splits
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container, write_container
from fastsub.targets import KINDS
from fastsub.targets.kind import Kind
from fastsub.text.fasttext import FastTextRules, FastTextTokenizer
from fastsub.text.features import EvidenceRule, Features
from fastsub.text.tokenizer import Tokenizer, describe_tokenizer, restore_tokenizer
from fastsub.text.vocabulary import Vocabulary

_FASTTEXT_TOKENIZER = {"name": "fasttext", "rules_version": 1}


def write_classifier(path: StrPath, tokenizer: Tokenizer, table: Table, head: Head) -> None:
    vocabularies = list(dict.fromkeys(block.features.vocabulary for block in table.blocks))
    arrays: dict[str, NDArray[Any] | None] = {
        "intercept": table.intercept,
        "prior": table.prior.logits if table.prior else None,
        **{name: array for name, array in head.kind.arrays().items() if name != "classes"},
        "splits": head.splits,
        "class_counts": head.class_counts,
    }
    for number, words in enumerate(vocabularies):
        arrays |= words.to_arrays(prefix=f"vocabulary{number}.")
    for number, block in enumerate(table.blocks):
        arrays |= {f"block{number}.{name}": a for name, a in _arrays_of(block).items()}
    blocks = [
        {
            "features": block.features.kind,
            "vocabulary": vocabularies.index(block.features.vocabulary),
            "pooling": block.pooling,
            "width": block.width,
            "reads_surface": block.features.reads_surface,
        }
        | ({"fasttext": block.features.fasttext._asdict()} if block.features.fasttext else {})
        | ({"row_type": native_arrays(block.rows)["row_type"]} if block.pooling == "window" else {})
        for block in table.blocks
    ]
    splits_as_fasttext = isinstance(tokenizer, FastTextTokenizer)
    params = {
        "blocks": blocks,
        "classes": head.classes.tolist(),
        "labels": head.kind.name,
        "tokenizer": _FASTTEXT_TOKENIZER if splits_as_fasttext else describe_tokenizer(tokenizer),
    }
    if table.prior:
        params["evidence"] = table.prior.rule._asdict()
    if head.class_counts is not None:
        params |= {"has_sigmoids": head.has_sigmoids, "label_prefix": head.label_prefix}
    present = {name: array for name, array in arrays.items() if array is not None}
    write_container(path, "classifier", params, present)


def header_bytes(table: Table, head: Head) -> int:
    """At most this much of a file is not in the arrays of its blocks."""
    labels = json.dumps(json.dumps(head.classes.tolist()))
    return len(labels) + 32 * len(head.classes) + 1024 * (1 + len(table.blocks))


def _arrays_of(block: Block) -> dict[str, NDArray[Any] | None]:
    features, rows = block.features, block.rows
    arrays = {"scopes": features.scopes, "keys": features.keys, "output_layer": block.output_layer}
    if isinstance(rows, SparseMatrix):
        return arrays | {"values": rows.values, "starts": rows.starts, "columns": rows.columns}
    return arrays | ({"codes": rows.codes} if isinstance(rows, QuantizedMatrix) else {"rows": rows})


def read_classifier(container: Container) -> tuple[Tokenizer, Table, Head]:
    """Reads everything and maps nothing, so that a server survives its file being replaced."""
    classes = restore_classes(container.params["classes"])
    readers = {1: _read_version_1, 2: _read_versions_2_and_3, 3: _read_versions_2_and_3}
    blocks = container.reader(readers | {4: _read_version_4})(container, len(classes))
    prior = None
    if "prior" in container:
        logits = _read_weights(container, "prior", len(classes))
        prior = Prior(logits, EvidenceRule(**container.params["evidence"]))
        for name in ("brevity_cost", "unknown_cost"):
            check_number(name, getattr(prior.rule, name), allow_zero=True)
    table = Table(blocks, _read_weights(container, "intercept", len(classes)), prior)
    head, description = Head(_read_kind(container, classes)), container.params["tokenizer"]
    if "class_counts" in container:
        head = _read_fasttext_head(container, head)
    if description == _FASTTEXT_TOKENIZER:
        return FastTextTokenizer(), table, head
    return restore_tokenizer(description), table, head


def _read_kind(container: Container, classes: NDArray[Any]) -> Kind:
    """Older files do not name it, and have thresholds if they are multi-label."""
    kinds = {kind.name: kind for kind in KINDS}
    name = container.params.get("labels", "label lists" if "thresholds" in container else "classes")
    check_choice("its kind of label", name, list(kinds))
    arrays = {
        field.name: container.read(field.name, np.float64, len(classes))
        for field in fields(kinds[name])[1:]
        if field.name in container
    }
    if not all(map(all_finite, arrays.values())):
        raise ValueError("its weights are damaged")
    return kinds[name](classes, **arrays)


def _read_fasttext_head(container: Container, head: Head) -> Head:
    n_classes, splits = len(head.classes), None
    if "splits" in container:
        check_splits(splits := container.read("splits", np.int32, n_classes - 1, 2))
    return replace(
        head,
        has_sigmoids=bool(container.params["has_sigmoids"]),
        splits=splits,
        class_counts=container.read("class_counts", np.int64, n_classes),
        label_prefix=str(container.params["label_prefix"]),
    )


def _read_version_1(container: Container, n_classes: int) -> list[Block]:
    """One table of words, whose rows are logits, or else activations that Y turns into them."""
    vocabulary = Vocabulary.from_container(container)
    features = _read_features(container, "", {"features": "words"}, vocabulary)
    Y = _read_weights(container, "Y", n_classes, None)
    rows = _read_weights(container, "table", 1 + len(features), min(Y.shape))
    check_choice("pooling", container.params["pooling"], ["sum", "mean"])
    output_layer = Y.T.copy() if rows.shape[1] < n_classes else None
    return [Block(features, container.params["pooling"], rows, output_layer)]


def _read_versions_2_and_3(container: Container, n_classes: int) -> list[Block]:
    """They have no prior and no surface features, and other names for two things."""
    descriptions = [
        {**block, "reads_surface": False}
        | ({"features": "char n-grams"} if block["features"] == "spellings" else {})
        for block in container.params["blocks"]
    ]
    return _read_blocks(container, descriptions, "last_step", n_classes)


def _read_version_4(container: Container, n_classes: int) -> list[Block]:
    return _read_blocks(container, container.params["blocks"], "output_layer", n_classes)


def _read_blocks(
    container: Container, descriptions: list[dict[str, Any]], layer_name: str, n_classes: int
) -> list[Block]:
    check_integer("the number of blocks", len(descriptions), 1, MAX_BLOCKS)
    vocabularies = {
        number: Vocabulary.from_container(container, prefix=f"vocabulary{number}.", least=0)
        for number in {description["vocabulary"] for description in descriptions}
    }
    blocks = []
    for number, description in enumerate(descriptions):
        prefix, vocabulary = f"block{number}.", vocabularies[description["vocabulary"]]
        features = _read_features(container, prefix, description, vocabulary)
        block = _read_block(container, prefix, description, features)
        if prefix + layer_name in container:
            layer = _read_weights(container, prefix + layer_name, None, n_classes)
            block = replace(block, output_layer=layer)
        n_inputs = n_classes if block.output_layer is None else len(block.output_layer)
        if block.n_pooled != n_inputs or (block.pooling == "window" and block.width % 3):
            raise ValueError("its weights do not fit its classes")
        blocks.append(block)
    return blocks


def _read_features(
    container: Container, prefix: str, description: dict[str, Any], vocabulary: Vocabulary
) -> Features:
    kind, rules = description["features"], None
    check_choice("a kind of feature", kind, native.FEATURE_KINDS)
    if kind == "fasttext":
        rules = FastTextRules(**description["fasttext"])
        rules.check(len(vocabulary))
    if kind != "words":
        keys = container.read(f"{prefix}keys", np.uint64, None)
        return Features(kind, vocabulary, None, keys, rules, bool(description["reads_surface"]))
    if f"{prefix}scopes" not in container:
        return Features(kind, vocabulary)
    return Features(kind, vocabulary, container.read(f"{prefix}scopes", np.uint8, len(vocabulary)))


def _read_block(
    container: Container, prefix: str, description: dict[str, Any], features: Features
) -> Block:
    pooling, n_rows = description["pooling"], 1 + len(features)
    check_choice("pooling", pooling, POOLINGS[features.kind])
    width = check_integer("a block's width", description["width"], 1, MAX_CLASSES + 1)
    rows: Matrix
    if f"{prefix}codes" in container:
        rows = QuantizedMatrix(container.read(f"{prefix}codes", np.uint8, n_rows, width + 1))
    elif pooling == "window" and "row_type" in description:
        check_choice("a window's type", description["row_type"], ["int8", "int16"])
        rows = container.read(
            f"{prefix}rows", np.dtype(description["row_type"]).type, n_rows, width
        )
        if width % native.UNITS_AT_ONCE:
            raise ValueError("its weights do not fit its classes")
    elif f"{prefix}rows" in container or pooling == "window":
        rows = _read_weights(container, f"{prefix}rows", n_rows, width)
    else:
        rows = _read_sparse_rows(container, prefix, n_rows, width)
    has_unknown_row = features.kind != "words" and rows.take(np.zeros(1, int), axis=0).any()
    if has_unknown_row or (pooling == "window" and features.scopes is not None):
        raise ValueError("its weights are damaged")
    return Block(features, pooling, rows)


def _read_sparse_rows(container: Container, prefix: str, n_rows: int, width: int) -> SparseMatrix:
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
    return SparseMatrix(width, values, starts, columns)


def _read_weights(container: Container, name: str, *shape: int | None) -> Floats:
    weights = container.read(name, np.float32, *shape)
    if not all_finite(weights):
        raise ValueError("its weights are damaged")
    return weights
