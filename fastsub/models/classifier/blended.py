"""How `TextClassifier` and `TextRegressor` train: parts, blended and folded into one table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fastsub._checks import check_share, draw_seed
from fastsub._threads import thread_count
from fastsub.models.classifier.base import FoldedModel
from fastsub.models.classifier.blend import Blend, HeldOut
from fastsub.models.classifier.parts.base import Part
from fastsub.models.classifier.parts.low_rank import LowRankPart
from fastsub.models.classifier.parts.ngrams import NgramPart
from fastsub.models.classifier.parts.subspace import SubspacePart
from fastsub.models.classifier.parts.window import WindowPart
from fastsub.models.classifier.parts.words import Words
from fastsub.models.classifier.rounds import plan_rounds, train_parts
from fastsub.models.classifier.task import Task
from fastsub.models.params import check_vectors
from fastsub.models.supervised.coverage import measure_coverage
from fastsub.targets.kind import ClassWeight, Kind
from fastsub.targets.weights import check_class_weight
from fastsub.text.tokenizer import Tokenizer, as_tokenizer, with_rules_of
from fastsub.vectors import WordVectors


class BlendedModel(FoldedModel):
    """Trains both. `with_shared_entries` copies these entries to them.

    Parameters
    ----------
    vectors : WordVectors, optional
        Those of another language or subject do no harm.
    tokenizer : "tweet", "whitespace" or TweetTokenizer, optional
        The default is that of the vectors, from which it may not differ, or else "tweet".
    validation_fraction : float, default=0.2
        The share of the texts in a held-out fold. Folds are held out in turn until, with any
        validation set, they have about 1,000 texts. The final model trains on them too. With 0 and
        no validation set, the parts get their usual weights, and nothing is calibrated.
    """

    vectors: WordVectors | None

    def _fit(self, *given: Any, class_weight: ClassWeight = None) -> None:
        """`given` is what `fit` was."""
        tokenizer, n_threads = self._check_params(), thread_count(self.n_threads)
        rng = np.random.default_rng(draw_seed(self.random_state))
        task = Task.of(
            *given, tokenizer=tokenizer, kind=self._kind(), n_threads=n_threads, reads_surface=True
        )
        check_class_weight(class_weight, task.kind.classes)
        vectors = None if self.vectors is None else self.vectors._for_tokenizer()
        # Few matches do no harm here, so they alone are no cause to warn.
        self.coverage_ = measure_coverage(task.dataset, vectors, low=0) if vectors else 0.0
        # How BLAS splits a sum would change its last bits, and its idle threads would spin.
        with threadpool_limits(1, "blas"):
            rounds = plan_rounds(task, self.validation_fraction, rng)
            trained = [
                each
                for parts in self._parts(task, vectors, rng)
                for each in train_parts(task, parts, rounds, rng, n_threads, self.verbose)
            ]
            rows = np.concatenate([each.held for each in rounds])
            held = HeldOut(
                task, rows, [each.judged for each in trained], task.evidence_rule(by_share=True)
            )
            blend, order = held.best_blend(), task.kind.classes.argsort()
            tuned = self._describe([each.part for each in trained], held, blend, class_weight)
            tables = (trained[i].part.fold(trained[i].results, True) for i in blend.weights)
            table = held.table(blend, tables, order, is_compact=True)
            self._adopt(tokenizer, table, tuned.reordered(order))

    def _check_params(self) -> Tokenizer:
        check_share("validation_fraction", self.validation_fraction)
        if self.vectors is None:
            return as_tokenizer("tweet" if self.tokenizer is None else self.tokenizer)
        check_vectors(self.vectors)
        theirs = self.vectors.tokenizer
        asked = theirs if self.tokenizer is None else as_tokenizer(self.tokenizer)
        if with_rules_of(asked, theirs) != theirs:
            raise ValueError(
                f"the vectors have their own tokenizer, {theirs}; leave `tokenizer` out"
            )
        return theirs

    def _parts(
        self, task: Task, vectors: WordVectors | None, rng: np.random.Generator
    ) -> Iterator[list[Part]]:
        """In two stages, so that the memory of the first is free for the second."""
        yield [LowRankPart(task, rng) if LowRankPart.suits(task) else NgramPart(task, rng)]
        if vectors and self.coverage_:
            words = Words.of(vectors, task.dataset)
            yield [WindowPart(task, words), SubspacePart(task, words)]

    def _describe(
        self, parts: list[Part], held: HeldOut, blend: Blend, class_weight: ClassWeight
    ) -> Kind:
        """Sets the attributes that tell how it went, and returns the outputs, tuned."""
        tuned, self.validation_score_ = held.decide(blend, class_weight)
        self.validation_loss_ = blend.loss if len(held.truth) else np.nan
        names = [NgramPart.name, WindowPart.name, SubspacePart.name]
        self.parts_ = {
            name: {"weight": 0.0, "score": np.nan}
            for name in names[: 1 if self.vectors is None else 3]
        }
        for i, part in enumerate(parts):
            alone = blend if [i] == list(blend.weights) else held.blend([i])
            weight = float(np.mean(blend.weights.get(i, 0)))
            self.parts_[part.name] = {
                "weight": weight,
                "score": held.decide(alone, class_weight)[1],
            }
        return tuned
