"""`.paper` gives the recipes of the papers, whatever the tuned defaults become."""

import pytest

import fastsub as fs

SHARED = {"map_unseen": False, "min_update_count": 1, "rescale": False}
LINEAR = {
    "batch_size": 1,
    "calibrate": False,
    "class_weight": None,
    "epoch_score": "minority_f1",
    "epochs": 8,
    "fit_intercept": False,
    "learning_rate": 0.01,
    "pooling": "sum",
    "update_embeddings": "none",
    "validation_fraction": 0.2,
}
RECIPES = {
    "LogLinearClassifier": LINEAR,
    "NLSEClassifier": LINEAR | {"n_models": 1, "negators": None, "subspace_dim": 10},
    "WindowTagger": {
        "batch_size": 100,
        "dropout": 0.0,
        "epochs": 50,
        "hidden_dim": 200,
        "learning_rate": 0.2,
        "optimizer": "momentum",
        "spelling": False,
        "subspace_dim": 50,
        "update_embeddings": "oov",
        "window": 2,
        "word_dropout": 0.0,
    },
    "DependencyParser": {
        "activation": "cube",
        "batch_size": 1024,
        "dropout": 0.5,
        "epochs": 10,
        "hidden_dim": 200,
        "learning_rate": 0.01,
        "optimizer": "adagrad",
        "pos": "xpos",
        "update_embeddings": "all",
        "word_dropout": 0.0,
    },
    "TreeLSTMClassifier": {
        "batch_size": 25,
        "dropout": 0.5,
        "epochs": 8,
        "hidden_dim": 168,
        "l2": 0.0001,
        "learning_rate": 0.05,
        "optimizer": "adagrad",
        "update_embeddings": "all",
        "word_dropout": 0.0,
    },
}


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_has_the_settings_of_its_paper(name, vectors):
    expected, settings = SHARED | RECIPES[name], getattr(fs, name).paper(vectors).get_params()
    assert {key: settings[key] for key in expected} == expected
