"""The difference between two regressors."""

from typing import Any
from xml.etree.ElementTree import Element

from fastsub.evaluation import page
from fastsub.evaluation.bootstrap import Bootstrap
from fastsub.evaluation.comparison import Comparison, Pairing
from fastsub.evaluation.number_draws import number_draws
from fastsub.evaluation.number_tally import NumberTally
from fastsub.evaluation.sample import Sample
from fastsub.targets.scores import significant_digits


class NumberComparison(Comparison):
    def __init__(self, old: NumberTally, new: NumberTally, sample: Sample, title: str) -> None:
        bootstrap = Bootstrap(sample.groups)
        before, after = number_draws(old, bootstrap), number_draws(new, bootstrap)
        draws = {k: (before[k], after[k]) for k in after if not k.startswith("baseline")}
        is_changed = old.predicted != new.predicted
        super().__init__(Pairing(title, sample, bootstrap, old, new, draws, is_changed))
        self._n_digits = significant_digits(new.true, 4)

    def _caption(self, row: dict[str, Any]) -> list[Element | str]:
        true, old, new = (page.bold(f"{row[k]:.{self._n_digits}g}") for k in ("true", "old", "new"))
        return [true, " was taken for ", old, ", and is now taken for ", new]
