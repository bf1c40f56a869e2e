"""Programs that make a default tokenizer go on working with files of the first rules."""

import pytest
from pinned import PINNED, saved

import fastsub as fs
from fastsub.cli import main

FIRST = fs.TweetTokenizer(rules_version=1)
TEXTS = ["i don´t ❤️ it", "goodpic.twitter.com/Ab12 it is"] * 20


@pytest.mark.filterwarnings("ignore:only .* of the tokens")
@pytest.mark.parametrize("tokenizer", ["tweet", fs.TweetTokenizer()])
def test_a_classifier_takes_the_rules_of_its_vectors(tokenizer):
    model = fs.TextClassifier(fs.load(saved("vectors")), tokenizer=tokenizer, random_state=0)
    assert model.fit(TEXTS, [0, 1] * 20).predictor_.tokenizer == FIRST


def test_an_old_model_trains_on_with_a_new_corpus():
    model = fs.load(saved("embedding-model")).partial_fit(fs.Corpus.from_texts(PINNED["texts"]))
    assert model.vectors_.tokenizer == FIRST


def test_an_old_checkpoint_resumes_from_raw_text(write, tmp_path):
    text, run, out = str(write("\n".join(TEXTS))), str(tmp_path / "run"), str(tmp_path / "out")
    model = fs.StructuredSkipGram(dim=4, random_state=0, n_threads=1)
    model.fit(fs.Corpus.from_files(text, FIRST), checkpoint=run)
    assert model.fit(text, checkpoint=run, resume=True).vectors_.tokenizer == FIRST
    assert main(["embed", text, "-o", out, "--dim", "4", "--checkpoint", run, "--resume"]) == 0
    assert fs.load(out).tokenizer == FIRST
    with pytest.raises(ValueError, match="rules_version=1"):
        model.fit(fs.Corpus.from_files(text), checkpoint=run, resume=True)


def test_flags_agree_with_an_old_file_unless_they_name_another_version(tmp_path):
    old, text, new = str(saved("vectors")), str(tmp_path / "v.txt"), str(tmp_path / "v.safetensors")
    assert main(["convert", old, text, "--tokenizer", "tweet"]) == 0
    assert main(["convert", old, text, "--rules-version", "2"]) == 1
    assert main(["convert", text, new, "--rules-version", "1"]) == 0
    assert fs.load(new).tokenizer == FIRST
