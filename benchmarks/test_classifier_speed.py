"""Tokenising, and an epoch of NLSE, each beside a peer, on one core."""

import numpy as np
import pytest
from measure import race
from nltk.tokenize import TweetTokenizer as NltkTokenizer

import fastsub as fs
from fastsub.kernels.arrays import TrainingSet
from fastsub.models.classifier.subspace import Subspace
from fastsub.models.supervised.dataset import Dataset
from fastsub.targets.matrix import TargetMatrix
from fastsub.text.features import Features

N_LABELLED = 8000


@pytest.fixture(scope="module")
def vectors(tokenised):
    """Random, since only their words and their size bear on speed."""
    words = fs.Corpus.from_files(tokenised, "whitespace").words[:60_000]
    matrix = np.random.default_rng(0).standard_normal((len(words), 200), np.float32) / 5
    return fs.WordVectors(words, matrix)


def test_tokenize_many(benchmark, report, rounds, raw_tweets):
    tweets = raw_tweets[::10]
    tokenizer, peer = fs.TweetTokenizer(), NltkTokenizer(preserve_case=False, reduce_len=True)
    ours, theirs = race(
        benchmark,
        lambda: tokenizer.tokenize_many(tweets),
        lambda: list(map(peer.tokenize, tweets)),
        2 * rounds,
    )
    report.add_race(f"tokenize_many, {len(tweets):,} tweets", ours, "NLTK", theirs)


def test_an_epoch_of_the_paper_recipe(benchmark, report, rounds, vectors, raw_tweets):
    """One text a step, e=600 and s=10. Both start from ids, with unknown words as row 0."""
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)  # at these sizes, more are slower
    rng, labels = np.random.default_rng(0), np.arange(N_LABELLED, dtype=np.int32) % 3
    E = rng.standard_normal((1 + len(vectors), 600), np.float32) / 10
    E[0] = 0
    dataset = Dataset.tokenize(vectors.tokenizer, raw_tweets[:N_LABELLED], [])
    examples = dataset.encode(Features("words", vectors._vocabulary))
    ids, ones = examples.ids + 1, np.ones(N_LABELLED, np.float32)
    one_hot = TargetMatrix.of_classes(labels)
    data = TrainingSet(E, ids, examples.offsets, one_hot, ones, ones, False, len(E))
    model = Subspace.start(data, 10, 3, (np.arange(N_LABELLED), np.arange(0)), 0.01, rng)

    table, targets = torch.from_numpy(E), torch.from_numpy(labels).long()
    texts = torch.from_numpy(ids).long().split(examples.lengths.tolist())
    S = torch.tensor(model.subspace[:, :600], requires_grad=True)
    Y = torch.tensor(model.classes[:, :10], requires_grad=True)

    def torch_epoch():
        for i in rng.permutation(N_LABELLED).tolist():
            logits = Y @ torch.sigmoid(table[texts[i]] @ S.T).sum(0)
            loss = torch.nn.functional.cross_entropy(logits, targets[i])
            for weights, gradient in zip((S, Y), torch.autograd.grad(loss, (S, Y)), strict=True):
                weights.data.sub_(gradient, alpha=0.01)

    ours, theirs = race(benchmark, lambda: model.train_epoch(1), torch_epoch, rounds)
    report.add_race("An epoch of NLSEClassifier.paper, e=600", ours, "PyTorch", theirs)
