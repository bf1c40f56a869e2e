"""The parser that users hold. It imports PyTorch only to train or to parse."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsub._checks import check_choice
from fastsub._x_and_y import takes_x_and_y
from fastsub.evaluation import attachment_scores
from fastsub.io.conllu import Sentence, check_treebank
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.optimizers import Dropout, Shapes, Weights
from fastsub.models.parser.inventory import COLUMNS, Inventory
from fastsub.models.parser.transitions import N_NODE_FEATURES, N_RELATION_FEATURES
from fastsub.models.supervised.network import Indices, Objective, Step
from fastsub.models.supervised.torch_model import TorchModel

LABEL_DIM = 32  # of the embeddings of tags and relations

# Chen and Manning's network, as Madhyastha et al. trained it. The epochs and batches are ours.
PAPER = {
    "hidden_dim": 200,
    "activation": "cube",
    "pos": "xpos",
    "dropout": 0.5,
    "word_dropout": 0.0,
    "epochs": 10,
    "optimizer": "adagrad",
    "learning_rate": 0.01,
    "batch_size": 1024,
    "rescale": False,
    "update_embeddings": "all",
    "min_update_count": 1,
    "map_unseen": False,
}


@with_shared_entries
@dataclass(eq=False, repr=False, kw_only=True)
class DependencyParser(TorchModel):
    """Parses greedily with arc-standard moves, which one hidden layer chooses. Needs PyTorch.

    Parameters
    ----------
    vectors : WordVectors
        Words are looked up as the treebank has them, such as "do" and "n't".
    hidden_dim : int, default=400
        The hidden units.
    activation : {"relu", "cube"}, default="relu"
        Of those units.
    pos : {"upos", "xpos", "both", "none"}, default="upos"
        The columns of tags that it reads. Sentences to parse need those of them that the training
        data fills.
    batch_size : int, default=512
        The moves in one step. A sentence has two for each word.

    Attributes
    ----------
    loss_ : list of float
        For each epoch, the mean loss of a move.
    validation_scores_ : list of float
        For each epoch, the UAS on `validation`. It is empty without one.
    """

    _KIND, _PAPER = "parser", PAPER

    hidden_dim: int = 400
    activation: str = "relu"
    pos: str = "upos"
    dropout: float = 0.3
    word_dropout: float = 0.1
    epochs: int = 7
    learning_rate: float = 0.002
    batch_size: int = 512
    update_embeddings: str = "all"

    @takes_x_and_y
    def fit(
        self, treebank: Iterable[Sentence], *, validation: Iterable[Sentence] | None = None
    ) -> "DependencyParser":
        """Trains from scratch. Crossing arcs are lifted until they do not cross.

        Parameters
        ----------
        treebank : iterable of io.Sentence
            Each with its heads and relations. `X=` is another name for it.
        validation : iterable of io.Sentence, optional
            Another treebank, which the epoch is chosen by.

        Returns
        -------
        self
            The fitted parser.
        """
        from fastsub.models.parser.parsing import EncodedTreebank
        from fastsub.torch import autograd

        self._check_params()
        train = check_treebank(treebank, parsed=True)
        held = [] if validation is None else check_treebank(validation, parsed=True)
        inventory = Inventory.of(train, self.pos)
        inventory.check_tags(held)
        words = self._encode([s.words for s in train], [s.words for s in held])
        data = EncodedTreebank(train + held, words.examples, inventory, self.activation)
        nodes, relations, moves = data.oracle_steps(len(train))

        def step(weights: Weights, rows: Indices, dropout: Dropout) -> Step:
            mask = dropout.mask(len(rows), self.hidden_dim)
            ids = self._drop_words(data.words[nodes[rows]], dropout.rng)
            network = data.network(nodes[rows], relations[rows], mask)
            job = network, weights, ids, moves[rows], words.lexicon.first_trained
            loss, gradients = autograd.gradients(*job)
            return loss, len(rows), gradients

        def score(weights: Weights) -> float:
            return attachment_scores(held, data.parse(weights, len(train)))["uas"]

        rows = np.arange(len(moves))
        objective = Objective(self._shapes(inventory), rows, moves, step, score if held else None)
        self._train(words, objective)
        self._inventory = inventory
        return self

    @takes_x_and_y
    def predict(self, treebank: Iterable[Sentence]) -> list[Sentence]:
        """Parses sentences.

        Parameters
        ----------
        treebank : iterable of io.Sentence
            With the tags that `pos` names. They need no heads. `X=` is another name for it.

        Returns
        -------
        list of io.Sentence
            Copies with new HEAD and DEPREL columns. Each is one tree, with one root.
        """
        from fastsub.models.parser.parsing import EncodedTreebank

        sentences = check_treebank(treebank)
        weights, examples = self._look_up([sentence.words for sentence in sentences])
        self._inventory.check_tags(sentences)
        data = EncodedTreebank(sentences, examples, self._inventory, self._settings["activation"])
        with self._limit_threads():
            return data.parse(weights)

    @takes_x_and_y
    def score(self, treebank: Iterable[Sentence]) -> float:
        """Measures the UAS of `predict`. `evaluation.attachment_scores` has the LAS too.

        Parameters
        ----------
        treebank
            As for `fit`.

        Returns
        -------
        float
            The share of the words that get their given head, punctuation included.
        """
        gold = check_treebank(treebank, parsed=True)
        return attachment_scores(gold, self.predict(gold))["uas"]

    def _check_params(self) -> None:
        super()._check_params()
        check_choice("activation", self.activation, ["relu", "cube"])
        check_choice("pos", self.pos, COLUMNS)

    def _shapes(self, inventory: Inventory) -> Shapes:
        n_inputs = (
            N_NODE_FEATURES * (self.vectors.dim + LABEL_DIM) + N_RELATION_FEATURES * LABEL_DIM
        )
        n_moves = 1 + 2 * len(inventory.relations)
        return {
            "tags": (inventory.n_tags, LABEL_DIM),
            "relations": (1 + len(inventory.relations), LABEL_DIM),
            "H": (self.hidden_dim, n_inputs),
            "hidden_bias": (self.hidden_dim,),
            "Y": (n_moves, self.hidden_dim),
            "intercept": (n_moves,),
        }

    def _reads_only_vectors(self) -> bool:
        return False  # it reads tags too

    def _describe_labels(self) -> dict[str, Any]:
        return self._inventory.describe()

    def _restore_labels(self, params: Mapping[str, Any]) -> Shapes:
        self._inventory = Inventory.restore(params)
        return self._shapes(self._inventory)
