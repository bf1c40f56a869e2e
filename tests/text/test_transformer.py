import json
import shutil

import numpy as np
import pytest
from encoders import DIM, byte_pairs, save_encoder, sentence_piece, word_piece
from toy import run_python

import fastsub as fs

OWN = ["good", "bad", "play", "paris", "!"]
TEXTS = ["PLAYING playful @ann", "playing good"]
from_transformer = fs.WordVectors.from_transformer


@pytest.fixture(scope="module")
def library():
    return pytest.importorskip("sentence_transformers", reason="needs the transformers extra")


@pytest.fixture(scope="module")
def encoder(library, tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"))


def states_of(folder, words):
    """The last layer for each word, alone, from the transformer itself."""
    from transformers import AutoModel, AutoTokenizer

    model, pieces = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    inputs = (pieces(word, return_tensors="pt") for word in words)
    return [model(**own).last_hidden_state[0].detach().numpy() for own in inputs]


@pytest.mark.parametrize("family", [word_piece, byte_pairs, sentence_piece])
def test_each_whole_word_and_each_word_of_the_texts_is_encoded_alone(
    library, tmp_path, monkeypatch, family
):
    monkeypatch.setattr("fastsub.text.transformer._PIECES_AT_ONCE", 4)
    save_encoder(tmp_path, family)
    assert from_transformer(tmp_path).words == OWN
    vectors = from_transformer(str(tmp_path), iter(TEXTS))
    assert vectors.words == ["playing", "<user>", "good", "playful", *OWN[1:]]
    means = [states.mean(axis=0) for states in states_of(tmp_path, vectors.words)]
    np.testing.assert_allclose(vectors.matrix, means, atol=1e-5)


def test_the_pooling_is_the_encoders_own(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    modules = [
        {"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for i, (kind, path) in enumerate(
            [("Transformer", ""), ("Pooling", "1"), ("Normalize", "2")]
        )
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1").mkdir()
    pooling = {"embedding_dimension": DIM, "pooling_mode": "cls"}
    (folder / "1" / "config.json").write_text(json.dumps(pooling))
    first = np.array([states[0] for states in states_of(encoder, OWN)])
    expected = first / np.linalg.norm(first, axis=1, keepdims=True)
    np.testing.assert_allclose(from_transformer(folder).matrix, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"limit": 2}, ["good", "bad"]),
        ({"texts": TEXTS, "min_count": 2, "limit": 0}, ["playing"]),
        ({"texts": ["play" + "ing" * 30], "limit": 1}, ["play" + "ing" * 30, "good"]),
        ({"tokenizer": fs.TweetTokenizer(lowercase=False)}, [*OWN[:3], "Paris", *OWN[3:]]),
    ],
)
def test_which_words_it_takes(encoder, options, expected):
    assert from_transformer(encoder, **options).words == expected


def test_a_corpus_brings_its_tokenizer(encoder):
    corpus = fs.Corpus.from_texts(["Good!"], "whitespace")
    vectors = from_transformer(encoder, corpus)
    assert vectors.tokenizer == corpus.tokenizer
    assert {"Good!", "Paris"} < set(vectors.words)


def test_it_prints_nothing_unless_asked(encoder, capsys):
    from transformers.utils.logging import is_progress_bar_enabled

    from_transformer(encoder)
    assert capsys.readouterr() == ("", "")
    assert is_progress_bar_enabled()
    from_transformer(encoder, verbose=True)
    assert "encoding: 100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": None}, "name must be"),
        ({"name": ""}, "name must be"),
        ({"texts": "one text"}, "not one string"),
        ({"texts": []}, "no words were found"),
        ({"limit": -1}, "limit"),
        ({"limit": 0}, "leaves no words"),
        ({"min_count": 0}, "min_count"),
        ({"tokenizer": "bert"}, "tokenizer must be"),
    ],
)
def test_bad_input(encoder, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        from_transformer(**{"name": encoder} | options)


def test_the_command_gives_what_python_gives(encoder, run, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("label,text\n" + "".join(f"x,{text}\n" for text in TEXTS), "train.csv")
    run("corpus train.csv -o corpus")
    from_transformer(encoder, TEXTS, limit=2).save("expected")
    for source in ("train.csv", "corpus"):
        run(f"from-transformer {encoder} -o found {source} --limit 2")
        assert (tmp_path / "found").read_bytes() == (tmp_path / "expected").read_bytes()
    assert json.loads(run(f"from-transformer {encoder} -o found --json"))["words"] == len(OWN)
    assert "--limit 0 leaves" in run(f"from-transformer {encoder} -o found --limit 0", 1)
    assert "is an input" in run(f"from-transformer {encoder} train.csv -o train.csv", 1)
    (tmp_path / "empty").mkdir()
    assert "empty" in run(f"from-transformer {tmp_path / 'empty'} -o found", 1)


@pytest.mark.process
def test_a_missing_extra_is_named(tmp_path):
    program = """
        import sys
        sys.modules["transformers"] = sys.modules["sentence_transformers"] = None
        from fastsub.cli import main

        sys.stderr = sys.stdout
        print(main("from-transformer encoder -o vectors".split()))
    """
    message, status = run_python(program, cwd=tmp_path).splitlines()
    assert ("`transformers` extra" in message, status) == (True, "1")
