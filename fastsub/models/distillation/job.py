"""`distill`: from a teacher and texts to a fitted student."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fastsub._checks import RandomState, check_choice, draw_seed
from fastsub._threads import thread_count
from fastsub.io.atomic import StrPath
from fastsub.models.distillation.few_labels import guess_labels
from fastsub.models.distillation.finding import find_model, open_store
from fastsub.models.distillation.labelled import LabelledTexts, list_texts
from fastsub.models.distillation.labels import joined
from fastsub.models.distillation.store import AnswerStore
from fastsub.models.distillation.student import Student, StudentMaker, fit_student
from fastsub.models.distillation.teacher import Teacher, ask
from fastsub.targets.classes import Classes
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.label_lists import LabelLists
from fastsub.targets.scores import Scores
from fastsub.text.copies import originals_of
from fastsub.text.tokenizer import Tokenizer
from fastsub.vectors import WordVectors

N_TRIAL_TEXTS = 16  # of each sort, to see what a function gives before it is asked about the rest


def distill(
    teacher: StrPath | Callable[[list[str]], Any] | Any | None,
    texts: Iterable[str],
    *,
    labelled: tuple[Iterable[str], Any] | None = None,
    vectors: WordVectors | None = None,
    cache: StrPath | None = None,
    cache_key: str | None = None,
    kind: str | None = None,
    multi_label: bool = False,
    class_weight: str | None = None,
    tokenizer: Tokenizer | str | None = None,
    random_state: RandomState = None,
    n_threads: int | None = None,
    verbose: bool = False,
) -> Student:
    """Has a slow model label some texts, and trains a fast one on its answers.

    Parameters
    ----------
    teacher : str, path, estimator, function or None
        A transformer's name on the Hugging Face Hub, or its folder; a fitted estimator of texts; or
        a function from a list of texts to labels of any kind, or to the output of a transformers
        pipeline. An encoder with no head needs `labelled`, and so does None: self-training.
        Transformers need the `transformers` extra, and run on a GPU if PyTorch has one.
    texts : iterable of str
        Without labels. Each is asked about and learnt once, however often it occurs. Blank ones,
        and copies of those in `labelled`, are left out.
    labelled : (texts, labels), optional
        Classes, votes, lists of labels, or scores. The student learns from these too.
    vectors : WordVectors, optional
        For the student.
    cache : path, optional
        A folder in which to keep the teacher's answers as they come. A later call asks the same
        teacher only about texts that it has not answered. Teachers may share a folder. A model of
        fastsub's or fastText's is quicker to ask again, so its answers are not kept.
    cache_key : str, optional
        With `cache`, a function or another library's estimator needs a name, since nothing else
        tells what it will answer. Change the name whenever you change the teacher.
    kind : {"classes", "scores"}, optional
        What the labels of a function, or of `labelled` alone, are. Without it, numbers with
        fractions are scores; integers are classes if each has one digit, or there are at most five
        distinct ones; and other whole numbers, such as 1.0 and 2.0, are refused.
    multi_label : bool, default=False
        Take probabilities as independent, where the teacher does not say whether they are: those
        of a function, of `labelled`, and of a head whose config has no `problem_type`.
    class_weight : {"f1", "balanced"}, optional
        As for `TextClassifier`. Without it, the student chooses as the teacher's `predict` does.
    tokenizer, random_state, n_threads
        As for `TextClassifier`.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    TextClassifier or TextRegressor
        The student. Its `agreement_` is the share of some held-out texts for which a student that
        never saw them gave the teacher's answer or, for scores, Pearson's r between the two. It is
        NaN if there were too few texts to hold any out. That and `validation_score_` are against
        the teacher's labels or, from an encoder or None, against guessed ones, so neither measures
        accuracy, which may be far lower. Measure that on labelled texts that it has not seen.
    """
    check_choice("class_weight", class_weight, (None, "f1", "balanced"))
    check_choice("multi_label", multi_label, (False, True))
    stated = _stated_kind(kind, multi_label)
    rng = np.random.default_rng(draw_seed(random_state))
    settings = {"tokenizer": tokenizer, "n_threads": n_threads, "verbose": verbose}
    maker = StudentMaker(vectors, class_weight, settings | {"random_state": draw_seed(rng)})
    given = None if labelled is None else LabelledTexts.check(labelled)
    unlabelled = _choose_texts(list_texts(texts), given)
    model = find_model(teacher, unlabelled[0], given, stated, n_threads, verbose)
    if multi_label and getattr(model, "kind", None) not in (None, LabelLists):
        raise ValueError("the teacher gives one answer a text, so it takes no `multi_label`")
    if kind and (its := getattr(model, "kind", None)) and (its is Scores) != (stated is Scores):
        raise ValueError(f"the teacher gives {its.name}, so `kind` cannot be {kind!r}")
    store, choices = open_store(model, cache, cache_key), None
    if isinstance(model, Teacher):
        maker.class_weight = class_weight or model.class_weight
        labels, choices = _ask_teacher(model, unlabelled, given, maker, store, verbose)
    else:
        assert given is not None
        known = given.read(stated)
        first, encodings = maker.fit(given.texts, known), None
        if model is not None:
            answers = ask(model, given.texts + unlabelled, store, verbose)
            model.remark_on(answers)
            encodings = model.outputs(answers)
        with threadpool_limits(thread_count(n_threads), "blas"):
            labels = joined(
                guess_labels(first.predictor_, unlabelled, known, encodings, rng), known
            )
    del model, store  # their memory is the student's now
    return fit_student(maker, unlabelled, given.texts if given else [], labels, choices, rng)


def _stated_kind(kind: str | None, multi_label: bool) -> type[Kind] | None:
    check_choice("kind", kind, (None, Classes.name, Scores.name))
    if kind == Scores.name:
        if multi_label:
            raise ValueError("a text has one score, so scores take no `multi_label`")
        return Scores
    return LabelLists if multi_label else Classes if kind else None


def _choose_texts(texts: list[str], given: LabelledTexts | None) -> list[str]:
    distinct = [text for text in dict.fromkeys(texts) if text.strip()]
    if not distinct:
        raise ValueError("there are no texts for the teacher to label")
    if given is None:
        return distinct
    originals = originals_of(given.texts + distinct)
    is_new = ~np.isin(originals[len(given.texts) :], originals[: len(given.texts)])
    if not is_new.any():
        raise ValueError("every text is in `labelled`, so the teacher has none to label")
    return [distinct[i] for i in np.flatnonzero(is_new)]


def _ask_teacher(
    teacher: Teacher,
    texts: list[str],
    given: LabelledTexts | None,
    maker: StudentMaker,
    store: AnswerStore,
    verbose: bool,
) -> tuple[Labels, Labels | None]:
    """The labels of `texts` and then of `given`, and the teacher's choices.

    What can fail does so before the long wait.
    """
    if teacher.kind is not None and teacher.classes is not None:
        maker.new(teacher.kind)
        if given is not None:
            given.check_beside(teacher.kind, teacher.classes)
    elif given is not None:
        # Lists or scores say more than a function's first answers do.
        if teacher.kind is None and (kind := given.clear_kind()) is not Classes:
            teacher.kind = kind
        trial = given.texts[:N_TRIAL_TEXTS] + texts[:N_TRIAL_TEXTS]
        sample = teacher.labels(ask(teacher, trial, store, verbose=False))
        maker.new(sample.kind)
        given.check_overlap(sample, teacher.kind)
    elif maker.class_weight is not None:
        maker.new(teacher.labels(ask(teacher, texts[:N_TRIAL_TEXTS], store, verbose=False)).kind)
    answers = ask(teacher, texts, store, verbose)
    teacher.remark_on(answers)
    taught, choices = teacher.labels(answers), teacher.choices(answers)
    if given is None:
        return taught, choices
    both = joined(taught, given.read(taught.kind))
    given.warn_of_new_classes(taught, both)
    return both, choices
