"""Teachers that are fitted estimators: ours, or any that follows scikit-learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import is_regressor

from fastsub._labels import ClassIndex, label_array
from fastsub.inference.predictor import Predictor
from fastsub.models.distillation.functions import FunctionTeacher, PredictTeacher
from fastsub.models.distillation.labels import of_choices, of_probabilities
from fastsub.models.distillation.teacher import Teacher, pack_rows, unpack_rows
from fastsub.targets import forms
from fastsub.targets.classes import Classes
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.label_lists import LIKELY, LabelLists
from fastsub.targets.scores import Scores

TIE = 1e-6  # probabilities so close may be chosen between either way


class LookUpTeacher(Teacher):
    """One of ours. An answer is its probabilities."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._outputs = predictor, predictor._head.kind
        self.kind, self.classes = type(self._outputs), predictor.classes_.tolist()
        weights, thresholds = predictor.class_weight_, predictor.thresholds_
        if thresholds is not None:
            weights = 1 / thresholds - 1
        if weights is not None and (weights != 1).any():
            self.class_weight = dict(zip(self.classes, weights.tolist(), strict=True))

    def answer(self, batch: list[str]) -> list[bytes]:
        return pack_rows(self._predictor.predict_proba(batch), batch)

    def labels(self, answers: Sequence[bytes]) -> Labels:
        return of_probabilities(self._outputs, unpack_rows(answers).astype(float))

    def choices(self, answers: Sequence[bytes]) -> Labels | None:
        if self.class_weight is None:
            return None
        return of_choices(self._outputs, self._outputs.choose(unpack_rows(answers).astype(float)))


class ClassifierTeacher(Teacher):
    """Another library's. An answer is its probabilities, and then what `predict` chose.

    Nothing says how `predict` chooses, so unless it takes the likeliest, the student learns that.
    """

    def __init__(self, estimator: Any, outputs: Kind) -> None:
        self._estimator, self._outputs = estimator, outputs
        self.kind, self.classes = type(outputs), outputs.classes.tolist()

    def answer(self, batch: list[str]) -> list[bytes]:
        rows, shape = self._probabilities(batch), (len(batch), len(self._outputs.classes))
        if rows.shape != shape:
            raise ValueError(f"the teacher's predict_proba gave shape {rows.shape}, not {shape}")
        return pack_rows(np.column_stack([rows, self._predict(batch)]), batch)

    def labels(self, answers: Sequence[bytes]) -> Labels:
        rows, chosen = self._unpack(answers)
        if self.kind is LabelLists:
            shortfalls = np.where(chosen, LIKELY - rows, rows - LIKELY)
        else:
            shortfalls = rows.max(axis=1) - rows[np.arange(len(rows)), chosen]
        if shortfalls.max() > TIE:
            return of_choices(self._outputs, chosen)
        return of_probabilities(self._outputs, rows)

    def choices(self, answers: Sequence[bytes]) -> Labels:
        return of_choices(self._outputs, self._unpack(answers)[1])

    def _unpack(self, answers: Sequence[bytes]) -> tuple[NDArray[Any], NDArray[Any]]:
        rows, rest = np.hsplit(unpack_rows(answers), [len(self._outputs.classes)])
        chosen = rest > 0 if self.kind is LabelLists else rest[:, 0].astype(int)
        return rows.astype(float), chosen

    def _probabilities(self, texts: list[str]) -> NDArray[Any]:
        """Forests and `MultiOutputClassifier` give a matrix for each label."""
        found, classes = self._estimator.predict_proba(texts), self._estimator.classes_
        if not (self.kind is LabelLists and isinstance(found, list)):
            return np.asarray(found)
        return np.stack([rows @ values for rows, values in zip(found, classes, strict=True)], 1)

    def _predict(self, texts: list[str]) -> NDArray[Any]:
        """As `Kind.choose` gives it."""
        found, classes = self._estimator.predict(texts), self._outputs.classes
        if self.kind is not LabelLists:
            names = np.asarray(found, object).ravel().tolist()
            return ClassIndex(classes.tolist()).require(names, "the teacher's predict gave {}")
        if forms.is_table(found):
            return np.asarray(found.toarray() if issparse(found) else found)
        return np.array([np.isin(classes, list(names)) for names in found])


def estimator_teacher(estimator: Any, sample: str, kind: type[Kind] | None) -> Teacher:
    """Its answer to `sample` shows whether it is multi-label."""
    if isinstance(predictor := getattr(estimator, "predictor_", estimator), Predictor):
        return LookUpTeacher(predictor)
    if (classes := getattr(estimator, "classes_", None)) is None:
        has_scores = hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)
        return FunctionTeacher(estimator.predict, kind or (Scores if has_scores else None))
    has_columns = forms.is_table(answer := estimator.predict([sample]))
    if has_columns and any(np.ndim(each) and not set(each) <= {0, 1} for each in classes):
        raise ValueError("the teacher has several outputs, and they are not all 0 or 1")
    kind = LabelLists if has_columns or forms.are_lists(answer) else Classes
    if not hasattr(estimator, "predict_proba"):
        return PredictTeacher(estimator.predict, kind)
    names = range(len(classes)) if has_columns else np.asarray(classes, object).tolist()
    return ClassifierTeacher(estimator, kind(label_array(forms.check_labels(names))))
