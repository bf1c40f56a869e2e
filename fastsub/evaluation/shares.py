"""Each class's share of a corpus, or its mean score, with an interval from a labelled sample."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.evaluation.estimation import FEWEST_LABELLED, Guesses, estimate_means
from fastsub.evaluation.quantities import Quantities, quantities_of
from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.targets.matrix import Doubles
from fastsub.text.tokenizer import Text, iterate_texts

Group = str | None  # None is the texts that have no group, which may be all of them

_MOST_STRAYS = 0.1  # of an audit; a spreadsheet may have changed a few texts


class Share(NamedTuple):
    """An estimate, with its 95% interval.

    Parameters
    ----------
    share : float
        A class's share of the texts, from 0 to 1, or their mean score.
    low, high : float or None
        The ends of the interval, or None if there is none.
    """

    share: float
    low: float | None
    high: float | None


def class_shares(
    model: Any, texts: Iterable[Text], audit: tuple[Iterable[Text], Any] | None = None
) -> dict[Any, Share]:
    """Estimates how much of a corpus each class makes up, or its mean score.

    The model reads every text, in constant memory, and the audit's labels correct its errors. The
    interval holds however poor the model is, and a better model makes it narrower.

    Parameters
    ----------
    model : Predictor, or a fitted classifier or regressor
        It must not have been trained on the audit.
    texts : iterable of texts
        The whole corpus, with the audit's texts among them. It is read once.
    audit : (texts, labels), optional
        A random sample of `texts`, with labels, votes or scores in a form that the model's `fit`
        takes. Without it there is no interval, and a share is the model's mean probability, which
        leans towards the shares of its training set.

    Returns
    -------
    dict of Share
        A named tuple `(share, low, high)` for each of the model's classes, and then for each label
        of the audit that is none of them. The shares sum to 1, unless the model is multi-label. A
        regressor has the one key "mean".

    Raises
    ------
    ValueError
        If there are no texts, or the audit is not drawn from them.
    """
    predictor = as_predictor(model)
    census = Census(predictor, audit)
    for batch in predictor._batches(texts):
        census.add(None, census.summarise(None, predictor._probabilities(batch)))
    (count,) = census.counts()
    if count.no_interval:
        logging.getLogger("fastsub").warning("no interval: %s", count.no_interval)
    return count.shares


class Count(NamedTuple):
    group: Group
    n_texts: int
    n_labelled: int
    shares: dict[Any, Share]
    no_interval: str | None  # the reason


class Census:
    """Adds up a model's guesses for each group of texts, and corrects each by its own audit."""

    def __init__(
        self, predictor: Predictor, audit: Any, audit_groups: Sequence[Group] | None = None
    ) -> None:
        texts, labels = _unpack(audit)
        self._quantities = quantities = quantities_of(predictor._head.kind, labels)
        if audit is not None and not 0 < len(texts) == len(quantities.true):
            raise ValueError(
                f"the audit has {len(texts):,} texts and {len(quantities.true):,} labels"
            )
        self._texts, self._probabilities = texts, predictor.predict_proba(texts)
        self._rows: dict[Group, list[int]] = defaultdict(list)
        for row, group in enumerate(audit_groups or [None] * len(texts)):
            self._rows[group].append(row)
        self._plain_guess = quantities.guess_for(self._probabilities[:0], quantities.true[:0])
        self._guess_of = {
            group: quantities.guess_for(self._probabilities[rows], quantities.true[rows])
            for group, rows in self._rows.items()
            if len(rows) >= FEWEST_LABELLED
        }
        self._unmet = np.unique(_fingerprints(self._probabilities))
        self.guesses: dict[Group, Guesses] = {}

    def summarise(self, group: Group, probabilities: Doubles) -> tuple[Guesses, NDArray[np.uint64]]:
        """Any thread may call it. It also gives the fingerprints of any texts of the audit."""
        guesses = Guesses.of(self._guess_of.get(group, self._plain_guess)(probabilities))
        if not len(unmet := self._unmet):
            return guesses, unmet
        prints = _fingerprints(probabilities)
        return guesses, prints[unmet.take(unmet.searchsorted(prints), mode="clip") == prints]

    def add(self, group: Group, summary: tuple[Guesses, NDArray[np.uint64]]) -> None:
        guesses, met = summary
        earlier = self.guesses.get(group)
        self.guesses[group] = guesses if earlier is None else earlier.joined(guesses)
        if len(met):
            self._unmet = np.setdiff1d(self._unmet, met)

    def counts(self) -> list[Count]:
        """For when every text has been added."""
        if not self.guesses:
            raise ValueError("there are no texts to count")
        self._check_audit_is_a_sample()
        return list(map(self._count, self.guesses))

    def _check_audit_is_a_sample(self) -> None:
        """Any other labelled texts would give their own shares, with a convincing interval."""
        strays = np.flatnonzero(np.isin(_fingerprints(self._probabilities), self._unmet))
        if len(strays):
            problem = (
                f"the corpus lacks {len(strays):,} of the audit's {len(self._texts):,} texts, such "
                f"as {self._texts[strays[0]]!r:.60}"
            )
            if len(strays) > _MOST_STRAYS * len(self._texts):
                raise ValueError(
                    f"{problem}; an audit must be a random sample of the texts that are counted, "
                    "so if it was taken out of them, count it with them"
                )
            warnings.warn(f"{problem}; they are taken for edited copies of its texts", stacklevel=2)
        for group, rows in self._rows.items():
            n_texts = self.guesses[group].n_texts if group in self.guesses else 0
            if len(rows) > n_texts:
                which = "" if group is None else f" of the group {group!r:.60}"
                raise ValueError(
                    f"the audit has {len(rows):,} texts{which}, and the corpus only {n_texts:,}; "
                    "an audit must be a random sample of the corpus, with no row drawn twice"
                )

    def _count(self, group: Group) -> Count:
        corpus, rows, quantities = self.guesses[group], self._rows.get(group, []), self._quantities
        true, reason = quantities.true[rows], None
        if len(rows) == corpus.n_texts:
            values = np.tile(true.mean(axis=0), (3, 1))
        elif group in self._guess_of:
            guessed = self._guess_of[group](self._probabilities[rows])
            values = _corrected(quantities, corpus, guessed, true)
        else:
            values, reason = corpus.total[None] / corpus.n_texts, self._why_no_interval()
        columns = (quantities.origin + quantities.unit * values).T.tolist()
        shares = (Share(each[0], None, None) if reason else Share(*each) for each in columns)
        named = dict(zip(quantities.names, shares, strict=True))
        return Count(group, corpus.n_texts, len(rows), named, reason)

    def _why_no_interval(self) -> str:
        lack = f"fewer than {FEWEST_LABELLED} labelled texts" if self._texts else "no `audit`"
        return (
            f"with {lack}, this is the model's own average. It leans towards the training set, by "
            "an amount that only the labels of a random sample of these texts can show"
        )


def _unpack(audit: Any) -> tuple[list[Text], Any]:
    if audit is None:
        return [], None
    if not (isinstance(audit, (tuple, list)) and len(audit) == 2 and audit[1] is not None):
        raise TypeError(f"audit must be a pair of texts and their labels, not {audit!r:.60}")
    texts, labels = audit
    return list(iterate_texts(texts)), labels if isinstance(labels, Sized) else list(labels)


def _fingerprints(probabilities: Doubles) -> NDArray[np.uint64]:
    """A text's probabilities are the same to the bit wherever it is met, even if only C saw it."""
    return np.asarray(np.einsum("ik->i", probabilities.view(np.uint64)))


def _corrected(quantities: Quantities, corpus: Guesses, guessed: Doubles, true: Doubles) -> Doubles:
    """A row of estimates, and the rows of their intervals' two ends."""
    mean, below, above = estimate_means(corpus, guessed, true, quantities.is_bounded)
    if not quantities.is_bounded:
        return np.stack([mean, mean - below, mean + above])
    # The labelled texts are certain, and only the rest are in doubt.
    certain, rest = true.sum(axis=0) / corpus.n_texts, 1 - len(true) / corpus.n_texts
    share = mean = mean.clip(certain, certain + rest)
    if quantities.sum_to_one and (total := (mean - certain).sum()):
        share = certain + (mean - certain) * rest / total  # each class had a weight of its own
    values = np.stack([share, np.minimum(mean - below, share), np.maximum(mean + above, share)])
    return np.asarray(values.clip(certain, certain + rest).clip(max=1))
