"""A classifier's hits and misses, against one class a text or a list, and against their shares."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._labels import ClassIndex, fold_label
from fastsub._limits import MAX_CLASSES
from fastsub.evaluation.folds import number_by_appearance, number_groups
from fastsub.evaluation.tally import N_BINS, Columns, Mistake, Tally, token_pushes
from fastsub.inference.predictor import Predictor
from fastsub.targets.counts import Counts
from fastsub.targets.kind import Answer, Labels
from fastsub.targets.label_lists import LIKELY
from fastsub.targets.matrix import Doubles, Indices, TargetMatrix
from fastsub.text.tokenizer import Text

_FLAGS_AT_ONCE = 1 << 23
_LEAST_LIKELIHOOD = 1e-15  # so that a class which the model lacks has a finite loss


class Batch(NamedTuple):
    model: Predictor
    columns: NDArray[np.int32]  # the place of each of the model's classes among all
    texts: Sequence[Text]
    rows: Indices
    shares: TargetMatrix  # the truth
    probabilities: Doubles  # of the model's classes
    chosen: NDArray[Any]  # as `Kind.choose` gives them


class Decisions(NamedTuple):
    """Pairs of a text and a class, each as `text * n_classes + class`."""

    true: Indices
    given: Indices

    def mistaken(self) -> "Decisions":
        """Those that were missed, and those that were wrongly given."""
        return Decisions(*(one[~np.isin(one, other)] for one, other in (self, self[::-1])))


class ClassTally(Tally):
    """Its `classes` end with any labels that are no class, and that no model can give."""

    calibration_note: ClassVar[str]
    confusion_note: ClassVar[str]

    def __init__(self, truth: Labels, classes: NDArray[Any], is_detailed: bool) -> None:
        super().__init__(truth, classes, is_detailed)
        self.classes, self._shares = among_classes(truth, classes.tolist())
        self._n_unknown = int((self._shares.columns >= len(classes)).sum())
        self.is_soft = self._are_shares(truth)
        self._decisions: list[Decisions] = []
        self.losses, self.agreements = np.zeros((2, len(truth)))
        self.confidences = np.zeros(len(truth))  # that each text's whole answer is right
        self.bins = np.zeros((3, N_BINS))  # by probability: how many, their sum, and how many true
        n_kept = len(truth) if is_detailed else 0
        self.gaps = np.zeros((n_kept, N_BINS), np.float32)  # each text's stated less true, by bin
        self._label_probabilities = np.zeros(n_kept)
        # Of the likeliest class, which `predict_top` gives whatever `predict` would choose.
        self.top_probabilities, self.is_top_right = np.zeros(n_kept), np.zeros(n_kept, bool)

    def add(self, model: Predictor, texts: Sequence[Text], rows: Indices) -> None:
        """The model may lack some classes."""
        columns = ClassIndex(self.classes).require(model.classes_.tolist(), "there is no class {}")
        size = min(model._batch_size, 1 + _FLAGS_AT_ONCE // len(self.classes))
        for start in range(0, len(texts), size):
            part, places = texts[start : start + size], rows[start : start + size]
            probabilities = model.predict_proba(part)
            answered = probabilities, model._head.kind.choose(probabilities)
            self._judge(Batch(model, columns, part, places, self._shares.take(places), *answered))

    def scores(self) -> dict[str, float]:
        scores = {"accuracy": float(self.is_right.mean()), "macro_f1": self.counts.macro_f1(0.0)}
        scores |= self._other_f1()
        if self.is_soft:
            scores["cross_entropy"] = float(self.losses.mean())
            scores["agreement"] = float(self.agreements.mean())
        if self._n_unknown:
            scores["unknown_labels"] = self._n_unknown
        if self._is_detailed:
            counts, stated, outcomes = self.bins
            scores["calibration_error"] = float(np.abs(stated - outcomes).sum() / counts.sum())
        return scores

    @property
    def errors(self) -> Doubles:
        return (~self.is_right).astype(float)

    @property
    def doubts(self) -> Doubles:
        """This finds more wrong labels than the margin to the likeliest class does."""
        return -self._label_probabilities

    def results(self, rows: Indices) -> Columns:
        true, given = (self._answers(self._by_text(cells).take(rows)) for cells in self.decisions)
        return {
            "true": true,
            "predicted": given,
            "right": self.is_right[rows].tolist(),
            "true_probability": self._label_probabilities[rows].tolist(),
            "predicted_probability": self.confidences[rows].tolist(),
        }

    @property
    def is_used(self) -> NDArray[np.bool_]:
        """Whether some text has each class, or was given it."""
        return self.counts.support + self.counts.predicted > 0

    def polar_classes(self) -> Indices:
        """Those that are called negative and positive, if texts have both; or else none."""
        names = [fold_label(str(label)) for label in self.classes]
        polar = [k for k, name in enumerate(names) if name in ("negative", "positive")]
        are_two = len(polar) == len({names[k] for k in polar}) == 2
        return np.array(polar if are_two and self.counts.support[polar].all() else [], np.int64)

    @cached_property
    def decisions(self) -> Decisions:
        """This, and what follows from it, is for when every text has been added."""
        return Decisions(*map(np.concatenate, zip(*self._decisions, strict=True)))

    @cached_property
    def counts(self) -> Counts:
        (true, given), width = self.decisions, len(self.classes)
        cells = true[np.isin(true, given)], given, true
        return Counts(*(np.bincount(each % width, minlength=width) for each in cells))

    @cached_property
    def is_right(self) -> NDArray[np.bool_]:
        wrong = np.concatenate(self.decisions.mistaken()) // len(self.classes)
        return np.asarray(np.bincount(wrong, minlength=self.n_texts) == 0)

    @cached_property
    def confusions(self) -> Counter[tuple[int, int]]:
        """Of a class that a text missed, with one that it was given in its place."""
        (missed, wrong), width = self.decisions.mistaken(), len(self.classes)
        pairs = self._by_text(wrong).take(missed // width)
        return Counter(
            zip((missed[pairs.rows] % width).tolist(), pairs.columns.tolist(), strict=True)
        )

    @abstractmethod
    def _are_shares(self, truth: Labels) -> bool: ...

    @abstractmethod
    def _other_f1(self) -> dict[str, float]: ...

    @abstractmethod
    def _judge(self, batch: Batch) -> None: ...

    @abstractmethod
    def _answers(self, classes: TargetMatrix) -> list[Any]: ...

    def _by_text(self, cells: Indices) -> TargetMatrix:
        width = len(self.classes)
        lengths = np.bincount(cells // width, minlength=self.n_texts)
        return TargetMatrix.of_entries(np.sort(cells) % width, np.ones(len(cells)), lengths)

    def _calibrate(self, rows: Indices, stated: Doubles, outcomes: NDArray[np.floating]) -> None:
        """`stated` and `outcomes` have as many numbers for each of the texts, end to end."""
        bins = np.minimum(stated * N_BINS, N_BINS - 1).astype(int)
        self.bins += [np.bincount(bins, values, N_BINS) for values in (None, stated, outcomes)]
        cells = bins.reshape(len(rows), -1) + N_BINS * np.arange(len(rows))[:, None]
        gaps = np.bincount(cells.ravel(), stated - outcomes, len(rows) * N_BINS)
        self.gaps[rows] = gaps.reshape(-1, N_BINS)

    def _mistake(
        self, batch: Batch, i: int, size: float, direction: Doubles, *true_and_given: Any
    ) -> Mistake:
        true, given = ([self.classes[k] for k in ids] for ids in true_and_given)
        tokens = token_pushes(batch.model, batch.texts[i], direction)
        return Mistake(float(size), batch.texts[i], true, given, tokens)


class OneClassTally(ClassTally):
    """Where votes tie, the true class is the one that was given, if that is among the leaders."""

    answer, main_score = Answer.CLASS, "accuracy"
    calibration_note = "each text's likeliest class"
    confusion_note = "A text's class, and the one that it was given."

    def strata(self) -> Indices:
        return number_by_appearance(self._shares.heaviest())

    def _are_shares(self, truth: Labels) -> bool:
        return truth.are_declared

    def _other_f1(self) -> dict[str, float]:
        polar = self.polar_classes()
        return {"semeval_f1": float(self.counts.f1()[polar].mean())} if len(polar) else {}

    def _answers(self, classes: TargetMatrix) -> list[Any]:
        return [self.classes[k] for k in classes.columns.tolist()]

    def _judge(self, batch: Batch) -> None:
        _, columns, _, rows, shares, probabilities, chosen = batch
        given, leaders = columns[chosen], shares.heaviest()
        self.agreements[rows] = agreements = _share_of(given, shares)
        leading_shares = _share_of(leaders, shares)
        true = np.where(agreements == leading_shares, given, leaders)
        starts = rows * len(self.classes)
        self._decisions.append(Decisions(starts + true, starts + given))
        if self.is_soft:
            self.losses[rows] = self._cross_entropies(batch)
        if not self._is_detailed:
            return
        texts, likeliest = np.arange(len(rows)), probabilities.argmax(axis=1)
        self.confidences[rows] = confidences = probabilities[texts, chosen]
        top, top_shares = probabilities[texts, likeliest], _share_of(columns[likeliest], shares)
        self._calibrate(rows, top, top_shares)
        self.top_probabilities[rows], self.is_top_right[rows] = top, top_shares == leading_shares
        self._label_probabilities[rows] = self._stated(batch, texts, true)

        def describe(i: int) -> Mistake:
            direction = (columns == given[i]).astype(float) - (columns == true[i])
            return self._mistake(batch, i, confidences[i], direction, [true[i]], [given[i]])

        self._keep_worst(confidences, true != given, describe)

    def _stated(self, batch: Batch, texts: Indices, classes: NDArray[np.integer]) -> Doubles:
        """The probability of each pair of a text and a class, which the model may lack."""
        outputs = np.full(len(self.classes), -1)
        outputs[batch.columns] = np.arange(len(batch.columns))
        return np.asarray((outputs[classes] >= 0) * batch.probabilities[texts, outputs[classes]])

    def _cross_entropies(self, batch: Batch) -> Doubles:
        shares, texts = batch.shares, batch.shares.rows
        # Under one of fastText's losses, a text's probabilities do not sum to 1.
        totals = batch.probabilities.sum(axis=1).clip(_LEAST_LIKELIHOOD)
        stated = self._stated(batch, texts, shares.columns) / totals[texts]
        return np.bincount(texts, -shares.values * _log(stated), len(shares)).astype(float)


class ClassListTally(ClassTally):
    answer, main_score = Answer.CLASS_LIST, "micro_f1"
    calibration_note = "every label of every text"
    confusion_note = "A label that a text missed, and one that it wrongly got."

    def strata(self) -> Indices:
        had = self._shares.where(self._shares.values >= LIKELY)
        lists = [had.columns[start:end].tobytes() for start, end in pairwise(had.offsets)]
        return number_groups(lists, len(lists))

    def _are_shares(self, truth: Labels) -> bool:
        return bool((truth.matrix.values < 1).any())

    def _other_f1(self) -> dict[str, float]:
        return {"micro_f1": self.counts.micro_f1()}

    def _answers(self, classes: TargetMatrix) -> list[Any]:
        labels = [self.classes[k] for k in classes.columns.tolist()]
        return [labels[start:end] for start, end in pairwise(classes.offsets.tolist())]

    def _judge(self, batch: Batch) -> None:
        rows, width = batch.rows, len(self.classes)
        shares, given = batch.shares.dense(width), self._widened(batch.chosen, batch)
        true = shares >= LIKELY
        pairs = true.nonzero(), given.nonzero()
        self._decisions.append(Decisions(*(rows[i] * width + k for i, k in pairs)))
        if not (self.is_soft or self._is_detailed):
            return
        stated = self._widened(batch.probabilities, batch)
        if self.is_soft:
            self.losses[rows] = -(shares * _log(stated) + (1 - shares) * _log(1 - stated)).sum(1)
            self.agreements[rows] = np.where(given, shares, 1 - shares).prod(axis=1, dtype=float)
        if not self._is_detailed:
            return
        self._calibrate(rows, stated.ravel(), shares.ravel())
        self.top_probabilities[rows] = batch.probabilities.max(axis=1)
        likeliest = batch.columns[batch.probabilities.argmax(axis=1)]
        self.is_top_right[rows] = true[np.arange(len(rows)), likeliest]
        self._label_probabilities[rows] = np.where(true, stated, 1 - stated).prod(axis=1)
        certainties = np.where(given, stated, 1 - stated)
        self.confidences[rows] = certainties.prod(axis=1)
        certainties[true == given] = -1
        worst, highest = certainties.argmax(axis=1), certainties.max(axis=1)

        def describe(i: int) -> Mistake:
            direction = (batch.columns == worst[i]) * (1.0 if given[i, worst[i]] else -1.0)
            lists = np.flatnonzero(true[i]), np.flatnonzero(given[i])
            return self._mistake(batch, i, highest[i], direction, *lists)

        self._keep_worst(highest, highest >= 0, describe)

    def _widened(self, matrix: NDArray[Any], batch: Batch) -> NDArray[Any]:
        """With zeros for the classes that the model lacks."""
        wide = np.zeros((len(matrix), len(self.classes)), matrix.dtype)
        wide[:, batch.columns] = matrix
        return wide


def among_classes(truth: Labels, classes: list[Any]) -> tuple[list[Any], TargetMatrix]:
    """The classes and then the labels that are none of them, and the truth over all of those."""
    is_used = np.bincount(truth.matrix.columns, minlength=len(truth.names)) > 0
    places = ClassIndex(classes).find_some(truth.names)
    unknown = np.flatnonzero(is_used & (places < 0))
    if len(unknown) > MAX_CLASSES:
        raise ValueError(
            f"{len(unknown):,} of the labels, such as {truth.names[unknown[0]]!r:.60}, are no class"
        )
    places[unknown] = len(classes) + np.arange(len(unknown))
    merged = truth.matrix.renumbered(places).merged()
    shares = replace(merged, values=merged.values.clip(max=1))
    return classes + [truth.names[k] for k in unknown], shares


def _share_of(classes: NDArray[np.integer], shares: TargetMatrix) -> Doubles:
    """What each text's truth gives to the class that is named for it."""
    texts = shares.rows
    of_class = shares.values * (shares.columns == classes[texts])
    return np.bincount(texts, of_class, len(shares)).astype(float)


def _log(probabilities: Doubles) -> Doubles:
    return np.asarray(np.log(probabilities.clip(_LEAST_LIKELIHOOD)))
