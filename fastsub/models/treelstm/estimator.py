"""The TreeLSTM that users hold. It imports PyTorch only to train or to predict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from fastsub._checks import check_choice, check_number
from fastsub._labels import ClassIndex
from fastsub._x_and_y import takes_x_and_y
from fastsub.inference.head import restore_classes
from fastsub.io.conllu import Sentence, check_treebank
from fastsub.io.trees import Tree
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.optimizers import Dropout, Floats, Shapes, Weights
from fastsub.models.params import check_pair
from fastsub.models.supervised.examples import Examples
from fastsub.models.supervised.forest import Forest
from fastsub.models.supervised.network import Indices, Objective, Step
from fastsub.models.supervised.torch_model import TorchModel
from fastsub.models.treelstm.labels import check_labelled, node_labels
from fastsub.targets.forms import check_labels
from fastsub.targets.kind import class_ids, find_classes, match_labels

_TOKENS_AT_ONCE = 8192

# The published memory, optimizer, batches and penalty. The epochs are ours.
PAPER = {
    "hidden_dim": 168,
    "dropout": 0.5,
    "word_dropout": 0.0,
    "l2": 1e-4,
    "epochs": 8,
    "optimizer": "adagrad",
    "learning_rate": 0.05,
    "batch_size": 25,
    "rescale": False,
    "update_embeddings": "all",
    "min_update_count": 1,
    "map_unseen": False,
}


@with_shared_entries
@dataclass(eq=False, repr=False, kw_only=True)
class TreeLSTMClassifier(TorchModel):
    """Classifies a sentence by composing its words up its dependency parse. Needs PyTorch.

    It learns from every node whose subtree is a labelled phrase.

    Parameters
    ----------
    vectors : WordVectors
        For the words of the parses.
    binary : bool, default=False
        Turn labels 0 and 1 into "negative", and 3 and 4 into "positive". `fit` and `score` then
        drop the sentences and phrases labelled 2.
    hidden_dim : int, default=168
        The size of the memory.
    l2 : float, default=1e-5
        A penalty on all the weights but the embeddings.
    batch_size : int, default=25
        The sentences in one step.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels of the training nodes, sorted.
    loss_ : list of float
        For each epoch, the mean loss of a labelled node, without the penalty.
    validation_scores_ : list of float
        For each epoch, the accuracy on the whole sentences of `validation`. It is empty without
        one.
    """

    _KIND, _PAPER = "treelstm", PAPER

    binary: bool = False
    hidden_dim: int = 168
    dropout: float = 0.5
    word_dropout: float = 0.2
    l2: float = 1e-5
    epochs: int = 8
    learning_rate: float = 0.003
    batch_size: int = 25
    update_embeddings: str = "all"

    @takes_x_and_y
    def fit(
        self,
        parses: Iterable[Sentence],
        trees: Iterable[Tree],
        *,
        validation: tuple[Iterable[Sentence], Iterable[Tree]] | None = None,
    ) -> "TreeLSTMClassifier":
        """Trains from scratch.

        Parameters
        ----------
        parses : iterable of io.Sentence
            Each with its heads. `X=` is another name for it.
        trees : iterable of io.Tree
            For each parse, the labelled phrases of the same words. `y=` is another name for it.
        validation : (parses, trees), optional
            What the epoch is chosen by.

        Returns
        -------
        self
            The fitted classifier.
        """
        from fastsub.torch import autograd
        from fastsub.torch.networks import tree_network

        self._check_params()
        train, trees = check_labelled(parses, trees, self.binary)
        held, held_trees = (
            ([], []) if validation is None else check_labelled(*check_pair(validation), self.binary)
        )
        forest = Forest.of(train + held)
        labels = node_labels(forest, trees)
        has_label, targets = np.not_equal(labels, np.array(None)), np.full(len(labels), -1)
        given = check_labels(labels[has_label].tolist())
        classes = find_classes(given)
        targets[has_label] = class_ids(given, classes)
        held_targets = match_labels([tree.label for tree in held_trees], classes)
        words = self._encode([s.words for s in train], [s.words for s in held])

        def step(weights: Weights, rows: Indices, dropout: Dropout) -> Step:
            nodes, sizes, parents = forest.by_level(words.examples.places(rows)[0])
            network = tree_network(sizes, parents, dropout.mask(len(nodes), self.hidden_dim))
            ids = self._drop_words(words.examples.ids[nodes], dropout.rng)
            job = network, weights, ids, targets[nodes], words.lexicon.first_trained
            loss, gradients = autograd.gradients(*job)
            for name in gradients.keys() - {"E"}:
                gradients[name][0][:] += self.l2 * weights[name]
            return loss, int(has_label[nodes].sum()), gradients

        def score(weights: Weights) -> float:
            logits = _root_logits(weights, words.examples, forest, len(train))
            return float(np.mean(logits.argmax(axis=1) == held_targets))

        rows = np.arange(len(train))
        objective = Objective(
            self._shapes(len(classes)), rows, targets[has_label], step, score if held else None
        )
        self._train(words, objective)
        self.classes_ = classes
        return self

    @takes_x_and_y
    def predict_proba(self, parses: Iterable[Sentence]) -> NDArray[np.float64]:
        """Gives each sentence the probability of each class.

        Parameters
        ----------
        parses
            As for `fit`.

        Returns
        -------
        float64 array of shape (n_sentences, n_classes)
            The columns follow `classes_`, and each row sums to 1.
        """
        sentences = check_treebank(parses, parsed=True)
        weights, examples = self._look_up([sentence.words for sentence in sentences])
        if not sentences:
            return np.empty((0, len(self.classes_)))
        with self._limit_threads():
            logits = _root_logits(weights, examples, Forest.of(sentences), 0)
        return np.asarray(softmax(logits.astype(np.float64), axis=1))

    @takes_x_and_y
    def predict(self, parses: Iterable[Sentence]) -> NDArray[Any]:
        """Gives each sentence its likeliest class.

        Parameters
        ----------
        parses
            As for `fit`.

        Returns
        -------
        array of shape (n_sentences,)
            Labels from `classes_`.
        """
        best = self.predict_proba(parses).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @takes_x_and_y
    def score(self, parses: Iterable[Sentence], trees: Iterable[Tree]) -> float:
        """Measures the accuracy of `predict`.

        Parameters
        ----------
        parses, trees
            As for `fit`.

        Returns
        -------
        float
            The share of the sentences that get the label of their whole tree.
        """
        binary = getattr(self, "_settings", {}).get("binary", False)
        sentences, trees = check_labelled(parses, trees, binary)
        predicted, index = self.predict(sentences).tolist(), ClassIndex(self.classes_.tolist())
        true = index.find([tree.label for tree in trees])
        if true.max() < 0:
            raise ValueError(f"the model has no class {trees[0].label!r}; it has {index}")
        return float(np.mean(true == index.find(predicted)))

    def _check_params(self) -> None:
        super()._check_params()
        check_choice("binary", self.binary, [True, False])
        check_number("l2", self.l2, allow_zero=True)

    def _shapes(self, n_classes: int) -> Shapes:
        """The gates are in the order input, output, update, forget."""
        width = self.hidden_dim
        return {
            "W": (4 * width, self.vectors.dim),
            "gate_bias": (4 * width,),
            "U": (3 * width, width),
            "U_forget": (width, width),
            "Y": (n_classes, width),
            "intercept": (n_classes,),
        }

    def _describe_labels(self) -> dict[str, Any]:
        return {"classes": self.classes_.tolist()}

    def _restore_labels(self, params: Mapping[str, Any]) -> Shapes:
        self.classes_ = restore_classes(params["classes"])
        return self._shapes(len(self.classes_))


def _root_logits(weights: Weights, examples: Examples, forest: Forest, first: int) -> Floats:
    from fastsub.torch import autograd
    from fastsub.torch.networks import tree_network

    parts = []
    for rows in examples.batches_from(first, _TOKENS_AT_ONCE):
        nodes, sizes, parents = forest.by_level(examples.places(rows)[0])
        logits = autograd.logits(tree_network(sizes, parents, None), weights, examples.ids[nodes])
        parts.append(logits[-len(rows) :])
    return np.vstack(parts)
