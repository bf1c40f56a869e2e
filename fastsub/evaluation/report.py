"""Where a model fails: as numbers, as text, and as a page."""

from typing import Any
from xml.etree.ElementTree import Element

from fastsub.evaluation import page
from fastsub.evaluation.listing import Listing, Records
from fastsub.evaluation.tally import Tally
from fastsub.io.atomic import StrPath
from fastsub.io.streams import open_output


class Report:
    """Where a model fails, from `classifier_report`, `regressor_report` or `cross_validate`.

    Printed, it is tables of text. A regressor's has no `classes`, `confusions` or `coverage`.

    Attributes
    ----------
    scores : dict
        The number of "texts", and what `score_classifier` or `score_regressor` gives. A classifier
        has "calibration_error" too: the mean gap between the two numbers of each row of
        `calibration`, weighted by its count.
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
    mistakes : list of dict
        Up to 20, most confident first: each "text", its "true" and "predicted" labels as lists,
        and the "probability" that the wrong decision had. A regressor's are its worst misses: each
        "text", its "true" and "predicted" score, and its "tokens", with what each adds to it.
    """

    _title: str

    def __init__(self, _: Tally) -> None:
        self.scores: dict[str, float] = {"texts": _.n_texts, **_.scores()}
        self.classes: Records = []
        self.confusions: Records = []
        self.calibration: Records = []
        self.coverage: Records = []
        self.mistakes: Records = []

    def __repr__(self) -> str:
        width = max(map(len, self.scores))
        scores = "\n".join(
            f"{name:{width}}  {value:{'.4g' if isinstance(value, float) else 'd'}}"
            for name, value in self.scores.items()
        )
        return "\n\n".join([scores, *(str(each) for each in self._listings() if each.records)])

    def save_html(self, path: StrPath) -> None:
        """Writes all of it as one page, which has no scripts and fetches nothing.

        Parameters
        ----------
        path : path
            The file to write. It quotes the texts of the mistakes.
        """
        html = page.as_html(self._title, self._sections())
        with open_output(path) as file:
            file.write(html.encode(errors="backslashreplace"))

    def _listings(self) -> list[Listing]:
        """What is printed under the scores."""
        raise NotImplementedError

    def _facts(self) -> dict[str, Any]:
        """What `--json` gives in their place."""
        raise NotImplementedError

    def _sections(self) -> list[Element]:
        raise NotImplementedError
