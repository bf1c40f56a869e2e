"""A vector for each word, from a sentence encoder. It needs the `transformers` extra."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_integer
from fastsub._lazy import import_extra
from fastsub._progress import progress_bar
from fastsub._threads import limit_torch_threads, run_openmp, thread_count
from fastsub.io.atomic import StrPath
from fastsub.text.corpus import Corpus
from fastsub.text.pretrained import load_encoder
from fastsub.text.tokenizer import Text, Tokenizer, as_tokenizer

_PIECES_AT_ONCE = 1024


def encode_vocabulary(
    name: StrPath,
    texts: Iterable[Text] | Corpus | None,
    *,
    tokenizer: Tokenizer | str,
    min_count: int,
    limit: int | None,
    n_threads: int | None,
    verbose: bool,
) -> tuple[list[str], NDArray[np.float32], Tokenizer]:
    """The words, their matrix and their tokenizer, for `WordVectors.from_transformer`."""
    if not isinstance(name, (str, os.PathLike)) or not os.fspath(name):
        raise TypeError(f"name must be a model's name or its folder, not {name!r:.60}")
    check_integer("min_count", min_count, 1)
    if limit is not None:
        check_integer("limit", limit, 0)
    n_threads, tokenizer = thread_count(n_threads), as_tokenizer(tokenizer)
    import_extra("sentence_transformers", "transformers", "reading a transformer")

    words = []
    if texts is not None:
        if not isinstance(texts, Corpus):
            texts = Corpus.from_texts(texts, tokenizer, n_threads=n_threads, verbose=verbose)
        texts._check_file()
        words = texts._vocabulary.first(texts._count_frequent(min_count)).words
        tokenizer = texts.tokenizer
    if limit == 0 and not words:
        raise ValueError("`limit=0` leaves no words, unless the texts have some with `min_count`")
    encoder = load_encoder(os.fspath(name), verbose)
    if limit != 0:
        words = list(dict.fromkeys(words + whole_words(encoder.tokenizer, tokenizer)[:limit]))
    with limit_torch_threads(n_threads):
        return words, _encode(encoder, words, verbose), tokenizer


def whole_words(pieces: Any, tokenizer: Tokenizer) -> list[str]:
    """The words in a transformer's tokenizer, in its order, and spelled as ours spells them.

    WordPiece, BPE and SentencePiece each mark a word's start differently. In all of them, a
    piece is a word if its text, after a space, is read as that one piece again.
    """
    ids = sorted(set(pieces.get_vocab().values()) - set(pieces.all_special_ids))
    texts = [text.strip() for text in pieces.batch_decode([[i] for i in ids])]
    read_back = pieces([f" {text}" for text in texts], add_special_tokens=False)["input_ids"]
    whole = [text for text, i, found in zip(texts, ids, read_back, strict=True) if found == [i]]
    tokenized = tokenizer.tokenize_many(whole)
    return list(dict.fromkeys(tokens[0] for tokens in tokenized if len(tokens) == 1))


def _encode(encoder: Any, words: list[str], verbose: bool) -> NDArray[np.float32]:
    """A batch's words have one number of pieces, so that no time goes on padding."""
    pieces = encoder.tokenizer(words, truncation=True, max_length=encoder.max_seq_length)
    lengths = np.array(list(map(len, pieces["input_ids"])))
    matrix = np.empty((len(words), encoder.get_embedding_dimension()), np.float32)
    with progress_bar(verbose, "encoding", "words", total=len(words)) as bar:
        for length in np.unique(lengths):
            alike, size = np.flatnonzero(lengths == length), 1 + _PIECES_AT_ONCE // (length or 1)
            for rows in np.split(alike, range(size, len(alike), size)):
                batch = [words[row] for row in rows]
                job = partial(encoder.encode, batch, batch_size=len(batch), show_progress_bar=False)
                matrix[rows] = run_openmp(job)
                bar.update(len(rows))
    return matrix
