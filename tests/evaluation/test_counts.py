import pytest
from sklearn.metrics import f1_score

from fastsub.targets.counts import Counts


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_f1_of_more_classes_than_a_table_of_them_could_hold(rng):
    true, given = rng.integers(100_000, size=(2, 300_000))
    given[::2] = true[::2]
    counts = Counts.of(true, given, 100_000)
    assert counts.macro_f1(0) == pytest.approx(f1_score(true, given, average="macro"))
    assert counts.micro_f1() == pytest.approx(f1_score(true, given, average="micro"))
