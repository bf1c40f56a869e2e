"""The word vectors of a model that fastText trained without labels."""

import numpy as np

from fastsub._checks import all_finite
from fastsub.io.fasttext_model import Floats, ModelFile
from fastsub.text.fasttext import END_OF_LINE
from fastsub.text.subwords import Subwords
from fastsub.text.vocabulary import Vocabulary

_NUMBERS_AT_ONCE = 1 << 19


def read_vectors(model: ModelFile, limit: int | None) -> tuple[Vocabulary, Floats, Subwords | None]:
    """Of its first words, less any that are not UTF-8, which no text has."""
    settings, n_words = model.settings, len(model.words.counts)
    vocabulary = Vocabulary(model.words.utf8, model.words.offsets).first(
        min(limit or n_words, n_words)
    )
    matrix = model.inputs.read(0, len(vocabulary))
    if not (is_kept := vocabulary.are_utf8()).all():
        vocabulary, matrix = vocabulary.take(np.flatnonzero(is_kept)), matrix[is_kept]
    if not len(vocabulary):
        raise ValueError("none of its words is UTF-8")
    vocabulary.slots()
    lengths, subwords = (max(settings.minn, 1), settings.maxn), None
    if settings.bucket and lengths[0] <= lengths[1]:
        subwords = Subwords(lengths, model.inputs.read(n_words, settings.bucket))
        with np.errstate(all="ignore"):  # damage shows in the result
            _average_with_ngrams(matrix, vocabulary, subwords)
    if not (all_finite(matrix) and (subwords is None or all_finite(subwords.matrix))):
        raise ValueError("its weights are damaged")
    return vocabulary, matrix, subwords


def _average_with_ngrams(matrix: Floats, vocabulary: Vocabulary, subwords: Subwords) -> None:
    """A word's row counts as one more n-gram. The end of a line has no others."""
    is_spelled = np.arange(len(matrix)) != vocabulary.index.find(END_OF_LINE)
    step = _NUMBERS_AT_ONCE // subwords.dim
    for first in range(0, len(matrix), step):
        words = Vocabulary(vocabulary.utf8, vocabulary.offsets[first : first + step + 1])
        means, counts = subwords.vectors_and_counts(words)
        counts = (counts * is_spelled[first : first + step])[:, None]
        rows = matrix[first : first + step]
        rows[:] = (rows + means * counts) / (1 + counts)
