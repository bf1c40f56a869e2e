"""Several models that read a text once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._isa import vector_lanes
from fastsub._native import text as native
from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.inference.sharing import batch_size_for, on_threads
from fastsub.text.tokenizer import Text, raw_batches

# A wider model has a pass to itself, since it would crowd the others out of a cache.
_MOST_SHARED_COLUMNS = 100


class MultiPredictor:
    """Runs several models in one pass over the texts, and gives the answers that each would alone.

    Models with the same tokenizer share the work of reading. Threads may share one.

    Parameters
    ----------
    models : dict
        From a name to a `Predictor`, or to a fitted classifier or regressor.
    n_threads : int, optional
        As `Predictor.n_threads`. Those of the models are not heeded.
    """

    def __init__(self, models: Mapping[str, Any], *, n_threads: int | None = None) -> None:
        if not isinstance(models, Mapping):
            raise TypeError(f"models must be a dict from names to models, not {models!r:.60}")
        if not models:
            raise ValueError("models is empty; it needs at least one")
        self._models = {name: as_predictor(model) for name, model in models.items()}
        self.n_threads = n_threads
        self._n_classes = sum(len(model.classes_) for model in self._models.values())
        sharing = defaultdict(list)
        for number, (name, model) in enumerate(self._models.items()):
            n_columns = sum(b.width for b in model._table.blocks if b.pooling != "window")
            sharing[model.tokenizer._rules, n_columns > _MOST_SHARED_COLUMNS and number + 1].append(
                name
            )
        self._passes = [
            (
                rules,
                names,
                native.Pass([self._models[n]._table.native for n in names], vector_lanes()),
            )
            for (rules, _), names in sharing.items()
        ]

    @property
    def models(self) -> dict[str, Predictor]:
        """Each model's `Predictor`, by name."""
        return dict(self._models)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), n_threads=self.n_threads), (self._models,)

    def __repr__(self) -> str:
        return f"<MultiPredictor of {', '.join(map(repr, self._models))}>"

    def predict(self, texts: Iterable[Text]) -> dict[str, Any]:
        """Gives each text each model's class, classes or score.

        Parameters
        ----------
        texts
            As for `Predictor.predict`. They are read once, so they may be a generator.

        Returns
        -------
        dict
            For each name, what its model's `predict` gives.
        """
        kinds = [model._head.kind for model in self._models.values()]
        batches = [
            [kind.choose(each) for kind, each in zip(kinds, rows, strict=True)]
            for rows in self._in_batches(texts)
        ]
        chosen = map(np.concatenate, zip(*batches, strict=True))
        return {n: kind.answers(c) for n, kind, c in zip(self._models, kinds, chosen, strict=True)}

    def predict_proba(self, texts: Iterable[Text]) -> dict[str, NDArray[np.float64]]:
        """Gives each text the probability of each class of each model.

        Parameters
        ----------
        texts
            As for `predict`.

        Returns
        -------
        dict of float64 arrays of shape (n_texts, n_classes)
            For each name, what its model's `predict_proba` gives.
        """
        rows = map(np.concatenate, zip(*self._in_batches(texts), strict=True))
        return dict(zip(self._models, rows, strict=True))

    def _in_batches(self, texts: Iterable[Text]) -> Iterable[list[NDArray[np.float64]]]:
        """An empty one comes first, so that there is always something to join."""
        yield [np.empty((0, len(model.classes_))) for model in self._models.values()]
        tokenizer = next(iter(self._models.values())).tokenizer
        for batch in raw_batches(texts, tokenizer, batch_size_for(self._n_classes)):
            yield self._probabilities(batch, self.n_threads)

    def _probabilities(
        self, batch: native.RawTexts, n_threads: int | None
    ) -> list[NDArray[np.float64]]:
        """In the order of the models, whatever rules the batch was packed with."""
        found: dict[str, NDArray[np.float64]] = {}
        for rules, names, one_pass in self._passes:
            outputs = [self._models[name]._head.output for name in names]
            work = partial(one_pass.predict_each, batch, rules, outputs)
            found.update(
                zip(names, on_threads(work, batch, self._n_classes, n_threads), strict=True)
            )
        return [found[name] for name in self._models]
