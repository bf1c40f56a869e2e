"""Tables with random rows, and the plain reference for their logits."""

import numpy as np
import twins
from scipy import sparse

import fastsub as fs
from fastsub._native.text import Texts
from fastsub.inference.head import Head
from fastsub.inference.matrix import QuantizedMatrix, SparseMatrix
from fastsub.inference.table import Block, Table
from fastsub.targets.classes import Classes
from fastsub.targets.label_lists import LabelLists
from fastsub.text.fasttext import FastTextRules
from fastsub.text.features import Evidence, Features
from fastsub.text.tokenizer import as_tokenizer
from fastsub.text.vocabulary import Vocabulary

WORDS = ["not", "good", "day", "中文", "<url>", "!", "supercalifragilistic", "</s>", "label"]
LAYOUTS = [
    # features, pooling, what is pooled, how rows are held
    ("words", "sum", 3, "floats"),
    ("words", "mean", 7, "floats"),
    ("words", "window", 2, "int16"),
    ("words", "window", 2 * 119, "int16"),
    ("words", "window", 2 * 96, "int8"),
    ("words", "window", 2 * 64, "int8"),
    ("words", "window", 2 * 130, "int8"),
    ("terms", "unit length", 1, "floats"),
    ("terms", "unit length", 3, "sparse"),
    ("terms", "unit length", 2, "bytes"),
    ("terms", "unit length", 40, "floats"),
    ("char n-grams", "unit length", 3, "floats"),
    ("char n-grams", "unit length", 9, "sparse"),
    ("char n-grams", "unit length", 13, "bytes"),
    ("char n-grams", "unit length", 70, "bytes"),
    ("words", "sum", 21, "floats"),
    ("words", "sum", 100, "floats"),
    ("char n-grams", "unit length", 62, "bytes"),
    ("words", "sum", 150, "floats"),
    ("words", "mean", 1, "bytes"),
    ("words", "sum", 37, "bytes"),
    ("fasttext", "mean", 1, "floats"),
    ("fasttext", "mean", 10, "bytes"),
    ("fasttext", "mean", 33, "floats"),
]


def random_features(rng, texts, kind, pooling, rules):
    words = Vocabulary.from_words(WORDS)
    if kind == "words":
        negates = pooling != "window" and rng.random() < 0.7
        return Features(kind, words, np.uint8([4] + [0] * (len(WORDS) - 1)) if negates else None)
    if kind == "fasttext":
        settings = FastTextRules(int(rng.integers(1, 5)), 2, int(rng.choice([0, 4])), 50, 1)
        kept = rng.permutation(50)[: rng.choice([0, 30])].astype(np.uint64)
        return Features(kind, words, keys=kept, fasttext=settings)
    features = Features(kind, words, reads_surface=kind == "terms" and rng.random() < 0.7)
    return features.learn([(Texts(texts[::2], rules, checks_lists=False), None)], 999)


def random_block(rng, texts, kind, pooling, n_pooled, row_type, rules=0, n_classes=3):
    features = random_features(rng, texts, kind, pooling, rules)
    width = {"window": n_pooled // 2 * 3, "unit length": n_pooled + 1}.get(pooling, n_pooled)
    rows = rng.normal(size=(1 + len(features), width)).astype("f")
    rows[0] *= kind == "words"
    if pooling == "unit length":
        rows[:, -1] = np.abs(rows[:, -1])
    if row_type == "bytes":
        rows = QuantizedMatrix.of(rows)
    if row_type == "sparse":
        matrix = sparse.csr_matrix(rows * (rng.random(rows.shape) < 0.6))
        rows = SparseMatrix(width, matrix.data, matrix.indptr.astype(np.int64), matrix.indices)
    layer = rng.normal(size=(n_pooled, n_classes)).astype("f") / n_pooled
    block = Block(features, pooling, rows, None if n_pooled == n_classes else layer)
    return block.rounded(np.dtype(row_type).type) if row_type.startswith("int") else block


def plain_logits(table, texts):
    """From the ids that training would give the texts."""
    logits = np.tile(table.intercept.astype(float), (len(texts), 1))
    for block in table.blocks:
        ids, offsets = block.features.encode(texts)
        for row, of_text in zip(logits, np.split(ids, offsets[1:-1]), strict=False):
            pooled = twins.pool(block.rows.take(1 + of_text, axis=0).astype(float), block.pooling)
            row += pooled if block.output_layer is None else pooled @ block.output_layer
    if table.prior is None:
        return logits
    start, rule = table.prior
    evidence = Evidence.of_all([block.features.evidence(texts, rule) for block in table.blocks])
    return start + evidence.strength(rule)[:, None] * (logits - start)


def predictor_of(blocks, rng, prior=None, tokenizer="whitespace", **decisions):
    table = Table(blocks, rng.normal(size=3).astype("f"), prior)
    kind = LabelLists if "thresholds" in decisions else Classes
    head = Head(kind(np.array(["a", "b", "c"]), **decisions))
    return fs.Predictor._from_parts(as_tokenizer(tokenizer), table, head)
