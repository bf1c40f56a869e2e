"""Other classifiers, with scikit-learn's methods. Each comes as the settings worth trying."""

import tempfile
from functools import cache, partial
from itertools import product

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import fastsub as fs


def _regression(features, C):
    return make_pipeline(features, LogisticRegression(C=C, class_weight="balanced", max_iter=999))


def tf_idf():
    def make(C, seed):
        words = TfidfVectorizer(analyzer=fs.TweetTokenizer(), sublinear_tf=True)
        letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        return _regression(make_union(words, letters), C)

    return [partial(make, C) for C in (0.3, 1, 3, 10)]


def _words_and_letters():
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_union(words, letters)


def tf_idf_svm(seed):
    svm = LinearSVC(C=0.2, class_weight="balanced", random_state=seed)
    return make_pipeline(_words_and_letters(), svm)


def tf_idf_ridges():
    return [make_pipeline(_words_and_letters(), Ridge(alpha)) for alpha in (0.3, 1, 3)]


def character_svm(longest, seed):
    letters = TfidfVectorizer(analyzer="char", ngram_range=(1, longest), sublinear_tf=True)
    return make_pipeline(letters, LinearSVC(C=0.5, class_weight="balanced", random_state=seed))


class MiniLM:
    """Its settings share one memory of embedded texts, which is emptied before any timing."""

    def __init__(self):
        library = pytest.importorskip("sentence_transformers")
        self.model = library.SentenceTransformer(
            "sentence-transformers/all-MiniLM-L6-v2", device="cpu"
        )
        self.seen = {}

    def embed(self, texts):
        new = [text for text in texts if text not in self.seen]
        self.seen.update(zip(new, self.model.encode(new, batch_size=64), strict=True))
        return np.array([self.seen[text] for text in texts])

    def settings(self):
        def make(C, seed):
            return _regression(FunctionTransformer(self.embed), C)

        return [partial(make, C) for C in (0.3, 1, 3, 10, 30)]


@cache
def mini_lm():
    return MiniLM()


class FastText:
    """Supervised, on our tokens. It starts only a tenth of its weights for each of its threads, so
    it gets the 12 of its own command."""

    def __init__(self, epoch, lr, wordNgrams, seed, shuffles=False):
        self.shuffles = shuffles
        self.settings = {"epoch": epoch, "lr": lr, "wordNgrams": wordNgrams, "seed": seed}

    def _lines(self, texts):
        return list(map(" ".join, fs.TweetTokenizer().tokenize_many(texts)))

    def fit(self, texts, labels):
        train = pytest.importorskip("fasttext").train_supervised
        self.classes_, ids = np.unique(labels, return_inverse=True)
        lines = list(map("__label__{} {}\n".format, ids, self._lines(texts)))
        if self.shuffles:  # it reads its rows in order, and some sets are sorted by label
            np.random.default_rng(self.settings["seed"]).shuffle(lines)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(lines)
            file.flush()
            self.model = train(file.name, **self.settings, bucket=200_000, thread=12, verbose=0)
        return self

    def predict(self, texts):
        labels, _ = self.model.predict(self._lines(texts))
        return self.classes_[[int(best.removeprefix("__label__")) for (best,) in labels]]


def fasttext():
    return [partial(FastText, *point) for point in product((5, 25, 100), (0.1, 0.5), (1, 2))]


def shuffled_fasttext(seed):
    return FastText(epoch=25, lr=0.5, wordNgrams=2, seed=seed, shuffles=True)
