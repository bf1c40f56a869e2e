"""Folding a classifier that fastText trained.

Its logits are `mean(inputs[ids]) @ outputs.T`, so each input row is multiplied out as it is read.
"""

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import all_finite
from fastsub._native import text as native
from fastsub.inference.head import Head, restore_classes
from fastsub.inference.predictor import Predictor
from fastsub.inference.table import Block, Table
from fastsub.inference.tree import Splits, huffman_splits
from fastsub.io.fasttext_model import Floats, ModelFile
from fastsub.targets.classes import Classes
from fastsub.targets.label_lists import LabelLists
from fastsub.text.fasttext import LABEL_PREFIX, FastTextRules, FastTextTokenizer
from fastsub.text.features import Features
from fastsub.text.vocabulary import Vocabulary


def fold_fasttext(model: ModelFile) -> Predictor:
    head = _head_of(model)
    features, is_word_kept = _features_of(model)
    with np.errstate(all="ignore"):  # damage shows in the result
        weights = _class_weights(model)
        projection, output_layer = _factors(weights, head)
        rows = _fold_rows(model, features, is_word_kept, projection)
    if not (all_finite(weights) and all_finite(rows)):
        raise ValueError("its weights are damaged")
    intercept = np.zeros(len(head.classes), np.float32)
    table = Table([Block(features, "mean", rows, output_layer)], intercept)
    return Predictor._from_parts(FastTextTokenizer(), table, head)


def input_rows(model: ModelFile) -> tuple[Features, Floats]:
    """Not multiplied out: `mean(rows[1 + ids])` is fastText's sentence vector."""
    features, is_word_kept = _features_of(model)
    return features, _fold_rows(model, features, is_word_kept, None)


def _head_of(model: ModelFile) -> Head:
    labels = [label.decode(errors="backslashreplace") for label in model.labels.names()]
    if len(set(labels)) < len(labels):
        raise ValueError("it is damaged: it has a label twice")
    prefix = LABEL_PREFIX if all(label.startswith(LABEL_PREFIX) for label in labels) else ""
    loss, counts = model.settings.loss, model.labels.counts
    classes = restore_classes([label.removeprefix(prefix) for label in labels])
    return Head(
        LabelLists(classes, np.full(len(labels), 0.5)) if loss == "ova" else Classes(classes),
        has_sigmoids=loss == "ns",
        # A tree of two classes is a plain softmax.
        splits=_tree_of(model) if loss == "hs" and len(labels) > 2 else None,
        class_counts=counts,
        label_prefix=prefix,
    )


def _tree_of(model: ModelFile) -> Splits:
    return huffman_splits(model.labels.counts.tolist())


def _features_of(model: ModelFile) -> tuple[Features, NDArray[np.bool_]]:
    """And which words they keep. No text has a token that is not UTF-8, so such words go."""
    words, settings, kept = model.words, model.settings, model.kept_buckets
    labels = [name for name in model.labels.names() if not name.startswith(LABEL_PREFIX.encode())]
    tail = np.frombuffer(b"".join(labels) + bytes(native.WORD_SLACK), np.uint8)
    ends = words.offsets[-1] + np.cumsum(list(map(len, labels)), dtype=np.int64)
    vocabulary = Vocabulary(np.append(words.utf8, tail), np.append(words.offsets, ends))
    is_kept = vocabulary.are_utf8()
    if not is_kept.any():
        raise ValueError("none of its words is UTF-8")
    is_word_kept, is_label_kept = np.split(is_kept, [len(words.counts)])
    rules = FastTextRules(
        settings.word_ngrams,
        settings.minn,
        settings.maxn,
        n_buckets=settings.bucket if kept is None or len(kept) else 0,
        n_labels=int(is_label_kept.sum()),
    )
    vocabulary = vocabulary if is_kept.all() else vocabulary.take(np.flatnonzero(is_kept))
    keys = np.array([] if kept is None else kept, np.uint64)
    return Features("fasttext", vocabulary, keys=keys, fasttext=rules), is_word_kept


def _class_weights(model: ModelFile) -> Floats:
    """Of shape (dim, classes). fastText numbers a tree's nodes from the leaves up."""
    outputs = np.vstack(list(model.outputs.pieces()))
    if model.settings.loss == "hs":
        nodes, outputs = outputs[:-1], np.zeros_like(outputs)
        outputs[_tree_of(model)[::-1, 1]] = nodes
    return np.ascontiguousarray(outputs.T)


def _factors(weights: Floats, head: Head) -> tuple[Floats | None, Floats | None]:
    """What to multiply each row by, and then the mean of the rows, so that they are narrowest."""
    dim, n_classes = weights.shape
    if n_classes == 2 and head.output == "softmax":  # only their difference counts
        return weights[:, 1:] - weights[:, :1], np.array([[-0.5, 0.5]], np.float32)
    return (None, weights) if n_classes > dim else (weights, None)


def _fold_rows(
    model: ModelFile, features: Features, is_word_kept: NDArray[np.bool_], projection: Floats | None
) -> Floats:
    width = model.settings.dim if projection is None else projection.shape[1]
    rows = np.zeros((1 + len(features), width), np.float32)
    n_words, n_read, n_words_kept = len(is_word_kept), 0, 0
    bucket_rows = rows[1 + len(features.vocabulary) :]
    for piece in model.inputs.pieces():
        folded = piece if projection is None else piece @ projection
        words, buckets = np.split(folded, [max(n_words - n_read, 0)])
        words = words[is_word_kept[n_read:][: len(words)]]
        rows[1 + n_words_kept :][: len(words)] = words
        bucket_rows[max(n_read - n_words, 0) :][: len(buckets)] = buckets
        n_read, n_words_kept = n_read + len(piece), n_words_kept + len(words)
    features.compiled.sum_subwords(rows)
    return rows
