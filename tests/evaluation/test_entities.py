import json

import pytest
from toy import tagged

import fastsub as fs
from fastsub.evaluation import entity_scores


@pytest.mark.parametrize(
    ("gold", "predicted", "n_right", "n_found", "n_true"),
    [
        ("B-a I-a O B-b", "B-a I-a O B-b", 2, 2, 2),
        ("B-a I-a O B-b", "B-a O O B-b", 1, 2, 2),
        ("B-a I-a O", "B-a I-a I-a", 0, 1, 1),
        ("B-a I-a", "B-b I-b", 0, 1, 1),
        ("O B-a I-a", "O I-a I-a", 1, 1, 1),
        ("B-a B-a", "B-a I-a", 0, 1, 2),
        ("B-a B-b-c", "B-a I-b-c", 2, 2, 2),
        ("B-a | I-a", "B-a | B-a", 2, 2, 2),
        ("B-a | O", "O | B-a", 0, 1, 1),
        ("B I O I", "B I B I", 1, 2, 2),
        ("B-a O B-a O B-a", "B-a O O O O", 1, 1, 3),
    ],
)
def test_an_entity_is_its_ends_and_its_type(gold, predicted, n_right, n_found, n_true):
    scores = entity_scores(*(map(str.split, tags.split("|")) for tags in (gold, predicted)))
    expected = n_right / n_found, n_right / n_true, 2 * n_right / (n_found + n_true)
    assert list(scores) == ["entity_precision", "entity_recall", "entity_f1"]
    assert list(scores.values()) == pytest.approx(expected)


def test_no_entities_score_zero():
    assert set(entity_scores([["O"], []], [["O"], []]).values()) == {0}


def test_what_cannot_be_scored_is_refused():
    with pytest.raises(ValueError, match="'S-a' is no BIO tag"):
        entity_scores([["B-a"]], [["S-a"]])
    with pytest.raises(ValueError, match="as many tags"):
        entity_scores([["O", "O"]], [["O"]])
    with pytest.raises(TypeError, match="a list of tags for each"):
        entity_scores(["O"], ["O"])


@pytest.mark.parametrize("is_bio", [True, False])
def test_evaluate_scores_entities_if_the_tags_are_bio(vectors, write, run, tmp_path, is_bio):
    sentences, kinds = tagged(200)
    tags = [["O", f"B-{own[2]}", f"I-{own[2]}", "O", "O" if is_bio else "N"] for own in kinds]
    tagger = fs.WindowTagger(vectors, epochs=10, random_state=0, n_threads=1).fit(sentences, tags)
    tagger.save(tmp_path / "tagger")
    gold = [*tags[:9], ["O", "B-new", "O", "B-new", tags[0][-1]]]
    lines = ("".join(map("{}\t{}\n".format, *pair)) for pair in zip(sentences, gold, strict=False))
    file = write("\n".join(lines).replace("I-positive", "i-Positive"))
    scores = json.loads(run(f"evaluate {tmp_path / 'tagger'} {file} --json"))
    entities = {"entity_precision": 0.9, "entity_recall": 9 / 11, "entity_f1": 18 / 21}
    expected = {"tokens": 50, "accuracy": 47 / 50, **(entities if is_bio else {})}
    assert scores == pytest.approx(expected)
