"""Character n-grams and their vectors, against a plain reference."""

import pickle

import numpy as np
import pytest
from pinned import saved, with_damaged_array

import fastsub as fs
from fastsub.text.subwords import Subwords, count_ngrams, ngram_hashes
from fastsub.text.vocabulary import Vocabulary

WORDS = ["", "a", "cat", "cats", "banana", "naïve", "中文字", "😀😀", "\ud800x", "long" * 60]


def plain_hashes(word, lengths):
    bracketed, found = f"<{word}>", []
    for start in range(len(bracketed)):
        for n in range(lengths[0], min(lengths[1], len(bracketed) - start) + 1):
            if n > 1 or 0 < start <= len(word):
                value = 2166136261
                for byte in bracketed[start : start + n].encode(errors="surrogatepass"):
                    value = (value ^ (byte if byte < 128 else byte - 256)) * 16777619 % 2**32
                found.append(value)
    return found


def subwords_of(words, lengths=(3, 6), n_rows=11, dim=4):
    random = np.random.default_rng(0)
    hashes = np.unique(ngram_hashes(words, lengths)[0])
    rows = random.integers(n_rows, size=len(hashes), dtype=np.int32)
    return Subwords(lengths, random.standard_normal((n_rows, dim), np.float32), hashes, rows)


@pytest.mark.parametrize("lengths", [(3, 6), (1, 1), (1, 100), (5, 5)])
def test_the_hashes_are_those_of_each_bracketed_ngram(lengths):
    hashes, offsets = ngram_hashes(WORDS, lengths)
    found = [own.tolist() for own in np.split(hashes, offsets[1:-1])]
    assert found == [plain_hashes(word, lengths) for word in WORDS]
    assert count_ngrams(Vocabulary.from_words(WORDS, "surrogatepass"), lengths) == len(hashes)


@pytest.mark.parametrize("lengths", [(3, 6), (1, 100)])
@pytest.mark.parametrize("trained", [[], ["cat"], WORDS[::2], WORDS])
def test_a_vector_is_the_mean_of_the_known_ngrams(trained, lengths):
    subwords = subwords_of(trained, lengths)
    row_of = dict(zip(subwords.hashes.tolist(), subwords.rows, strict=True))
    for word, vector in zip(WORDS, subwords.vectors(WORDS), strict=True):
        rows = [row_of[own] for own in plain_hashes(word, lengths) if own in row_of]
        expected = subwords.matrix[rows].sum(axis=0, dtype=float) / max(len(rows), 1)
        np.testing.assert_allclose(vector, expected, atol=1e-4)


def test_without_hashes_every_ngram_has_a_bucket():
    matrix = subwords_of([]).matrix
    rows = np.array(plain_hashes("naïve", (3, 6))) % len(matrix)
    found = Subwords((3, 6), matrix).vectors(["naïve"])[0]
    np.testing.assert_allclose(found, matrix[rows].mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("lengths", [3, (3,), (0, 3), (4, 3), (3, 101), (3.0, 6), "36"])
def test_bad_lengths_are_refused(lengths):
    with pytest.raises(ValueError, match="length"):
        ngram_hashes(["cat"], lengths)


@pytest.mark.parametrize("subwords", [subwords_of(WORDS), Subwords((2, 3), subwords_of([]).matrix)])
def test_vectors_answer_for_any_word_and_keep_doing_so(tmp_path, subwords):
    plain = fs.WordVectors(["cat", "dog"], np.eye(2, 4))
    vectors = plain._with_subwords(subwords)
    assert vectors["cats"].any()
    vectors.save(tmp_path / "saved")
    for copy in (vectors, fs.load(tmp_path / "saved"), pickle.loads(pickle.dumps(vectors))):
        assert "cats" not in copy
        assert copy["Cat"].tolist() == [1, 0, 0, 0]
        assert np.array_equal(copy["Cats"], subwords.vectors(["cats"])[0])
    with pytest.raises(KeyError):
        plain["cats"]


def test_saved_subwords_give_the_same_vector():
    expected = [0.05153, -0.033041, 0.216468, -0.36606]
    np.testing.assert_allclose(fs.load(saved("vectors-2"))["bananas"], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("ngram_rows", lambda rows: rows + 1),
        ("ngram_rows", lambda rows: rows - 1),
        ("ngram_rows", lambda rows: rows[1:]),
        ("ngram_hashes", lambda hashes: hashes[::-1]),
        ("ngram_lengths", lambda lengths: lengths * 50),
        ("ngram_matrix", lambda matrix: matrix[:, 1:]),
    ],
)
def test_damaged_subwords_are_refused(tmp_path, name, damage):
    with pytest.raises(ValueError, match=r"n-grams|length"):
        fs.load(with_damaged_array(tmp_path, "vectors-2", name, damage))
