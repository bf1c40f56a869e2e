"""A loaded tagger is a `WindowTagger`, and needs no scikit-learn to tag."""

import copy
import pickle

import numpy as np
import pytest
from pinned import PINNED, rewritten, saved
from sklearn.base import clone
from toy import run_python, run_then_fork, tagged

import fastsub as fs

TRAIN = tagged(60)


@pytest.fixture(scope="module")
def fitted(vectors):
    return fs.WindowTagger(vectors, hidden_dim=8, epochs=2, random_state=0).fit(*TRAIN)


@pytest.fixture
def loaded(fitted, tmp_path):
    """After some use."""
    fitted.save(tmp_path / "tagger")
    tagger = fs.load(tmp_path / "tagger")
    assert tagger.predict(X=TRAIN[0]) == fitted.predict(TRAIN[0])
    return tagger


@pytest.mark.process
def test_tagging_imports_nothing_heavy(write):
    program = """
        import sys, fastsub as fs
        from fastsub.cli import main
        tagger = fs.load(sys.argv[1])
        tagger.n_threads = 1
        assert type(tagger) is fs.WindowTagger
        assert tagger.tag(["best day"])[0][1][1] in tagger.classes_
        assert main(["tag", "--json", *sys.argv[1:]]) == 0
        print(sorted({"sklearn", "scipy"} & set(sys.modules)))
    """
    printed = run_python(program, saved("tagger"), write("best day\n")).splitlines()
    assert printed[1:] == ["[]"]


@pytest.mark.process
def test_a_forked_child_tags_on_all_threads():
    program = f"""
        import sys, fastsub as fs
        tagger = fs.load(sys.argv[1])
        tagger.n_threads = 3

        def work():
            print(tagger.predict({PINNED["texts"]!a} * 3000) == {PINNED["tags"]} * 3000, flush=True)
    """
    assert run_then_fork(program, saved("tagger")).split() == ["True"] * 2


def test_an_old_file_keeps_the_settings_that_it_does_not_record():
    tagger = fs.load(saved("tagger"))
    assert (tagger.min_update_count, tagger.map_unseen) == (1, False)
    assert (tagger.word_dropout, tagger.spelling_dropout, tagger.perturbation) == (0, 0, 0)


def test_it_has_every_attribute_of_the_fitted_tagger(fitted, loaded):
    assert vars(loaded).keys() == vars(fitted).keys()
    assert (loaded.loss_, loaded.coverage_) == (fitted.loss_, fitted.coverage_)
    assert np.array_equal(loaded.vectors_.matrix, fitted.vectors_.matrix)


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.get_params() | {"vectors": None, "random_state": 0},
        lambda model: clone(model).set_params(random_state=0).fit(*TRAIN).loss_,
        lambda model: model.score(*TRAIN),
        lambda model: pickle.loads(pickle.dumps(model)).tag(TRAIN[0]),
        lambda model: copy.copy(model).tag(TRAIN[0]),
        lambda model: copy.deepcopy(model).tag(TRAIN[0]),
    ],
)
def test_it_does_what_the_fitted_tagger_does(fitted, loaded, use):
    assert use(loaded) == use(fitted)


def test_it_saves_the_file_that_it_came_from(loaded, tmp_path):
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "tagger").read_bytes()


def test_a_new_fit_forgets_the_folded_rows(loaded):
    tags = [[len(token) % 3 for token in tokens] for tokens in TRAIN[0]]
    assert loaded.set_params(random_state=1).fit(TRAIN[0], tags) is loaded
    assert loaded.predict(TRAIN[0]) == clone(loaded).fit(TRAIN[0], tags).predict(TRAIN[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, d: d["params"]["settings"].update(window=21), "window"),
        (lambda _, d: d["params"]["settings"].update(hidden_dim=1), "'H'"),
        (lambda _, d: d["params"]["settings"].pop("dropout"), "lacks 'dropout'"),
        (lambda _, d: d["params"].update(scale=-1), "scale"),
        (lambda a, _: a.update(matrix=a["matrix"][:-1]), "'matrix'"),
        (lambda a, _: a["matrix"].put(0, np.nan), "weights"),
        (lambda a, _: a["Y"].put(0, np.inf), "weights"),
    ],
)
def test_damage_is_named(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        fs.load(rewritten(tmp_path, "tagger", change))
