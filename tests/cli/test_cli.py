import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from toy import COMMAND, python_command, run_python, sentences, sentiment, tagged, unseen_sentiment
from treebanks import treebank

import fastsub as fs
from fastsub import demo
from fastsub.cli import main

EMBED = "--dim 20 --window 2 --epochs 5 --sample 0 --seed 0 --threads 1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, write, vectors, classifier):
    monkeypatch.chdir(tmp_path)
    write("\n".join(sentences(4000)), "tweets.txt")
    for name, (texts, labels) in {
        "train.tsv": sentiment(600),
        "test.tsv": unseen_sentiment(99),
    }.items():
        write(
            "".join(f"{label}\t{text}\n" for text, label in zip(texts, labels, strict=True)), name
        )
    vectors.save("vectors")
    classifier.save("model")


def test_the_four_commands_give_what_python_gives(run, write):
    run(f"embed tweets.txt -o v {EMBED}")
    run("train train.tsv --vectors v -o m --seed 0 --nlse")
    assert Path("v").read_bytes() == Path("vectors").read_bytes()
    assert Path("m").read_bytes() == Path("model").read_bytes()
    assert json.loads(run("evaluate m test.tsv --json"))["semeval_f1"] > 0.95
    write("positive1 positive2\r\n\nnegative1\rnegative2", "new.txt")
    assert run("predict m new.txt").splitlines()[::2] == ["positive", "negative"]
    header, first, *_ = (line.split("\t") for line in run("predict m new.txt --proba").splitlines())
    assert header == ["label", "negative", "neutral", "positive"]
    assert sum(map(float, first[1:])) == pytest.approx(1, abs=1e-3)


def test_a_saved_corpus_and_other_architectures(run):
    run("corpus tweets.txt -o corpus")
    assert json.loads(run("info corpus --json"))["tokens"] == 20_000
    run(f"embed corpus -o v --architecture cbow {EMBED}")
    expected = fs.CBOW(20, window=2, epochs=5, sample=0, random_state=0, n_threads=1)
    expected.fit("tweets.txt")
    assert np.array_equal(fs.load("v").matrix, expected.vectors_.matrix)


def test_train_with_the_paper_recipe(run, vectors):
    run(
        "train train.tsv --vectors vectors -o m --paper --subspace-dim 4 "
        "--validation test.tsv --seed 1"
    )
    expected = fs.NLSEClassifier.paper(vectors, subspace_dim=4, random_state=1)
    expected.fit(*sentiment(600), validation=unseen_sentiment(99)).save("expected")
    assert Path("m").read_bytes() == Path("expected").read_bytes()


@pytest.mark.parametrize(
    ("flag", "negators"), [("filler1,filler2", ["filler1", "filler2"]), ("None", None)]
)
def test_train_with_own_negators(run, vectors, flag, negators):
    run(
        f"train train.tsv --vectors vectors -o m --nlse --negators {flag} "
        "--class-weight balanced --seed 1"
    )
    expected = fs.NLSEClassifier(
        vectors, negators=negators, class_weight="balanced", random_state=1
    )
    expected.fit(*sentiment(600)).save("expected")
    assert Path("m").read_bytes() == Path("expected").read_bytes()


def test_tokenize(run, write):
    write("Can't WAIT @you!\n\nok\n", "raw.txt")
    assert run("tokenize raw.txt") == "can't wait <user> !\n\nok\n"
    assert run("tokenize raw.txt --no-lowercase --split-contractions").startswith("Ca n't WAIT")


def test_convert_similar_and_info(run):
    for command in ("vectors v.bin", "v.bin v.txt.gz", "v.txt.gz v.safetensors"):
        run(f"convert {command}")
    assert Path("v.safetensors").read_bytes() == Path("vectors").read_bytes()
    nearest = run("similar v.bin positive1 -n 1").split()[0]
    assert nearest.startswith("positive")
    assert nearest != "positive1"
    assert json.loads(run("info model --json"))["classes"] == ["negative", "neutral", "positive"]
    assert json.loads(run("info --json"))["instruction_set"] == fs.kernels.instruction_set()


def test_evaluate_vectors(run, write):
    write("positive1\tpositive2\t9\npositive1\tnegative2\t1\n", "pairs")
    write(
        "positive1 positive2 negative1 unheard\npositive1 positive2 negative1 filler1\n",
        "questions",
    )
    write("positive1\tP\n\nnegative1\tN\n", "tagged")
    scores = json.loads(
        run(
            "evaluate vectors --similarity pairs --analogies questions "
            "--tagging tagged tagged --json"
        )
    )
    assert scores == pytest.approx(
        {"similarity": 1, "analogies": 0, "tagging": 1}
        | {"similarity_coverage": 1, "analogies_coverage": 0.5, "tagging_coverage": 1}
    )


@pytest.mark.parametrize("architecture", range(4))
@pytest.mark.parametrize("binary", [0, 1])
def test_wang2vec_files(run, monkeypatch, architecture, binary):
    flags = "-size 8 -window 2 -sample 1e-2 -negative 3 -iter 1 -min-count 2 -alpha 0.03 -threads 1"
    run(
        f"wang2vec -train tweets.txt -output out -type {architecture} -binary {binary} {flags} "
        "-hs 0 -nce 0 -cap 1 -debug 0"
    )
    assert Path("out").read_bytes().startswith(b"85 8\n</s> ")
    monkeypatch.setattr("fastsub.models.embeddings.estimators.tuned", lambda settings, *_: settings)
    model = [fs.CBOW, fs.SkipGram, fs.CWindow, fs.StructuredSkipGram][architecture]
    expected = model(
        8,
        window=2,
        sample=1e-2,
        negative=3,
        epochs=1,
        learning_rate=0.03,
        random_state=1,
        n_threads=1,
    )
    assert np.array_equal(
        fs.WordVectors.from_word2vec("out").matrix[1:], expected.fit("tweets.txt").vectors_.matrix
    )


def test_wang2vec_vocabulary_files(run, write):
    write("B a B\n" * 5 + "rare\n", "tokens")
    run("wang2vec -train tokens -save-vocab vocab")
    assert Path("vocab").read_text() == "</s> 6\nB 10\na 5\n"
    write("</s> 1\na 7\nabsent 9\nB 8\nrare 1\n", "vocab")
    run("wang2vec -train tokens -read-vocab vocab -output out -sample 0")
    assert fs.WordVectors.from_word2vec("out").words == ["</s>", "absent", "B", "a"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("embed nothing.txt -o v", "nothing.txt: no such file"),
        ("embed tweets.txt -o missing/v", "folder is missing"),
        ("embed tweets.txt -o tweets.txt", "is an input"),
        ("embed tweets.txt -o v --dim 0", "dim must be"),
        ("embed tweets.txt -o v --checkpoint v", "different files"),
        ("embed tweets.txt -o v --learning-rate 1e6", "try a lower"),
        (f"embed tweets.txt -o v {EMBED} --learning-rate 10", "try a lower one"),
        ("train tweets.txt --vectors vectors -o m", "expected labels"),
        ("train train.tsv --vectors model -o m", "vectors are needed"),
        ("train train.tsv --vectors vectors -o m --tokenizer whitespace", "its own tokenizer"),
        ("train train.tsv --vectors tweets.txt -o m", "row 1"),
        ("evaluate vectors test.tsv", "'classifier' is needed"),
        ("evaluate model", "give a labelled file"),
        ("predict tweets.txt", "not a file that fastsub saved"),
        ("predict model vectors", "a saved file, not text"),
        ("similar vectors unheard", "'unheard' has no vector"),
        ("convert vectors out.xyz", "--output-format"),
        ("wang2vec -train tweets.txt -output v -save-vocab v", "different files"),
        ("wang2vec -train tweets.txt -output test.tsv -read-vocab test.tsv", "is an input"),
        ("demo --data tweets.txt", "SHA-256"),
        *[
            (f"wang2vec -train tweets.txt -output v {flag}", f"{flag.split()[0]} is not supported")
            for flag in ("-hs 1", "-nce 5", "-classes 10", "-negative-classes file")
        ],
    ],
)
def test_errors_name_their_cause_and_write_nothing(run, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(command, status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.process
def test_standard_input(tmp_path):
    with open("tweets.txt") as tweets:
        subprocess.run(
            python_command(COMMAND, *f"embed - -o v -q {EMBED}".split()), stdin=tweets, check=True
        )
    assert Path("v").read_bytes() == Path("vectors").read_bytes()


@pytest.mark.process
def test_a_closed_pipe_ends_quietly(write):
    path = write("positive1 positive2\n" * 200_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        path.open() as tweets,
        subprocess.Popen(
            python_command(COMMAND, "predict", "model"), stdin=tweets, **pipes
        ) as process,
    ):
        assert process.stdout.readline() == b"positive\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_demo_job(capsys):
    demo.show_job(*sentiment(300))
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("bag of words", "best day", "embed tweets.txt"))
    assert re.search(r"labels alone +100\.0% +100\.0%", printed)


def test_the_log_linear_model_with_updated_embeddings(run, vectors):
    run("train train.tsv --vectors vectors -o m --log-linear --update-embeddings all --seed 0")
    expected = fs.LogLinearClassifier(vectors, update_embeddings="all", random_state=0)
    expected.fit(*sentiment(600)).save("expected")
    assert Path("m").read_bytes() == Path("expected").read_bytes()
    assert "--n-models" in run(
        "train train.tsv --vectors vectors -o m --log-linear --n-models 2", 1
    )


def test_training_a_tagger_and_tagging_raw_text(run, write):
    rows = ("".join(map("{}\t{}\n".format, *pair)) for pair in zip(*tagged(300), strict=True))
    write("\n".join(rows), "tagged.txt")
    run(
        "train-tagger tagged.txt --vectors vectors -o t --epochs 4 --validation tagged.txt --seed 0"
    )
    assert json.loads(run("evaluate t tagged.txt --json")) == {"tokens": 1500, "accuracy": 1}
    assert "filler" in json.loads(run("info t --json"))["classes"]
    write("Filler1 positivecue1\n\n@SUM", "new.txt")
    assert run("tag t new.txt").startswith("Filler1\tfiller\npositivecue1\tcue\n\n\n'@SUM\t")
    first, second, third = map(json.loads, run("tag t new.txt --json").splitlines())
    assert (first[0], second, third[0][0]) == (["Filler1", "filler"], [], "@SUM")
    assert "'tagger' is needed" in run("tag model new.txt", 1)


def test_training_a_parser_and_parsing(run, write):
    pytest.importorskip("torch", reason="needs the torch extra")
    gold = treebank(200)
    fs.io.write_conllu(gold, "gold.conllu")
    fs.io.write_conllu([fs.io.Sentence.from_words(s.words, s.upos) for s in gold], "bare.conllu")
    settings = "--hidden-dim 30 --batch-size 64 --map-unseen --seed 0 --threads 1"
    run(f"train-parser gold.conllu --vectors vectors -o p --validation gold.conllu {settings}")
    assert json.loads(run("evaluate p gold.conllu --json")) == {"words": 600, "uas": 1, "las": 1}
    assert json.loads(run("info p --json"))["map_unseen"] is True
    run("parse p bare.conllu -o parsed.conllu")
    expected = Path("gold.conllu").read_text()
    assert run("parse p bare.conllu") == Path("parsed.conllu").read_text() == expected
    assert "is an input" in run("parse p bare.conllu -o bare.conllu", 1)
    assert "train.tsv, line 1" in run("parse p train.tsv", 1)
    assert "not parsed" in run("evaluate p bare.conllu", 1)


@pytest.mark.process
def test_without_pytorch_and_mpi_only_what_needs_them_fails_and_names_the_extra():
    fs.io.write_conllu(treebank(5), "gold.conllu")
    program = """
        import sys

        class NoTorch:
            def find_spec(name, *_):
                if name in ("torch", "mpi4py"):
                    raise ModuleNotFoundError(f"No module named {name!r}")

        sys.meta_path.insert(0, NoTorch)
        from fastsub import *
        from fastsub.cli import main

        print(EmbeddingMapper(max_iter=2).fit([[1]], [[2]]).n_pairs_)
        sys.stderr = sys.stdout
        print(main("train-parser gold.conllu --vectors vectors -o p".split()))
        print(main("embed tweets.txt -o v --mpi".split()))
    """
    n_pairs, of_torch, first_status, of_mpi, second_status = run_python(program).splitlines()
    assert (n_pairs, first_status, second_status) == ("1", "1", "1")
    assert ("`torch` extra" in of_torch, "`mpi` extra" in of_mpi) == (True, True)


def test_map_completes_vectors_from_any_tool(run, write, vectors):
    vectors.to_word2vec("initial.bin", binary=True)
    fs.WordVectors(vectors.words[:50], vectors.matrix[:50] + 1).to_word2vec("trained.txt")
    for options in ("", "--n-neighbours 3", "--text tweets.txt --min-pair-count 3"):
        run(f"map initial.bin trained.txt -o complete.vec {options}")
        complete = fs.WordVectors.from_word2vec("complete.vec")
        assert complete.words == vectors.words
        np.testing.assert_allclose(complete.matrix[:50], vectors.matrix[:50] + 1, atol=1e-5)
        assert np.all(complete.matrix[50:] - vectors.matrix[50:] > 0.02)
        if "neighbours" in options:  # every one of them moved by 1
            np.testing.assert_allclose(complete.matrix, vectors.matrix + 1, atol=1e-4)
    write(f"{vectors.words[0]} 2", "counts.txt")
    assert "min_pair_count=3" in run(
        "map vectors trained.txt -o c.bin --counts counts.txt --min-pair-count 3", 1
    )
    assert "takes no --l2" in run("map vectors trained.txt -o c.bin --n-neighbours 3 --l2 1", 1)
    assert "is an input" in run("map vectors trained.txt -o trained.txt", 1)


def test_map_says_how_far_the_vectors_moved_and_how_much_it_predicts(run, write, capsys):
    write("a 4 0\nb 0 4\nunseen 1 1\n", "initial.txt")
    write("a 5 0\nb 2 4\n", "trained.txt")
    command = "map initial.txt trained.txt -o complete.txt --n-neighbours 1"
    facts = json.loads(run(f"{command} --json"))
    assert (facts["relative_shift"], facts["explained_shift"]) == pytest.approx((0.375, 0.6))
    assert main(command.split()) == 0
    assert re.search("by 38% of their length.* predicts 60% of", capsys.readouterr().err)


def test_map_counts_words_as_other_tools_spell_them(run, write):
    write("Paris 1 0\n<unk> 0 1\nthe 1 1\nRome 2 0\n", "initial.txt")
    write("Paris 2 0\n<unk> 0 5\nthe 7 1\nRome 1.9 0\n", "trained.txt")
    write("The <unk> in Paris.", "text.txt")
    run("map initial.txt trained.txt -o complete.txt --text text.txt --n-neighbours 1")
    complete = fs.WordVectors.from_word2vec("complete.txt")
    assert complete.matrix.tolist() == [[2, 0], [0, 5], [7, 1], [3, 0]]
