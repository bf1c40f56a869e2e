"""The same command gives the same bytes, and another seed others."""

import pytest
from toy import ratings, sentences, sentiment, tagged
from treebanks import treebank

import fastsub as fs
from fastsub.cli import build_parser

COMMANDS = {
    "train": "train labelled.tsv",
    "regressor": "train scored.tsv --score-column 0 --text-column 1",
    "nlse": "train labelled.tsv --nlse --vectors vectors --epochs 1",
    "distill": "distill teacher texts.txt",
    "tagger": "train-tagger tags.conll --vectors vectors --epochs 1",
    "parser": "train-parser trees.conllu --vectors vectors --epochs 1",
    "map": "map vectors moved --max-iter 3",
    "embed": "embed texts.txt --dim 8 --epochs 1 --threads 1",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, write, vectors, classifier):
    monkeypatch.chdir(tmp_path)
    write("\n".join(sentences(100)), "texts.txt")
    for name, (texts, labels) in {"labelled": sentiment(60), "scored": ratings(60)}.items():
        write("".join(map("{}\t{}\n".format, labels, texts)), f"{name}.tsv")
    rows = ("".join(map("{}\t{}\n".format, *pair)) for pair in zip(*tagged(20), strict=True))
    write("\n".join(rows), "tags.conll")
    fs.io.write_conllu(treebank(10), "trees.conllu")
    vectors.save("vectors")
    fs.WordVectors(vectors.words[:40], vectors.matrix[:40] ** 2).save("moved")
    classifier.save("teacher")


@pytest.mark.filterwarnings("ignore::UserWarning")  # of how little there is to learn from
@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_writes_the_same_file_until_the_seed_changes(run, tmp_path, name):
    if name == "parser":
        pytest.importorskip("torch", reason="needs the torch extra")

    def written(flags=""):
        run(f"{COMMANDS[name]} -o out.safetensors -q {flags}")
        return (tmp_path / "out.safetensors").read_bytes()

    assert written() == written() != written("--seed 1")


def test_so_does_cross_validation(run):
    line = "train scored.tsv --score-column 0 --text-column 1 --folds 2 --json"
    assert run(line) == run(line) != run(f"{line} --seed 1")


def test_every_seed_is_0_unless_it_is_given():
    commands = build_parser()._subparsers._group_actions[0].choices.values()
    actions = [action for command in commands for action in command._actions]
    assert {action.default for action in actions if action.dest == "random_state"} == {0}


def test_a_resumed_run_keeps_the_seed_of_its_checkpoint(run, tmp_path):
    model = fs.StructuredSkipGram(8, epochs=2, random_state=7, n_threads=1)
    model.fit("texts.txt").vectors_.save("expected")
    model.fit("texts.txt", checkpoint="run", callback=lambda _: True)
    run("embed texts.txt -o found --dim 8 --epochs 2 --threads 1 --checkpoint run --resume")
    assert (tmp_path / "found").read_bytes() == (tmp_path / "expected").read_bytes()
