"""Teachers that are fitted estimators: ours, or any that follows scikit-learn."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._labels import label_array
from fastsub.inference.predictor import Predictor
from fastsub.models.distillation.functions import FunctionTeacher
from fastsub.models.distillation.labels import of_probabilities
from fastsub.models.distillation.teacher import Teacher, pack_rows, unpack_rows
from fastsub.targets import forms
from fastsub.targets.classes import Classes
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.label_lists import LabelLists


class ProbabilityTeacher(Teacher):
    def __init__(self, predict_proba: Callable[[list[str]], NDArray[Any]], outputs: Kind) -> None:
        self._predict_proba, self._outputs = predict_proba, outputs
        self.kind, self.classes = type(outputs), outputs.classes.tolist()

    def answer(self, batch: list[str]) -> list[bytes]:
        rows, shape = self._predict_proba(batch), (len(batch), len(self._outputs.classes))
        if rows.shape != shape:
            raise ValueError(f"the teacher's predict_proba gave shape {rows.shape}, not {shape}")
        return pack_rows(rows, batch)

    def labels(self, answers: Sequence[bytes]) -> Labels:
        return of_probabilities(self._outputs, unpack_rows(answers).astype(float))


class LookUpTeacher(ProbabilityTeacher):
    def __init__(self, predictor: Predictor) -> None:
        super().__init__(predictor.predict_proba, predictor._head.kind)


def estimator_teacher(estimator: Any, sample: str, kind: type[Kind] | None) -> Teacher:
    """Its answer to `sample` shows whether it is multi-label."""
    if isinstance(predictor := getattr(estimator, "predictor_", estimator), Predictor):
        return LookUpTeacher(predictor)
    if (classes := getattr(estimator, "classes_", None)) is None:
        return FunctionTeacher(estimator.predict, kind)
    is_multilabel = forms.is_table(estimator.predict([sample]))
    if is_multilabel and any(np.ndim(each) and not set(each) <= {0, 1} for each in classes):
        raise ValueError("the teacher has several outputs, and they are not all 0 or 1")
    if not hasattr(estimator, "predict_proba"):
        return FunctionTeacher(estimator.predict, LabelLists if is_multilabel else Classes)
    if not is_multilabel:
        outputs = Classes(label_array(forms.check_labels(np.asarray(classes, object).tolist())))
        return ProbabilityTeacher(lambda texts: np.asarray(estimator.predict_proba(texts)), outputs)

    def of_each_label(texts: list[str]) -> NDArray[Any]:
        """Forests and `MultiOutputClassifier` give a matrix for each label."""
        found = estimator.predict_proba(texts)
        if not isinstance(found, list):
            return np.asarray(found)
        return np.stack([rows @ values for rows, values in zip(found, classes, strict=True)], 1)

    return ProbabilityTeacher(of_each_label, LabelLists(np.arange(len(classes))))
