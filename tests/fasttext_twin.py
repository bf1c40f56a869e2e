"""A fastText model with random weights: its file, and its answers in plain NumPy."""

import re
import struct
from dataclasses import dataclass, field

import numpy as np

WORDS = ["the", "</s>", "good", "bad", "día", "中文", "a", "<", "😀!", "unusually-long-" * 4]
TEXTS = [
    "the good día",
    "",
    "a",
    " unheard  bad\tbad\r\v\f中文 文 😀! é",
    "good __label__0 bad __label__new __label__ x__label__1 __label_",
    "good </s> bad bad",
    "</s>",
    "good #1 bad #9 the",
    "good</s> <s> < > the\0bad \0 a\0\0día\0",
    "the\0__label__0\0good\0</s>\0bad",
    "no\xa0break\u2003space\x1f\x85here",
    f"{WORDS[-1]} {WORDS[-1]}x",
    "good the bad wörd " * 300,
]


def fnv(word):
    value = 2166136261
    for byte in np.frombuffer(word, np.int8).tolist():
        value = (value ^ byte) * 16777619 % 2**32
    return value


class Dense:
    def __init__(self, rng, n_rows, dim):
        self.rows = rng.normal(size=(n_rows, dim)).astype("<f4")

    def __bytes__(self):
        return struct.pack("<?2q", False, *self.rows.shape) + self.rows.tobytes()


class Quantised:
    def __init__(self, rng, n_rows, dim, dsub, qnorm):
        widths = [min(dsub, dim - start) for start in range(0, dim, dsub)]
        centroids = [rng.normal(size=(256, width)).astype("<f4") for width in widths]
        codes = rng.integers(256, size=(n_rows, len(widths)), dtype=np.uint8)
        self.rows = np.hstack([own[code] for own, code in zip(centroids, codes.T, strict=True)])
        self.parts = [struct.pack("<??2qi", True, qnorm, n_rows, dim, codes.size), codes]
        self.parts += [struct.pack("<4i", dim, len(widths), dsub, widths[-1]), *centroids]
        if qnorm:
            norms, codes = rng.random(256, "f") + 0.5, rng.integers(256, size=n_rows, dtype="B")
            self.rows = self.rows * norms[codes, None]
            self.parts += [codes, struct.pack("<4i", 1, 1, 1, 1), norms]

    def __bytes__(self):
        return b"".join(self.parts)


@dataclass
class Twin:
    loss: str = "softmax"
    n_labels: int = 3
    dim: int = 5
    word_ngrams: int = 1
    minn: int = 0
    maxn: int = 0
    bucket: int = 101
    n_kept: int = -1
    dsub: int = 0
    qnorm: bool = False
    qout: bool = False
    prefix: bytes = b"__label__"
    words: list = field(default_factory=lambda: [word.encode() for word in WORDS])
    version: int = 12
    model: int = 3

    def __post_init__(self):
        rng = np.random.default_rng(0)
        self.labels = [self.prefix + b"%d" % k for k in range(self.n_labels)]
        self.counts = sorted(rng.integers(1, 5, self.n_labels).tolist(), reverse=True)
        kept = rng.permutation(self.bucket)[: self.n_kept] if self.n_kept > 0 else []
        self.row_of_bucket = {int(bucket): row for row, bucket in enumerate(kept)}
        n_rows = len(self.words) + (self.bucket if self.n_kept < 0 else self.n_kept)

        def matrix(n_rows, dsub):
            if dsub:
                return Quantised(rng, n_rows, self.dim, dsub, self.qnorm)
            return Dense(rng, n_rows, self.dim)

        n_outputs = self.n_labels if self.model == 3 else len(self.words)
        self.inputs, self.outputs = matrix(n_rows, self.dsub), matrix(n_outputs, 2 * self.qout)

    def __bytes__(self):
        loss = 1 + ["hs", "ns", "softmax", "ova"].index(self.loss)
        numbers = self.dim, 5, 5, 1, 5, self.word_ngrams, loss, self.model, self.bucket
        sizes = len(self.words) + self.n_labels, len(self.words), self.n_labels, 99, self.n_kept
        parts = [
            struct.pack("<14id", 793712314, self.version, *numbers, self.minn, self.maxn, 100, 0),
            struct.pack("<3i2q", *sizes),
            *(word + struct.pack("<xq?", 7, False) for word in self.words),
            *(a + struct.pack("<xq?", b, True) for a, b in zip(self.labels, self.counts)),  # noqa: B905
            *(struct.pack("<2i", *pair) for pair in sorted(self.row_of_bucket.items())),
        ]
        return b"".join([*parts, bytes(self.inputs), bytes(self.outputs)])

    def character_hashes(self, word):
        letters = re.findall(rb"[^\x80-\xbf][\x80-\xbf]*", b"<" + word + b">")
        return [
            fnv(b"".join(letters[start : start + n]))
            for n in range(max(self.minn, 1), self.maxn + 1)
            for start in range(len(letters) - n + 1)
            if n > 1 or 0 < start < len(letters) - 1
        ]

    def vector(self, word):
        ids = [self.words.index(word)] if word in self.words else []
        if word != b"</s>" and self.bucket:
            ids += [len(self.words) + own % self.bucket for own in self.character_hashes(word)]
        return self.inputs.rows[ids].sum(0, dtype=float) / max(len(ids), 1)

    def ids(self, text):
        tokens = [*text.encode().replace(b"\0", b" ").split(), b"</s>"]
        words = [
            token
            for token in tokens[: tokens.index(b"</s>") + 1]
            if token in self.words or not (token in self.labels or token.startswith(b"__label__"))
        ]
        hashes = [own for word in words[:-1] for own in self.character_hashes(word)]
        signed = [(fnv(word) + 2**31) % 2**32 - 2**31 for word in words]
        for start, value in enumerate(signed):
            for following in signed[start + 1 : start + self.word_ngrams]:
                hashes.append(value := (value * 116049371 + following) % 2**64)
        rows = [own % self.bucket for own in hashes if self.bucket]
        if self.n_kept >= 0:
            rows = [self.row_of_bucket[row] for row in rows if row in self.row_of_bucket]
        known = [self.words.index(word) for word in words if word in self.words]
        return known + [len(self.words) + row for row in rows]

    def probabilities(self, text):
        rows = self.inputs.rows[self.ids(text)].astype(float)
        logits = self.outputs.rows @ rows.sum(0) / max(len(rows), 1)
        sigmoids = 1 / (1 + np.exp(-logits))
        if self.loss != "hs":
            return np.exp(logits) / np.exp(logits).sum() if self.loss == "softmax" else sigmoids
        # A branch is its count, its rank among equals, and its classes.
        branches = [(count, 1, -k, [k]) for k, count in enumerate(self.counts)]
        found = np.ones(self.n_labels)
        for node in range(self.n_labels - 1):
            left, right, *branches = sorted(branches)
            found[left[3]] *= 1 - sigmoids[node]
            found[right[3]] *= sigmoids[node]
            branches.append((left[0] + right[0], 0, node, left[3] + right[3]))
        return found


N_GRAMS = {"word_ngrams": 3, "minn": 2, "maxn": 4}
SKIPGRAM = {"model": 2, "n_labels": 0, "loss": "ns", "minn": 3, "maxn": 6}
TWINS = {
    "words": {"bucket": 0},
    "pairs": {"word_ngrams": 2},
    "no buckets": {**N_GRAMS, "bucket": 0},
    "single letters": {"minn": 0, "maxn": 2},
    "long n-grams": {"word_ngrams": 9, "minn": 5, "maxn": 20},
    **{
        f"{loss}, {n_labels} labels": {**N_GRAMS, "loss": loss, "n_labels": n_labels}
        for loss in ("softmax", "hs", "ns", "ova")
        for n_labels in (2, 5, 23)
    },
    "quantised": {**N_GRAMS, "dsub": 2},
    "one piece a row": {"dsub": 8, "qnorm": True},
    "quantised throughout": {**N_GRAMS, "dsub": 3, "qnorm": True, "qout": True},
    "pruned": {**N_GRAMS, "dsub": 2, "n_kept": 40},
    "pruned of every bucket": {**N_GRAMS, "dsub": 2, "n_kept": 0},
    "another prefix": {**N_GRAMS, "prefix": b"#"},
    "no end of line": {**N_GRAMS, "words": [b"good", b"the"]},
    "odd words": {**N_GRAMS, "words": [b"\xc3", b"good", b"\xa9x", b"</s>", b"__label__new"]},
}
