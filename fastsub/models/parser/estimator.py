"""The parser that users hold. It imports PyTorch only to train or to parse."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastsub._checks import RandomState, check_choice
from fastsub.evaluation import attachment_scores
from fastsub.io.conllu import Sentence, check_treebank
from fastsub.models.optimizers import Dropout, Shapes, Weights
from fastsub.models.params import takes_x_and_y
from fastsub.models.parser.inventory import COLUMNS, Inventory
from fastsub.models.parser.transitions import N_NODE_FEATURES, N_RELATION_FEATURES
from fastsub.models.supervised.network import Rows, Step, Task, TorchModel
from fastsub.models.supervised.updates import MapUnseen
from fastsub.vectors import WordVectors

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


class DependencyParser(TorchModel):
    """Parses greedily with arc-standard moves, which one hidden layer chooses. Needs PyTorch.

    Parameters
    ----------
    vectors : the `WordVectors`. Train them with `split_contractions=True`, as treebanks are cut.
    hidden_dim : the hidden units.
    activation : "relu" or "cube".
    pos : the tags that it reads: "upos", "xpos", "both" or "none". Sentences to parse need those of
        these columns that the training data fills.
    dropout : the share of the hidden units that each step leaves out.
    word_dropout : the share of the words that each step treats as unknown.
    epochs : passes over the treebank. With a validation set the best is kept, and else the last.
    optimizer : "adam", whose rate falls to 0, "adagrad", or "momentum" (0.95) at a fixed rate.
    learning_rate : of the optimizer.
    batch_size : moves in one step. A sentence has two for each word.
    rescale : adapt the steps to the size of the vectors.
    update_embeddings : "none", "all", or "oov" for the training words that have no vector. A copy
        is trained, never `vectors`.
    min_update_count : how often a word must occur in the training data to have its vector updated.
    map_unseen : `True`, or a mapper, moves the words that training missed as it moved the others.
    random_state : the same seed gives the same model, on one machine and number of threads.
    n_threads : `None` is the cores that this process may use.
    verbose : show a progress bar.

    Attributes
    ----------
    vectors_ : the vectors after training, with any new words last.
    coverage_ : the share of the training words that have a vector.
    loss_ : for each epoch, the mean loss of a move.
    validation_scores_ : for each epoch, the UAS on the validation set.
    """

    _KIND, _PAPER = "parser", PAPER

    def __init__(
        self,
        vectors: WordVectors,
        *,
        hidden_dim: int = 400,
        activation: str = "relu",
        pos: str = "upos",
        dropout: float = 0.3,
        word_dropout: float = 0.1,
        epochs: int = 7,
        optimizer: str = "adam",
        learning_rate: float = 0.002,
        batch_size: int = 512,
        rescale: bool = True,
        update_embeddings: str = "all",
        min_update_count: int = 1,
        map_unseen: MapUnseen = False,
        random_state: RandomState = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vectors = vectors
        self.hidden_dim = hidden_dim
        self.activation = activation
        self.pos = pos
        self.dropout = dropout
        self.word_dropout = word_dropout
        self.epochs = epochs
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.rescale = rescale
        self.update_embeddings = update_embeddings
        self.min_update_count = min_update_count
        self.map_unseen = map_unseen
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @takes_x_and_y
    def fit(
        self, treebank: Iterable[Sentence], *, validation: Iterable[Sentence] | None = None
    ) -> "DependencyParser":
        """Crossing arcs are lifted until they do not cross. `validation` chooses the epoch."""
        from fastsub.models.parser.parsing import Encoded
        from fastsub.torch import autograd

        self._check_params()
        train = check_treebank(treebank, parsed=True)
        held = [] if validation is None else check_treebank(validation, parsed=True)
        inventory = Inventory.of(train, self.pos)
        words = self._encode([s.words for s in train], [s.words for s in held])
        data = Encoded(train + held, words.examples, inventory, self.activation)
        nodes, relations, moves = data.oracle_steps(len(train))

        def step(weights: Weights, rows: Rows, dropout: Dropout) -> Step:
            mask = dropout.mask(len(rows), self.hidden_dim)
            ids = self._drop_words(data.words[nodes[rows]], dropout.rng)
            network = data.network(nodes[rows], relations[rows], mask)
            job = network, weights, ids, moves[rows], words.lexicon.first_trained
            loss, gradients = autograd.gradients(*job)
            return loss, len(rows), gradients

        def score(weights: Weights) -> float:
            return attachment_scores(held, data.parse(weights, len(train)))["uas"]

        rows = np.arange(len(moves))
        self._train(words, Task(self._shapes(inventory), rows, step, score if held else None))
        self._inventory = inventory
        return self

    @takes_x_and_y
    def predict(self, treebank: Iterable[Sentence]) -> list[Sentence]:
        """Copies with new HEAD and DEPREL columns. Each is one tree, with one root."""
        from fastsub.models.parser.parsing import Encoded

        sentences = check_treebank(treebank)
        weights, examples = self._look_up([sentence.words for sentence in sentences])
        data = Encoded(sentences, examples, self._inventory, self._settings["activation"])
        with self._limit_threads():
            return data.parse(weights)

    @takes_x_and_y
    def score(self, treebank: Iterable[Sentence]) -> float:
        """UAS: the share of the words that get their given head, punctuation included."""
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

    def _describe_labels(self) -> dict[str, Any]:
        return self._inventory.describe()

    def _restore_labels(self, params: Mapping[str, Any]) -> Shapes:
        self._inventory = Inventory.restore(params)
        return self._shapes(self._inventory)
