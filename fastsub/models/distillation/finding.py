"""From what the caller passed to a teacher, and to the store of its answers."""

import os
from typing import Any

from fastsub.io.atomic import StrPath
from fastsub.models.distillation.estimators import LookUpTeacher, estimator_teacher
from fastsub.models.distillation.functions import FunctionTeacher
from fastsub.models.distillation.labelled import LabelledTexts
from fastsub.models.distillation.store import AnswerStore
from fastsub.models.distillation.teacher import SlowModel, Teacher
from fastsub.models.distillation.transformers import Encoder, transformer_teacher
from fastsub.targets.kind import Kind
from fastsub.targets.label_lists import LabelLists


def find_model(
    teacher: Any,
    sample: str,
    given: LabelledTexts | None,
    kind: type[Kind] | None,
    n_threads: int | None,
    verbose: bool,
) -> Teacher | Encoder | None:
    if teacher is None:
        if given is None:
            raise ValueError("with no teacher, pass some texts as `labelled`")
        return None
    if isinstance(teacher, (str, os.PathLike)):
        name = os.fspath(teacher)
        if os.path.isfile(name):
            raise ValueError(f"{name}: is a file; pass a transformer's folder, or a loaded model")
        if not isinstance(teacher, str) and not os.path.isdir(name):  # or the Hub would be asked
            raise ValueError(f"{name}: is not a folder")
        return transformer_teacher(name, given is not None, kind is LabelLists, n_threads, verbose)
    if hasattr(teacher, "predict"):
        return estimator_teacher(teacher, sample, kind)
    if not callable(teacher):
        raise TypeError(
            "teacher must be a transformer's name or folder, a fitted estimator, a function or "
            f"None, not {teacher!r:.60}"
        )
    return FunctionTeacher(teacher, kind)


def open_store(model: SlowModel | None, cache: StrPath | None, key: str | None) -> AnswerStore:
    if key is not None and not (isinstance(key, str) and key and cache is not None):
        raise ValueError(f"`cache_key` must be a name, and needs `cache`; it is {key!r:.60}")
    if cache is None or model is None or isinstance(model, LookUpTeacher):
        return AnswerStore()
    if (identity := model.identity()) is None and key is None:
        raise ValueError(
            "nothing shows whether this teacher is the one whose answers are in `cache`; name it "
            "with `cache_key`, and change that name whenever you change the teacher"
        )
    form = type(model).__name__, getattr(model, "classes", None)
    return AnswerStore(cache, identity or ascii([key, *form]))
