"""The neural mapper that users hold."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from fastsub._checks import (
    check_choice,
    check_integer,
    check_number,
    check_share,
    draw_seed,
)
from fastsub._limits import MAX_UNITS
from fastsub._progress import progress_bar
from fastsub.io.container import Container
from fastsub.models.mapper.base import HeldOut, Mapper, first_copies
from fastsub.models.mapper.objective import Flat, Objective, forward, weight_shapes
from fastsub.models.optimizers import Floats, Weights

_PATIENCE = 20  # iterations without a better held-out loss


@dataclass(eq=False, repr=False, kw_only=True)
class EmbeddingMapper(Mapper):
    """Learns where a task's training moves word vectors, so as to move the words it never saw.

    The network is `W2 @ hardtanh(W1 @ vector + b1) + b2`, fitted by L-BFGS. Its inputs and its
    targets are each scaled to a root mean square of 1, so the settings suit vectors of any size.

    Parameters
    ----------
    hidden_dim : int, default=400
        The hard-tanh units.
    loss_l1_ratio : float, default=0.5
        The weight of the absolute error, from 0 to 1. The squared error has the rest.
    l1 : float, default=0.0
        A penalty on the weights' absolute values, beside the loss summed over the words.
    l2 : float, default=1.0
        Likewise, on half their squares.
    residual : bool, default=True
        Learn each word's shift, and so start from leaving every word alone. It applies if both
        spaces have the same dimension. False is the published network.
    max_iter : int, default=300
        The most iterations of L-BFGS.
    validation_fraction : float, default=0.1
        The share of the words held out, to keep the best iteration and stop 20 after it.
    min_pair_count : int, default=1
        How often a word must occur in the task's training data to be learned from. It acts in
        `complete` and in a model's `map_unseen`.
    min_keep_count : int, default=1
        Likewise, to keep its trained vector, and not be mapped.
    random_state : int, numpy Generator or RandomState, optional
        The same seed gives the same mapper, on one machine and number of threads.
    n_threads : int, optional
        The default is the cores that this process may use.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    n_pairs_ : int
        The words that it was fitted on, with those held out.
    n_features_in_ : int
        The size of an initial vector.
    relative_shift_ : float
        How far training moved those words: their mean distance, as a share of their mean initial
        length. It is NaN if the two spaces differ in dimension, or a file did not record it.
    explained_shift_ : float
        How much of that the mapper predicts: on the held-out words, the share of the squared
        distance that mapping removes. At 0 or less, it has learned nothing. It is NaN likewise, or
        if no word was held out.
    n_iter_ : int
        The iterations that `fit` ran. It is not saved.
    """

    hidden_dim: int = 400
    loss_l1_ratio: float = 0.5
    l1: float = 0.0
    l2: float = 1.0
    residual: bool = True
    max_iter: int = 300
    validation_fraction: float = 0.1

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("hidden_dim", self.hidden_dim, 1, MAX_UNITS)
        check_integer("max_iter", self.max_iter, 1)
        check_share("validation_fraction", self.validation_fraction)
        check_choice("residual", self.residual, [True, False])
        check_number("l1", self.l1, allow_zero=True)
        check_number("l2", self.l2, allow_zero=True)
        if check_number("loss_l1_ratio", self.loss_l1_ratio, allow_zero=True) > 1:
            raise ValueError(f"loss_l1_ratio must be from 0 to 1, not {self.loss_l1_ratio}")

    def _fit(self, initial: Floats, trained: Floats) -> HeldOut:
        targets = trained - initial if self.residual and initial.shape == trained.shape else trained
        in_scale, out_scale = _root_mean_square(initial) or 1, _root_mean_square(targets)
        inputs, targets = initial / in_scale, targets / (out_scale or 1)
        rng = np.random.default_rng(draw_seed(self.random_state))
        words = first_copies(initial, trained)
        distinct = rng.permutation(np.unique(words))
        n_held = int(self.validation_fraction * len(distinct))
        is_held = np.isin(words, distinct[:n_held])
        held, fitted = np.flatnonzero(is_held), np.flatnonzero(~is_held)
        shape = self.hidden_dim, float(self.loss_l1_ratio)
        objective = Objective(inputs[fitted], targets[fitted], *shape, self.l1, self.l2)
        held_loss = Objective(inputs[held], targets[held], *shape, 0, 0) if n_held else None
        weights = objective.unpack(self._minimize(objective, held_loss, objective.start(rng)))
        weights["W1"] /= in_scale
        weights["W2"] *= out_scale
        weights["b2"] *= out_scale
        self._weights = weights
        return HeldOut(held, _apply(weights, initial[held], self.residual))

    def _minimize(self, objective: Objective, held_loss: Objective | None, start: Flat) -> Flat:
        """Stops early: much of a word's shift is noise, which a network left to run would learn."""
        best, losses = start.copy(), [held_loss(start)[0] if held_loss else 0.0]

        def keep_best(intermediate_result: OptimizeResult) -> None:
            bar.update()
            losses.append(held_loss(intermediate_result.x)[0] if held_loss else 0.0)
            if losses[-1] == min(losses):
                best[:] = intermediate_result.x
            elif min(losses[-_PATIENCE:]) > min(losses):
                raise StopIteration

        with progress_bar(self.verbose, "mapping", "steps", total=self.max_iter) as bar:
            options = {"maxiter": self.max_iter}
            minimize(
                objective, start, method="L-BFGS-B", jac=True, callback=keep_best, options=options
            )
        self.n_iter_ = len(losses) - 1
        return best

    def _map(self, initial: Floats) -> Floats:
        return _apply(self._weights, initial, self._settings["residual"])

    def _read_weights(self, container: Container) -> Weights:
        out_dim = len(container.read("b2", np.float32, None))
        return container.read_floats(weight_shapes(self.n_features_in_, self.hidden_dim, out_dim))


def _apply(weights: Weights, initial: Floats, residual: bool) -> Floats:
    output = forward(weights, initial)[1]
    return initial + output if residual and output.shape == initial.shape else output


def _root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.square(values, dtype=np.float64).mean()))
