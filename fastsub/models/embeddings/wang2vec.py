"""Training that reads and writes wang2vec's files, in which `</s>`, the line end, comes first."""

import numpy as np

from fastsub.io.atomic import StrPath
from fastsub.io.word2vec import write_word2vec
from fastsub.io.word_counts import read_word_counts, write_word_counts
from fastsub.models.embeddings.estimators import EmbeddingModel
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.word_counts import WordCounts
from fastsub.text.corpus import Corpus
from fastsub.text.vocabulary import Vocabulary

LINE_END = "</s>"
CAP = 50


def train_as_wang2vec(
    model: EmbeddingModel,
    train: StrPath,
    *,
    output: StrPath | None = None,
    save_vocab: StrPath | None = None,
    read_vocab: StrPath | None = None,
    encoding: str = "utf-8",
    binary: bool = False,
    cap: bool = False,
) -> None:
    settings, n_threads = model._check()  # and not tuned, so each flag means what it does there
    listed = None if read_vocab is None else read_word_counts(read_vocab)
    corpus = Corpus.from_files(
        train, "whitespace", encoding=encoding, n_threads=model.n_threads, verbose=model.verbose
    )
    if listed is None:
        words = corpus._vocabulary.first(corpus._count_frequent(settings.min_count)).words
        listed = {
            LINE_END: corpus.n_sentences,
            **dict(zip(words, corpus.counts.tolist(), strict=False)),
        }
    n_line_ends = listed.pop(LINE_END, 0)
    ranked = sorted(listed.items(), key=lambda entry: -entry[1])
    counts = {word: count for word, count in ranked if count >= max(1, settings.min_count)}
    if not counts:
        raise ValueError(f"no word occurs -min-count {settings.min_count} times")
    if save_vocab is not None:
        write_word_counts(save_vocab, {LINE_END: n_line_ends, **counts})
    if output is None:
        return

    trained = WordCounts(Vocabulary.from_words(counts), np.array(list(counts.values()), np.int64))
    matrices = Matrices.for_words(trained, corpus.tokenizer, settings)
    matrix = model._fit_matrices(matrices, corpus, settings, n_threads).vectors_.matrix
    if cap:
        matrix.clip(-CAP, CAP, out=matrix)
    # wang2vec never trains this row either. It is not zero, since tools divide a row by its length.
    line_end = np.full(settings.dim, 0.25 / settings.dim, np.float32)
    write_word2vec(output, [LINE_END, *counts], [line_end, *matrix], binary)
