"""The paper's baseline for mapping unseen words."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

from fastsub._checks import check_integer
from fastsub.io.container import Container
from fastsub.models.mapper.base import ROWS_AT_ONCE, HeldOut, Mapper, first_copies
from fastsub.models.optimizers import Floats, Weights


@dataclass(eq=False, repr=False, kw_only=True)
class NeighbourMapper(Mapper):
    """Shifts a word by the mean shift of the trained words nearest it by cosine.

    Parameters
    ----------
    n_neighbours : int, default=3
        How many of them, or all if there are fewer.
    min_pair_count, min_keep_count : int, default=1
        How often a word must occur in the task's training data to be a neighbour, and to keep its
        trained vector. They act in `complete` and in a model's `map_unseen`.
    random_state : int, numpy Generator or RandomState, optional
        It has no effect, since fitting draws nothing.
    n_threads : int, optional
        The default is the cores that this process may use.
    verbose : bool, default=False
        It has no effect.

    Attributes
    ----------
    n_pairs_ : int
        The words that it stores.
    n_features_in_ : int
        The size of a vector.
    relative_shift_ : float
        How far training moved those words: their mean distance, as a share of their mean initial
        length. It is NaN if a file did not record it.
    explained_shift_ : float
        How much of that the mapper predicts: the share of the squared distance that mapping
        removes, for up to 512 of the words, each left out in turn. The neighbours' noise
        lowers it, so it can be under 0 where mapping still helps a task.
    """

    n_neighbours: int = 3

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("n_neighbours", self.n_neighbours, 1)

    def _fit(self, initial: Floats, trained: Floats) -> HeldOut:
        if initial.shape != trained.shape:
            raise ValueError("to shift a vector, initial and trained must have one dimension")
        self._weights = {"directions": normalize(initial), "shifts": trained - initial}
        words = first_copies(initial, trained)
        n_others = len(words) - int(np.bincount(words).max())
        if not n_others:
            return HeldOut(np.arange(0), initial[:0])
        places = np.linspace(0, len(words) - 1, min(len(words), ROWS_AT_ONCE))
        held = places.round().astype(np.int64)
        closeness = initial[held] @ self._weights["directions"].T
        closeness[words[held, None] == words] = -np.inf
        shifts = self._mean_shift(closeness, min(self.n_neighbours, n_others))
        return HeldOut(held, initial[held] + shifts)

    def _map(self, initial: Floats) -> Floats:
        n = min(self._settings["n_neighbours"], self.n_pairs_)
        return initial + self._mean_shift(initial @ self._weights["directions"].T, n)

    def _mean_shift(self, closeness: Floats, n_nearest: int) -> Floats:
        nearest = np.argpartition(closeness, -n_nearest)[:, -n_nearest:]
        return np.asarray(self._weights["shifts"][nearest].mean(axis=1))

    def _read_weights(self, container: Container) -> Weights:
        shape = self.n_pairs_, self.n_features_in_
        return container.read_floats({"directions": shape, "shifts": shape})
