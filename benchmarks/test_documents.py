"""`fastsub train` on 50,000 long reviews, and on ten times that: its peak memory and its time.

The larger file is made from the real one. Ten times over, the sentences of the reviews that have
the same stars are shuffled, and dealt out into reviews of as many sentences as the real ones have,
or three if that is more. Each time, some of the words that the real file has only once are spelt
anew, so that the vocabulary goes on growing by the power law that it follows there. Pairs of words
grow less than real ones would, but the real file already has more than a model keeps.

It takes about five minutes on two cores, and 3 GB of temporary disk.
"""

import json
import re
import string
from collections import Counter
from functools import cache
from itertools import chain

import numpy as np
import pytest
from measure import measured

from fastsub.text.copies import originals_of

TIMES = 10
FLAGS = {
    "a score": ("--score-column", "stars"),
    "8 classes": ("--label-column", "stars"),
    "2 classes": ("--label-column", "sentiment"),
}


def read_reviews(path):
    with path.open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            yield record["stars"], record["text"]


def write_reviews(path, reviews):
    with path.open("w", encoding="utf-8") as file:
        for stars, text in reviews:
            sentiment = "positive" if stars > 5 else "negative"
            print(json.dumps({"stars": stars, "sentiment": sentiment, "text": text}), file=file)
    return path


def sentences_of(text):
    """None ends in an ellipsis, which would make a review a copy of any that opens alike."""
    return re.split(r"(?<=\w\w[.!?]) ", text.rstrip(string.punctuation + " …\x85") + ".")


def count_words(sentences):
    """Returns how often each is used, a sentence that has it, and the exponent of Heaps' law."""
    counts, homes = Counter(), {}
    for i, sentence in enumerate(sentences):
        counts.update(words := re.findall(r"[a-z]+", sentence.lower()))
        homes.update(dict.fromkeys(words, i))
        if i == len(sentences) // 2:
            n_in_half = len(counts)
    return counts, homes, np.log2(len(counts) / n_in_half)


def dealt_anew(reviews, times):
    rng, split = np.random.default_rng(0), [sentences_of(text) for _, text in reviews]
    stars, lengths = np.array([each for each, _ in reviews]), np.array(list(map(len, split)))
    sentences = np.array([sentence for review in split for sentence in review], object)
    counts, homes, exponent = count_words(sentences)
    rare = [word for word, count in counts.items() if count == 1]
    for turn in range(times):
        respelt = sentences.copy()
        n_new = int(len(counts) * ((turn + 1) ** exponent - turn**exponent)) if turn else 0
        for word in (rare[i] for i in rng.permutation(len(rare))[:n_new]):
            old, cut = respelt[homes[word]], rng.integers(len(word))
            new = word[:cut] + "".join(rng.choice(list(string.ascii_lowercase), 2)) + word[cut:]
            start = old.lower().find(word)
            respelt[homes[word]] = old[:start] + new + old[start + len(word) :]
        decks = {}
        for each in np.unique(stars):  # twice, since short reviews take more than they gave
            alike = respelt[stars.repeat(lengths) == each]
            decks[each] = chain(rng.permutation(alike), rng.permutation(alike))
        for i in rng.permutation(len(stars)):
            dealt = [next(decks[stars[i]]) for _ in range(max(3, lengths[i]))]
            yield int(stars[i]), " ".join(dealt)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    yield (folder := tmp_path_factory.mktemp("documents"))
    for path in folder.iterdir():
        path.unlink()


@pytest.fixture(scope="module")
def real(data):
    return data / "documents" / "reviews.jsonl"


@pytest.fixture(scope="module")
def tenfold(real, folder):
    path = write_reviews(folder / "tenfold.jsonl", dealt_anew(list(read_reviews(real)), TIMES))
    originals = originals_of(text for _, text in read_reviews(path))
    assert np.array_equal(originals, np.arange(TIMES * 50_000))
    return path


@pytest.fixture(scope="module")
def train(folder):
    @cache
    def usage_of(path, labels):
        flags = "--text-column", "text", *FLAGS[labels], "--random-state", 0, "--quiet"
        return measured("train", path, *flags, "-o", folder / "model.safetensors")

    return usage_of


@pytest.mark.parametrize("labels", FLAGS)
def test_the_real_reviews(real, folder, train, report, labels):
    if labels == "2 classes":
        real = write_reviews(folder / "sentiment.jsonl", read_reviews(real))
    usage = train(real, labels)
    report.add(f"train, 50,000 reviews, {labels}", str(usage), "at most", "500 MB")
    assert usage.peak_bytes <= 500e6


@pytest.mark.parametrize("labels", ["a score", "8 classes"])
def test_ten_times_as_many(real, tenfold, train, report, labels):
    once, usage = train(real, labels), train(tenfold, labels)
    ratio = usage.seconds / once.seconds
    what = f"train, 500,000 reviews ({tenfold.stat().st_size / 1e6:.0f} MB), {labels}"
    report.add(what, str(usage), "at most", "3,000 MB, 12x the time", f"{ratio:.1f}x the time")
    assert usage.peak_bytes <= 3e9
    assert ratio <= 12
