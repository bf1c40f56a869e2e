"""Several models that read a text once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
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
        self._passes = list(_share_passes(self._models))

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
        heads = {name: model._head for name, model in self._models.items()}
        outputs = {
            n: h.output if h.logit_shifts is None else h.logit_shifts for n, h in heads.items()
        }
        chosen: dict[str, list[NDArray[Any]]] = {name: [] for name in heads}
        for batch in self._batches(texts):
            for name, found in self._run(batch, outputs, self.n_threads).items():
                is_chosen = heads[name].logit_shifts is not None
                chosen[name].append(found if is_chosen else heads[name].kind.choose(found))
        return {name: heads[name].kind.answers(np.concatenate(chosen[name])) for name in heads}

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
        rows = [self._probabilities(batch, self.n_threads) for batch in self._batches(texts)]
        return dict(zip(self._models, map(np.concatenate, zip(*rows, strict=True)), strict=True))

    def _batches(self, texts: Iterable[Text]) -> Iterator[native.RawTexts]:
        """An empty one comes first, so that there is always something to join."""
        yield native.Texts([], 0)
        tokenizer = next(iter(self._models.values())).tokenizer
        yield from raw_batches(texts, tokenizer, batch_size_for(self._n_classes))

    def _probabilities(
        self, batch: native.RawTexts, n_threads: int | None
    ) -> list[NDArray[np.float64]]:
        """In the order of the models, whatever rules the batch was packed with."""
        outputs = {name: model._head.output for name, model in self._models.items()}
        found = self._run(batch, outputs, n_threads)
        return [found[name] for name in self._models]

    def _run(
        self, batch: native.RawTexts, outputs: Mapping[str, Any], n_threads: int | None
    ) -> dict[str, NDArray[Any]]:
        found: dict[str, NDArray[Any]] = {}
        for rules, names, one_pass in self._passes:
            work = partial(one_pass.predict_each, batch, rules, [outputs[name] for name in names])
            answers = on_threads(work, batch, self._n_classes, n_threads)
            found.update(zip(names, answers, strict=True))
        return found


def _share_passes(models: Mapping[str, Predictor]) -> Iterator[tuple[int, list[str], native.Pass]]:
    """Each pass, after its tokenizer's rules and the names of its models."""
    sharing = defaultdict(list)
    for name, model in models.items():
        n_columns = sum(block.width for block in model._table.blocks if block.pooling != "window")
        alone = (name,) if n_columns > _MOST_SHARED_COLUMNS else ()
        sharing[model.tokenizer._rules, alone].append(name)
    for (rules, _), names in sharing.items():
        tables = [models[name]._table.native for name in names]
        yield rules, names, native.Pass(tables, vector_lanes())
