"""The difference between two classifiers, whose classes may differ."""

from collections.abc import Iterator
from itertools import compress
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from fastsub._labels import ClassIndex
from fastsub.evaluation import page
from fastsub.evaluation.bootstrap import N_RESAMPLES, Bootstrap, Draws
from fastsub.evaluation.class_draws import ClassDraws
from fastsub.evaluation.class_tallies import ClassTally
from fastsub.evaluation.comparison import Comparison, Pairing, finding
from fastsub.evaluation.listing import Listing, Records, shown_interval, shown_labels
from fastsub.evaluation.sample import Sample
from fastsub.targets.matrix import Indices

_OF_ANY_ANSWER = "accuracy", "macro_f1"  # the others mean one thing for a class, another for a list


class ClassComparison(Comparison):
    def __init__(self, old: ClassTally, new: ClassTally, sample: Sample, title: str) -> None:
        bootstrap, places = Bootstrap(sample.groups), _places_among(new.classes, old.classes)
        old_draws, new_draws = ClassDraws(old, bootstrap), ClassDraws(new, bootstrap)
        old_scores, new_scores = old_draws.scores(), new_draws.scores()
        names = list(new.scores()) if old.answer is new.answer else _OF_ANY_ANSWER
        draws = {k: (old_scores[k], new_scores[k]) for k in names if k in old_scores}
        is_changed = _is_changed(old, new, places)
        super().__init__(Pairing(title, sample, bootstrap, old, new, draws, is_changed))

        used = np.union1d(places[old.is_used], np.flatnonzero(new.is_used))
        labels = new.classes + list(compress(old.classes, places >= len(new.classes)))
        in_old, in_new = np.full(len(labels), -1), np.where(used < len(new.classes), used, -1)
        in_old[places] = np.arange(len(places))
        paired = _f1(old_draws, old, in_old[used]), _f1(new_draws, new, in_new)
        support = np.append(new.counts.support, 0)[in_new].tolist()
        for k, count, before, after in zip(used, support, *paired, strict=True):
            low, high = bootstrap.interval(difference := after.minus(before))
            self.classes.append(
                {"label": labels[k], "support": count, "old_f1": before.value}
                | {"new_f1": after.value, "difference": difference.value, "low": low, "high": high}
            )
        self.classes.sort(key=lambda row: row["difference"])

    def _listings(self) -> list[Listing]:
        return [*super()._listings(), _class_listing(self.classes)]

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"by_class": self.classes}

    def _class_sections(self) -> list[Element]:
        def section(name: str, title: str, rows: Records, note: str) -> list[Element]:
            table = page.long_table(_class_listing(rows), "classes")
            return [page.section(name, title, note, table)] if rows else []

        chance = " Of every 20 classes that did not really change, up to 1 will seem to."
        if len(self.classes) <= page.ROWS_SHOWN:
            return section("classes", "By class", self.classes, "The largest loss comes first.")
        lost = [row for row in self.classes if row["difference"] < 0]
        gained = [row for row in reversed(self.classes) if row["difference"] > 0]
        return [
            *section("lost", "Classes that lost", lost, f"The largest loss comes first.{chance}"),
            *section("gained", "Classes that gained", gained, "The largest gain comes first."),
        ]

    def _caption(self, row: dict[str, Any]) -> list[Element | str]:
        age, when = ("new", "is now") if row["change"] == "broken" else ("old", "was")
        lists = (each if isinstance(each, list) else [each] for each in (row["true"], row[age]))
        true, wrong = (page.bold(shown_labels(labels)) for labels in lists)
        return [true, f" {when} taken for ", wrong]


def _places_among(new: list[Any], old: list[Any]) -> Indices:
    """Of each old class: at the new one that it matches, or else after them all.

    "US" and "us" may be two classes of one model, so only a match that is mutual counts.
    """
    places = np.array(_matches(old, new), np.int64)
    is_alone = np.append(_matches(new, old), -1)[places] != np.arange(len(old))
    places[is_alone] = len(new) + np.arange(is_alone.sum())
    return places


def _matches(labels: list[Any], classes: list[Any]) -> list[int]:
    index = ClassIndex(classes)

    def match(label: Any) -> int:
        try:
            return int(index.find([label])[0])
        except ValueError:  # it could be either of two
            return -1

    return list(map(match, labels))


def _is_changed(old: ClassTally, new: ClassTally, places: Indices) -> Any:
    width = len(old.classes) + len(new.classes)
    old_texts, old_classes = np.divmod(old.decisions.given, len(old.classes))
    new_texts, new_classes = np.divmod(new.decisions.given, len(new.classes))
    cells = np.setxor1d(old_texts * width + places[old_classes], new_texts * width + new_classes)
    return (np.bincount(cells // width, minlength=new.n_texts) > 0) | (old.errors != new.errors)


def _f1(draws: ClassDraws, tally: ClassTally, classes: Indices) -> Iterator[Draws]:
    """-1 is a class that neither the model nor the labels have."""
    is_used = np.append(tally.is_used, False)[classes]
    found, nothing = draws.f1(classes[is_used]), Draws(0.0, np.zeros(N_RESAMPLES))
    return (next(found) if flag else nothing for flag in is_used)


def _class_listing(classes: Records) -> Listing:
    records = [
        {key: row[key] for key in ("label", "support", "old_f1", "new_f1")}
        | {
            "difference": f"{row['difference']:+.3f}",
            "95% interval": shown_interval((row["low"], row["high"]), sign="+"),
            "new is": finding((row["low"], row["high"])),
        }
        for row in classes
    ]
    return Listing(records, ["label", "new is"])
