"""The classifier that needs no settings: a blend of parts that all fold into one table."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from fastsub._checks import RandomState, check_share, draw_seed
from fastsub._threads import thread_count
from fastsub.inference.head import Head
from fastsub.metrics import _Counts
from fastsub.models.classifier.base import FoldedClassifier
from fastsub.models.classifier.blend import Blend, HeldOut
from fastsub.models.classifier.decisions import choose_head
from fastsub.models.classifier.parts.base import Part
from fastsub.models.classifier.parts.ngrams import NgramPart
from fastsub.models.classifier.parts.subspace import SubspacePart
from fastsub.models.classifier.parts.window import WindowPart
from fastsub.models.classifier.parts.words import Words
from fastsub.models.classifier.rounds import plan_rounds, train_parts
from fastsub.models.classifier.task import Task
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.params import check_vectors, takes_x_and_y
from fastsub.models.supervised.coverage import measure_coverage
from fastsub.models.supervised.targets import ClassWeight, Validation, check_class_weight
from fastsub.text.tokenizer import Text, Tokenizer, as_tokenizer, with_rules_of
from fastsub.vectors import WordVectors


@with_shared_entries
class TextClassifier(FoldedClassifier):
    """Classifies texts in any language, from labels alone or, better, with word vectors too.

    It adds the logits of up to three parts: a linear SVM on word and character n-grams and, on the
    vectors, a network over windows of three words and a sub-space model. Held-out texts set each
    part's weight, drop the last two if they do not help, and calibrate the probabilities.

    If each label is a list, the model is multi-label: `predict` gives a list of labels a text, and
    `predict_proba` an independent probability a class.

    Parameters
    ----------
    vectors : WordVectors, optional
        Those of another language or subject do no harm.
    tokenizer : "tweet", "whitespace" or TweetTokenizer, optional
        The default is that of the vectors, from which it may not differ, or else "tweet".
    validation_fraction : float, default=0.2
        The share of each class in a held-out fold. Folds are held out in turn until, with any
        validation set, they have about 1,000 texts. The final model trains on them too. With 0 and
        no validation set, the parts get their usual weights, and nothing is calibrated.

    Attributes
    ----------
    parts_ : dict of dicts
        For "ngrams" and, with vectors, "window" and "subspace": the part's "weight", which is 0 if
        it was dropped, and its "score": its macro F1 alone on the held-out texts, or else NaN.
    validation_score_ : float
        The macro F1 of the whole model on the held-out texts, or NaN if there are none. They chose
        its weights, so it is slightly flattering.
    validation_loss_ : float
        Likewise, the mean log loss.
    """

    def __init__(
        self,
        vectors: WordVectors | None = None,
        *,
        class_weight: ClassWeight = None,
        tokenizer: Tokenizer | str | None = None,
        validation_fraction: float = 0.2,
        random_state: RandomState = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vectors = vectors
        self.class_weight = class_weight
        self.tokenizer = tokenizer
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @takes_x_and_y
    def fit(
        self,
        texts: Iterable[Text],
        labels: Any,
        sample_weight: ArrayLike | None = None,
        validation: Validation = None,
        *,
        groups: ArrayLike | None = None,
    ) -> "TextClassifier":
        """Trains from scratch.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string or a list of tokens. They are read once. `X=` is another name for it.
        labels : array-like of shape (n_texts,) or (n_texts, n_classes)
            Strings, integers or bools, of two classes or more. For a multi-label model, a list of
            them for each text, or an array or a DataFrame with a column of 0 and 1 for each label.
            `y=` is another name for it.
        sample_weight : array-like of shape (n_texts,), optional
            How much each text counts beside the others. One with 0 is left out altogether.
        validation : (texts, labels), optional
            What the parts are weighed and calibrated by. No part trains on it. Any copies of
            training texts in it are ignored.
        groups : array-like of shape (n_texts,), optional
            Texts of one group, such as an author, stay in one fold. Copies of a text always do.

        Returns
        -------
        self
            The fitted classifier.
        """
        tokenizer, n_threads = self._check_params(), thread_count(self.n_threads)
        rng = np.random.default_rng(draw_seed(self.random_state))
        given = texts, labels, sample_weight, validation, groups
        task = Task.of(*given, tokenizer=tokenizer, n_threads=n_threads, reads_surface=True)
        check_class_weight(self.class_weight, task.targets.classes)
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
            blend, order = held.best_blend(), task.targets.classes.argsort()
            head = self._describe(task, [each.part for each in trained], held, blend)
            tables = (trained[i].part.fold(trained[i].results, True) for i in blend.weights)
            self._adopt(tokenizer, held.table(blend, tables, order), head.reordered(order))
        return self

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
        yield [NgramPart(task, rng)]
        if vectors and self.coverage_:
            words = Words.of(vectors, task.dataset)
            yield [WindowPart(task, words), SubspacePart(task, words)]

    def _describe(self, task: Task, parts: list[Part], held: HeldOut, blend: Blend) -> Head:
        """Sets the attributes that tell how it went, and returns the head."""
        true = held.truth if held.is_multilabel else held.truth.argmax(axis=1)

        def judge(rival: Blend) -> tuple[Head, float]:
            head = choose_head(self.class_weight, task, held, rival.probabilities)
            counts = _Counts.of(true, head.choose(rival.probabilities), len(head.classes))
            return head, counts.macro_f1(np.nan)

        head, self.validation_score_ = judge(blend)
        self.validation_loss_ = blend.loss if len(held.truth) else np.nan
        names = [NgramPart.name, WindowPart.name, SubspacePart.name]
        self.parts_ = {
            name: {"weight": 0.0, "score": np.nan}
            for name in names[: 1 if self.vectors is None else 3]
        }
        for i, part in enumerate(parts):
            alone = blend if [i] == list(blend.weights) else held.blend([i])
            weight = float(np.mean(blend.weights.get(i, 0)))
            self.parts_[part.name] = {"weight": weight, "score": judge(alone)[1]}
        return head
