import numpy as np
import pytest
from sklearn.metrics import f1_score
from toy import KINDS, N_FORMS, unseen_sentiment, with_subwords

import fastsub as fs


def test_semeval_f1_agrees_with_scikit_learn(rng):
    true, predicted = rng.choice(KINDS, (2, 200))
    expected = f1_score(true, predicted, labels=["positive", "negative"], average="macro")
    assert fs.metrics.semeval_f1(true, np.char.upper(predicted)) == pytest.approx(expected)
    assert fs.metrics.semeval_f1([1, -1, 0], [1, 0, 0], positive=1, negative=-1) == 0.5


def test_semeval_f1_refuses_labels_that_it_cannot_score():
    with pytest.raises(ValueError, match="positive"):
        fs.metrics.semeval_f1(["pos", "neg"], ["pos", "neg"])
    with pytest.raises(ValueError, match="length"):
        fs.metrics.semeval_f1(["positive"], [])


def test_score_classifier(classifier):
    texts, labels = unseen_sentiment(90)
    labels[::3] = labels[1::3]
    predicted = classifier.predict(texts)
    assert fs.evaluation.score_classifier(
        classifier, texts, list(map(str.title, labels))
    ) == pytest.approx(
        {
            "accuracy": np.mean(predicted == labels),
            "macro_f1": f1_score(labels, predicted, average="macro"),
            "semeval_f1": fs.metrics.semeval_f1(labels, predicted),
        }
    )
    with pytest.raises(ValueError, match="no label is a class: the first is 'angry'"):
        fs.evaluation.score_classifier(classifier, ["a"], ["angry"])


def test_similarity_and_analogies(write):
    matrix = [[1, 1, 0], [1, -1, 0], [0.1, 1, 0], [0, -1, 0.1], [0, 0, 1]]
    vectors = fs.WordVectors(["king", "queen", "man", "woman", "tea"], matrix)
    pairs = write("Word 1;Word 2;Score\nking;man;9,5\nKing;tea;2\n\nman;woman;1\nking;ox;3\n")
    assert fs.evaluation.word_similarity(vectors, fs.io.read_similarities(pairs)) == pytest.approx(
        (1, 0.75)
    )
    questions = write(
        ": royal\nman king woman queen\nman king woman tea\n: more\nman king ox tea\n"
    )
    assert fs.evaluation.analogy_accuracy(vectors, fs.io.read_analogies(questions)) == (0.5, 2 / 3)


def test_only_ranks_count_and_a_questions_own_words_are_no_answer():
    vectors = fs.WordVectors(list("abcd"), [[1, 0], [1, 0.1], [0, 1], [1, 1]])
    pairs = [("a", "b", 100), ("a", "d", 2), ("a", "c", 1)]
    assert fs.evaluation.word_similarity(vectors, pairs) == pytest.approx((1, 1))
    assert fs.evaluation.analogy_accuracy(vectors, [list("abcd")]) == (1, 1)


def test_subwords_cover_unknown_words(vectors):
    vectors = with_subwords(vectors)
    pairs = [("neutrals", "neutrally", 3), ("neutrals", "neutral1", 2), ("neutrals", "unheard", 1)]
    assert fs.evaluation.word_similarity(vectors, pairs) == pytest.approx((1, 2 / 3))

    asked = "positives", "neutrals", "positive1"
    first, second = (word for word, _ in vectors.analogy(*asked, topn=2))
    questions = [(*asked, answer) for answer in (first, first, second, "neutrally")]
    assert fs.evaluation.analogy_accuracy(vectors, questions) == (2 / 3, 3 / 4)

    tags = [[kind] for kind in KINDS]
    train, test = ([[kind + ending] for kind in KINDS] for ending in ("1", "s"))
    assert fs.evaluation.tagging_accuracy(vectors, (train, tags), (test, tags)) == (1, 1)


@pytest.mark.parametrize("step", [1, -1])
def test_the_tagging_probe_sees_each_neighbour(vectors, step):
    """Only its neighbour tells the tag of the word that has no vector."""
    sentences = [[f"{kind}{i}", "unheard"][::step] for kind in KINDS for i in range(N_FORMS)]
    tags = [["known", kind][::step] for kind in KINDS for _ in range(N_FORMS)]
    assert fs.evaluation.tagging_accuracy(vectors, *[(sentences, tags)] * 2) == (1, 0.5)


def test_the_tagging_probe_tells_good_vectors_from_random_ones(vectors, rng):
    def tagged(forms):
        return [[f"{kind}{i}"] for kind in KINDS for i in forms], [
            [kind] for kind in KINDS for _ in forms
        ]

    train, test = tagged(range(4)), tagged(range(4, N_FORMS))
    random = fs.WordVectors(vectors.words, rng.normal(size=vectors.matrix.shape))
    assert fs.evaluation.tagging_accuracy(vectors, train, test) == (1, 1)
    assert fs.evaluation.tagging_accuracy(random, train, test).value < 0.7


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        (fs.io.read_similarities, "a b 1\na b c\n"),
        (fs.io.read_analogies, "a b c d\na b c\n"),
        (fs.io.read_tagged, "a\tN\nb\n"),
    ],
)
def test_a_bad_row_is_named(write, reader, content):
    with pytest.raises(ValueError, match=r"file\.txt, line 2"):
        reader(write(content))


def test_read_tagged(write):
    path = write("\ufeffNew York\t^\r\n!  ,\r\n\r\n\r\nok\tA\t\r\n")
    assert fs.io.read_tagged(path) == ([["New York", "!"], ["ok"]], [["^", ","], ["A"]])
