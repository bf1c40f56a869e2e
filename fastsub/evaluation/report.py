"""Where a model fails: as numbers, as text, and as a page."""

from functools import cached_property
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from fastsub.evaluation import page
from fastsub.evaluation.bootstrap import Interval
from fastsub.evaluation.listing import Listing, Records, as_records, shown_interval, shown_score
from fastsub.evaluation.row_files import write_rows
from fastsub.evaluation.sample import Sample
from fastsub.evaluation.tally import Columns
from fastsub.io.atomic import StrPath
from fastsub.io.streams import open_output


class Summary(NamedTuple):
    title: str
    sample: Sample
    scores: dict[str, float]


class Report:
    """Where a model fails, from `classifier_report`, `regressor_report` or `cross_validate`.

    Printed, it is tables of text. A regressor's has no `classes`, `confusions`, `coverage` or
    `thresholds`.

    Attributes
    ----------
    scores : dict
        The number of "texts", and what `score_classifier` or `score_regressor` gives. A classifier
        has "calibration_error" too: the mean gap between the two numbers of each row of
        `calibration`, weighted by its count.
    intervals : dict
        For each key of `scores`, its 95% interval as `(low, high)`, by a seeded bootstrap that
        keeps copies and groups together. It says how far other texts like these could move the
        score, and not how far training again could. Both ends of a count are the count. They are
        NaN if the score is, or if all the texts are one group.
    rows : list of dict
        One for each text, with the likeliest wrong labels first: its "index" among the texts, its
        "true" and "predicted" answers, its "fold" from 1 if there are folds, and the "text". A
        classifier's have "right", "true_probability" and "predicted_probability", which are of
        whole lists if it is multi-label. A regressor's have the "error".
    classes : list of dict
        For each class, its "label", "precision", "recall", "f1" and "support".
    confusions : list of dict
        Each "true" class, another that was "predicted" for it, and the "count", commonest first.
        If multi-label, they are a label that a text missed, and one that it wrongly got.
    calibration : list of dict
        For each tenth of the range that is used, the mean "probability", the "share" that came
        true (or the mean share of the votes), and the "count". They are of each text's likeliest
        class or, if multi-label, of every label. For a regressor, each tenth of the texts, from the
        lowest predictions up, has its mean "predicted" and "true" score, and its "count".
    coverage : list of dict
        At up to 50 points, the "accuracy" on the share of the texts that is "answered", if those
        whose answer has a probability under "threshold" are left out.
    thresholds : list of dict
        For each round "threshold" that some text reaches, the share of the texts that is
        "answered" by `predict_top(threshold=)`, and the "accuracy" of its answers. If multi-label,
        an answer is right if it is one of the text's labels.
    mistakes : list of dict
        Up to 20, most confident first: each "text", its "true" and "predicted" labels as lists,
        and the "probability" that the wrong decision had. A regressor's are its worst misses: each
        "text", its "true" and "predicted" score, and its "tokens", with what each adds to it.
    """

    _how_scored = "Scored"

    def __init__(self, _: Summary) -> None:
        self._title, self._sample = _.title, _.sample
        self.scores: dict[str, float] = {"texts": len(_.sample.texts), **_.scores}
        self.classes: Records = []
        self.confusions: Records = []
        self.calibration: Records = []
        self.coverage: Records = []
        self.thresholds: Records = []
        self.mistakes: Records = []

    def __repr__(self) -> str:
        listings = (str(each) for each in self._listings() if each.records)
        return "\n\n".join([self._summary(), *listings])

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """Each score's 95% interval, by its name. They are found when they are first used."""
        found = self._find_intervals()
        return {name: found.get(name, (score, score)) for name, score in self.scores.items()}

    @cached_property
    def rows(self) -> Records:
        """The results by text, as a list of dicts, which is made when it is first used."""
        return as_records(self._row_columns())

    def save_rows(self, path: StrPath) -> None:
        """Writes `rows` as a table, whose texts a spreadsheet will not take for formulas.

        Parameters
        ----------
        path : path
            Its suffix gives the format: ".csv", ".jsonl", ".parquet", or else TSV.
        """
        write_rows(path, self._row_columns())

    def save_html(self, path: StrPath, *, heading: str | None = None) -> None:
        """Writes all of it as one page, which has no scripts and fetches nothing.

        Parameters
        ----------
        path : path
            The file to write. It quotes the texts of the mistakes.
        heading : str, optional
            What to call the model and the data. By default, it says what kind of model it is.
        """
        title = self._title if heading is None else str(heading)
        html = page.as_html(title, self._sample.method(self._how_scored), self._sections())
        with open_output(path) as file:
            file.write(html.encode(errors="backslashreplace"))

    def _summary(self) -> str:
        shown = {name: shown_score(value) for name, value in self.scores.items()}
        name_width, width = max(map(len, shown)), max(map(len, shown.values()))
        ranges = {name: shown_interval(ends, "(95%: {})") for name, ends in self.intervals.items()}
        return "\n".join(
            f"{name:{name_width}}  {value:{width}}  {ranges[name]}".rstrip()
            for name, value in shown.items()
        )

    def _score_cards(self) -> Element:
        values = {name: shown_score(value, ",") for name, value in self.scores.items()}
        return page.score_cards(values, {k: shown_interval(v) for k, v in self.intervals.items()})

    def _find_intervals(self) -> dict[str, Interval]:
        """Of all but the counts, which are exact."""
        raise NotImplementedError

    def _row_columns(self) -> Columns:
        raise NotImplementedError

    def _listings(self) -> list[Listing]:
        """What is printed under the scores."""
        raise NotImplementedError

    def _facts(self) -> dict[str, Any]:
        """What `--json` gives in their place."""
        raise NotImplementedError

    def _sections(self) -> list[Element]:
        raise NotImplementedError
