"""What mappers share: checking arrays, completing a set of vectors, and files."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from fastsub._checks import RandomState, all_finite, check_integer
from fastsub._progress import log
from fastsub._threads import thread_count
from fastsub._x_and_y import takes_x_and_y
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container, write_container
from fastsub.models.mapper.rule import fit_on_pairs
from fastsub.models.mapper.shifts import explained_shift, relative_shift
from fastsub.models.optimizers import Floats, Weights
from fastsub.models.params import check_vectors, saved_settings
from fastsub.vectors import WordVectors

ROWS_AT_ONCE = 512

Self = TypeVar("Self", bound="Mapper")


class HeldOut(NamedTuple):
    """Some of the pairs, each mapped without having been learned from."""

    rows: NDArray[np.int64]
    mapped: Floats


# With no feature names, scikit-learn's wrapper of `transform` would only hide its argument's name.
@dataclass(eq=False, repr=False, kw_only=True)
class Mapper(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    min_pair_count: int = 1
    min_keep_count: int = 1
    random_state: RandomState = None
    n_threads: int | None = None
    verbose: bool = False
    _weights: Weights = field(init=False)

    def _fit(self, initial: Floats, trained: Floats) -> HeldOut:
        """Sets `_weights`."""
        raise NotImplementedError

    def _map(self, initial: Floats) -> Floats:
        raise NotImplementedError

    def _read_weights(self, container: Container) -> Weights:
        raise NotImplementedError

    def _check_params(self) -> None:
        check_integer("min_pair_count", self.min_pair_count, 1)
        check_integer("min_keep_count", self.min_keep_count, 1)

    @takes_x_and_y
    def fit(self: Self, initial: ArrayLike, trained: ArrayLike) -> Self:
        """Learns from the vectors of the words that a task trained.

        Parameters
        ----------
        initial : array-like of shape (n_pairs, dim)
            A row for each word, before training. `X=` is another name for it.
        trained : array-like of shape (n_pairs, trained_dim)
            The same words after it. A `NeighbourMapper` needs `trained_dim` to be `dim`. `y=` is
            another name for it.

        Returns
        -------
        self
            The fitted mapper.
        """
        self._check_params()
        before, after = _as_matrix("initial", initial), _as_matrix("trained", trained, False)
        after = after[:, None] if after.ndim == 1 else after
        if len(before) != len(after) or not len(before):
            raise ValueError(
                "initial and trained must each have a row for the same words, and at least one; "
                f"they have {len(before):,} and {len(after):,}"
            )
        with threadpool_limits(thread_count(self.n_threads), "blas"):
            held = self._fit(before, after)
        self.n_pairs_, self.n_features_in_ = before.shape
        self.relative_shift_ = relative_shift(before, after)
        self.explained_shift_ = explained_shift(before[held.rows], after[held.rows], held.mapped)
        self._settings = saved_settings(self)
        log.info("%s", self._describe_shifts())
        return self

    def _describe_shifts(self) -> str:
        if math.isnan(self.relative_shift_):
            return "no distance moved can be measured for these vectors"
        moved = f"training moved the words by {self.relative_shift_:.0%} of their length"
        if math.isnan(self.explained_shift_):
            return moved
        share = f"{self.explained_shift_:.0%}" if self.explained_shift_ >= 0.005 else "none"
        return f"{moved}; on held-out words, the mapper predicts {share} of that move"

    @takes_x_and_y
    def transform(self, initial: ArrayLike) -> Floats:
        """Moves vectors to where training would have put them.

        Parameters
        ----------
        initial : array-like of shape (n_words, dim)
            Vectors in the initial space. `X=` is another name for it.

        Returns
        -------
        float32 array of shape (n_words, trained_dim)
            Each row, mapped.
        """
        check_is_fitted(self, "n_pairs_")
        rows = _as_matrix("initial", initial)
        validate_data(self, rows, reset=False, skip_check_array=True)
        parts = np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))
        with threadpool_limits(thread_count(self.n_threads), "blas"):
            return np.vstack([self._map(part) for part in parts])

    def complete(
        self,
        initial: WordVectors,
        trained: WordVectors,
        counts: Mapping[str, int] | None = None,
    ) -> WordVectors:
        """Fits on the words that training moved, and gives every word in the trained space.

        A word is mapped if `trained` lacks it, or has moved it by no more than rounding would, or
        if its count is under `min_keep_count`. The others keep their trained vectors.

        Parameters
        ----------
        initial : WordVectors
            All the words, before training.
        trained : WordVectors
            All or some of them after it, and any new ones.
        counts : dict of str to int, optional
            How often each word occurs in the task's training data, spelled as in the vectors. A
            `min_pair_count` or `min_keep_count` over 1 needs it.

        Returns
        -------
        WordVectors
            The words of `initial`, with its tokenizer, and then those that only `trained` has.

        Raises
        ------
        ValueError
            If no word has both moved and reached `min_pair_count`, or if every word has moved and
            there are no `counts`.
        """
        self._check_params()
        check_vectors(initial)
        check_vectors(trained)
        if not isinstance(counts, (Mapping, type(None))):
            raise TypeError(f"counts must be a dict of words and counts, not {counts!r:.60}")
        if counts is None and max(self.min_pair_count, self.min_keep_count) > 1:
            raise ValueError("min_pair_count and min_keep_count need the words' counts")
        # A model's `vectors_` spell the words of cased vectors as its tokenizer does.
        matches = (
            v._vocabulary.ids_of(trained._vocabulary) for v in (initial, initial._for_tokenizer())
        )
        initial_ids, words = max(matches, key=lambda ids: np.sum(ids >= 0)), trained.words
        shared, new = np.flatnonzero(initial_ids >= 0), np.flatnonzero(initial_ids < 0)
        moved = shared[_has_moved(initial.matrix[initial_ids[shared]], trained.matrix[shared])]
        # Weight decay moves every row but one of zeros.
        if counts is None and len(moved) >= max(1, initial.matrix.any(axis=1).sum()):
            raise ValueError(
                "training moved every word, as weight decay does, so the unseen ones cannot be "
                "told apart; pass the words' `counts` in the training data (--counts or --text)"
            )
        uses = np.array([1 if counts is None else counts.get(words[i], 0) for i in moved])
        fitted = fit_on_pairs(self, initial.matrix[initial_ids[moved]], trained.matrix[moved], uses)
        if fitted.mapper is None:
            raise ValueError(
                f"there is nothing to learn from: the vectors share {len(shared):,} words, "
                f"training moved {len(moved):,} of them, and none of those has a count of "
                f"min_pair_count={self.min_pair_count}"
            )
        matrix, kept = self.transform(initial.matrix), moved[fitted.is_kept]
        matrix[initial_ids[kept]] = trained.matrix[kept]
        all_words = initial.words + [words[i] for i in new]
        return WordVectors(all_words, np.vstack([matrix, trained.matrix[new]]), initial.tokenizer)

    def save(self, path: StrPath) -> None:
        """Saves the fitted mapper. `fastsub.load` gives back the same class.

        Parameters
        ----------
        path : path
            An old file is replaced only once the new one is whole.
        """
        check_is_fitted(self, "n_pairs_")
        shifts = self.relative_shift_, self.explained_shift_
        params = {
            "settings": self._settings,
            "shape": [self.n_pairs_, self.n_features_in_],
            "shifts": [value if math.isfinite(value) else None for value in shifts],
        }
        write_container(path, "mapper", params, self._weights)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @classmethod
    def _from_container(cls: type[Self], container: Container) -> Self:
        mapper = cls(**container.params["settings"])
        mapper._check_params()
        mapper._settings = saved_settings(mapper)
        shape = (check_integer("its shape", size, 1) for size in container.params["shape"])
        mapper.n_pairs_, mapper.n_features_in_ = shape
        shifts = container.params.get("shifts", [None, None])
        mapper.relative_shift_, mapper.explained_shift_ = (
            math.nan if value is None else float(value) for value in shifts
        )
        mapper._weights = mapper._read_weights(container)
        if not all(array.size and all_finite(array) for array in mapper._weights.values()):
            raise ValueError("its weights are damaged")
        return mapper


def first_copies(initial: Floats, trained: Floats) -> NDArray[np.int64]:
    """For each pair, the first that equals it. None may be held out while its copy is learned."""
    rows = np.hstack([initial, trained])
    _, firsts, groups = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return firsts[groups.ravel()]


def _as_matrix(name: str, values: ArrayLike, ensure_2d: bool = True) -> Floats:
    if values is None:
        raise ValueError(f"{name}: Expected array-like (array or non-string sequence), got None")
    if isinstance(values, WordVectors):
        raise TypeError(f"{name} must be an array; for WordVectors, use `complete`")
    matrix: Floats = check_array(
        values, dtype=np.float32, ensure_2d=ensure_2d, ensure_min_samples=0, input_name=name
    )
    return matrix


def _has_moved(before: Floats, after: Floats) -> NDArray[Any]:
    if before.shape != after.shape:
        return np.ones(len(before), bool)
    distances, lengths = np.linalg.norm(after - before, axis=1), np.linalg.norm(before, axis=1)
    # A text file of four decimals moves a short vector by more than a thousandth of its length.
    may_be_rounded = np.abs(after - before).max(axis=1) < 5.1e-5
    return np.asarray(distances > np.where(may_be_rounded, 1e-2, 1e-3) * lengths)
