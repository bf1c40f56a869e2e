"""Whether a new model is better than an old one: as numbers, as text, and as a page."""

from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from fastsub.evaluation import page
from fastsub.evaluation.bootstrap import Bootstrap, Draws, Interval
from fastsub.evaluation.listing import Listing, as_records, shown_interval, shown_score
from fastsub.evaluation.report import Report, Summary
from fastsub.evaluation.sample import Sample
from fastsub.evaluation.tally import N_MISTAKES, Columns, Tally
from fastsub.targets.matrix import Indices

_LOWER_IS_BETTER = "calibration_error", "cross_entropy", "mae", "rmse"
_CHANGES = {1: "broken", -1: "mended", 0: "neither"}  # by the sign of the error's growth
_CHARACTERS_SHOWN = 600  # of one text


class Pairing(NamedTuple):
    """Two models' results on the same texts, and in the same resamples."""

    title: str
    sample: Sample
    bootstrap: Bootstrap
    old: Tally
    new: Tally
    draws: dict[str, tuple[Draws, Draws]]  # old and new, of each score that can be compared
    is_changed: NDArray[np.bool_]


class Comparison(Report):
    """The difference between two models on the same texts, from `compare`.

    It is printed and saved as a `Report` is.

    Attributes
    ----------
    verdict : str
        A sentence on whether the new model is better.
    winner : {"new", "old", None}
        None if the interval holds 0: that of "accuracy", or of "micro_f1" if both models are
        multi-label, or of "rmse" for regressors.
    scores : dict
        The number of "texts", and each score of the new model less that of the old.
    intervals : dict
        For each key of `scores`, its 95% interval as `(low, high)`. The two models are scored on
        the same resamples, so it is narrower than their separate intervals suggest.
    old_scores, new_scores : dict
        Each model's scores, under the same keys.
    classes : list of dict
        For each class that some text has or is given, the largest loss first: its "label",
        "support", "old_f1" and "new_f1", their "difference", and its interval's "low" and "high".
    changes : dict
        How many answers were "broken", "mended" or "neither", though they changed. A regressor's
        answer is mended if it came closer to the true score.
    rows : list of dict
        Those texts, in that order: each one's "index", "change", "true", "old" and "new" answers,
        and the "text". Within each change, those where the models differ most come first.
    """

    _how_scored = "Both models scored"

    def __init__(self, _: Pairing) -> None:
        differences = {name: new.minus(old) for name, (old, new) in _.draws.items()}
        scores = {name: each.value for name, each in differences.items()}
        super().__init__(Summary(_.title, _.sample, scores))
        self._intervals = _.bootstrap.intervals(differences)
        self._old, self._new, counted = _.old, _.new, {"texts": self.scores["texts"]}
        self.old_scores = counted | {name: old.value for name, (old, _new) in _.draws.items()}
        self.new_scores = counted | {name: new.value for name, (_old, new) in _.draws.items()}
        self._growth = np.sign(_.new.errors - _.old.errors).astype(int)
        changed, shifts = np.flatnonzero(_.is_changed), np.abs(_.new.doubts - _.old.doubts)
        changed = changed[np.argsort(-shifts[changed], kind="stable")]
        self._changed = {name: changed[self._growth[changed] == k] for k, name in _CHANGES.items()}
        self.changes = {name: len(rows) for name, rows in self._changed.items()}
        main = _.new.main_score if _.new.main_score in scores else _.old.main_score
        self.winner = {"better": "new", "worse": "old"}.get(self._finding(main))
        self.verdict = self._verdict(main)

    def _finding(self, name: str) -> str:
        return finding(self.intervals[name], name in _LOWER_IS_BETTER)

    def _verdict(self, main: str) -> str:
        """On one score: among several, chance would find a difference more than 1 time in 20."""
        if not any(self.changes.values()):
            return "The two models give the same answer to every text."
        interval = shown_interval(self.intervals[main], " (95%: {})", "+")
        change = f"changes by {self.scores[main]:+.3g}{interval}"
        if not (found := self._finding(main)):
            return f"These texts show no clear difference in {main}, which {change}."
        opposite = "worse" if found == "better" else "better"
        others = ", ".join(k for k in list(self.scores)[1:] if self._finding(k) == opposite)
        but = f" But it is {opposite} in {others}." if others else ""
        return f"The new model is {found}: {main} {change}.{but}"

    def _summary(self) -> str:
        return f"{self.verdict}\n{self._change_note()}"

    def _change_note(self) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.changes.items())
        return (
            f"{sum(self.changes.values()):,} of {self.scores['texts']:,} answers changed: {counts}."
        )

    def _find_intervals(self) -> dict[str, Interval]:
        return self._intervals

    def _row_columns(self) -> Columns:
        return self._columns_of(np.concatenate(list(self._changed.values())))

    def _columns_of(self, rows: Indices) -> Columns:
        old, new = self._old.results(rows), self._new.results(rows)
        changes = [_CHANGES[sign] for sign in self._growth[rows].tolist()]
        results = {"true": new["true"], "old": old["predicted"], "new": new["predicted"]}
        return self._sample.columns(rows, {"change": changes} | results)

    def _listings(self) -> list[Listing]:
        records = [
            {
                "score": name,
                "old": shown_score(self.old_scores[name]),
                "new": shown_score(self.new_scores[name]),
                "difference": f"{self.scores[name]:+.3g}",
                "95% interval": shown_interval(self.intervals[name], sign="+"),
                "new is": self._finding(name),
            }
            for name in list(self.scores)[1:]
        ]
        return [Listing(records, ["score", "new is"])]

    def _facts(self) -> dict[str, Any]:
        names = "verdict", "winner", "old_scores", "new_scores", "changes"
        return {name: getattr(self, name) for name in names}

    def _sections(self) -> list[Element]:
        note = "A difference is clear if its interval leaves out 0."
        return [
            page.node("p", self.verdict, id="verdict"),
            page.section("differences", "Scores", note, page.table(self._listings()[0])),
            *self._class_sections(),
            page.side_by_side(*map(self._change_section, ("broken", "mended"))),
        ]

    def _class_sections(self) -> list[Element]:
        return []

    def _change_section(self, change: str) -> Element:
        def item(row: dict[str, Any]) -> Element:
            text = row["text"] if isinstance(row["text"], str) else " ".join(row["text"])
            text = text[:_CHARACTERS_SHOWN] + "..." * (len(text) > _CHARACTERS_SHOWN)
            return page.quotation(self._caption(row), [text])

        rows = self._changed[change]
        items = list(map(item, as_records(self._columns_of(rows[:N_MISTAKES]))))
        note = f"{len(rows):,} of the {self.scores['texts']:,} answers."
        note += f" Here are the {len(items)} where the models differ most." * (
            len(items) < len(rows)
        )
        return page.section(change, change.capitalize(), note, page.numbered(items))

    def _caption(self, row: dict[str, Any]) -> list[Element | str]:
        """Of an answer that was broken or mended."""
        raise NotImplementedError


def finding(difference: Interval, is_lower_better: bool = False) -> str:
    """ "better" or "worse", or nothing if the interval does not tell."""
    low, high = difference
    if low > 0 or high < 0:
        return "better" if (high < 0) == is_lower_better else "worse"
    return ""
