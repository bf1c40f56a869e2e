"""Runs the examples of the README and the manual, on toy files with the names that they use.

It also runs those of the last release, which are frozen in `released_manual.md`. At each release,
run `python tests/test_manual.py` to freeze the current ones, and empty `UPGRADES`.
"""

import gzip
import json
import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
from encoders import save_encoder
from fasttext_twin import SKIPGRAM, Twin
from toy import LOCAL_SPARK, run_python, sentences, sentiment, tagged, topics, with_words
from treebanks import treebank

import fastsub as fs
from fastsub.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED = Path(__file__).with_name("released_manual.md")
# Each released line that no longer runs, and its replacement. CHANGELOG.md must show both.
UPGRADES = {
    "fastsub predict model.safetensors tweets.csv --text-column tweet --top 2 --format jsonl": (
        "fastsub predict model.safetensors tweets.csv --text-column tweet --top 2 "
        "--output-format jsonl"
    ),
}
NEEDS = {
    "clusters": ("mpi4py", "mpi"),
    "distilling": ("sentence_transformers", "transformers"),
    "mapping": ("torch", "torch"),
    "migrating": ("gensim", "test-all"),
    "parsing": ("torch", "torch"),
    "transformers": ("sentence_transformers", "transformers"),
}
WORDS = ["lol", "good", "better", "bad"]


def examples(text):
    """Python, and shell commands, which have no language named."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)
    return [(language, code) for language, code in blocks if language in ("", "python")]


def current_pages():
    return {page.stem: found for page in PAGES if (found := examples(page.read_text("utf-8")))}


def released_pages():
    """As a user has them who has followed the changelog."""
    text = RELEASED.read_text("utf-8")
    for old, new in UPGRADES.items():
        text = text.replace(old, new)
    _, *parts = re.split(r"^## (\S+)\n", text, flags=re.M)
    return dict(zip(parts[::2], map(examples, parts[1::2]), strict=True))


def freeze(pages, version):
    parts = [f"# The examples in the manual of fastsub {version}\n"]
    for name, blocks in pages.items():
        parts += [f"## {name}\n", *(f"```{language}\n{code}```\n" for language, code in blocks)]
    RELEASED.write_text("\n".join(parts), "utf-8")


def versions_of(name):
    """The current page's examples, and the released page's unless those begin the current ones."""
    current, released = CURRENT.get(name, []), LAST_RELEASE.get(name, [])
    versions = {"current": current} if current else {}
    return versions if released == current[: len(released)] else versions | {"released": released}


CURRENT, LAST_RELEASE = current_pages(), released_pages()


@pytest.fixture
def files(tmp_path, monkeypatch, write, vectors, classifier):
    monkeypatch.chdir(tmp_path)
    text = "\n".join([*sentences(1000), *[" ".join(WORDS)] * 50])
    (tmp_path / "tweets").mkdir()
    write(gzip.compress(text.encode()), "tweets/1.txt.gz")
    texts, labels = sentiment(60)
    tags = "\n".join(
        "".join(map("{}\t{}\n".format, *pair)) for pair in zip(*tagged(30), strict=True)
    )
    contents = {
        "tweets.txt tokens.txt": text,
        "sample.txt": "\n".join(sentences(100)),
        "train.tsv test.tsv": "".join(map("{}\t{}\n".format, labels, texts)),
        "train.fasttext": "".join(map("__label__{} {}\n".format, labels, texts)),
        "topics.jsonl": "".join(
            json.dumps({"text": t, "labels": y}) + "\n" for t, y in zip(*topics(60), strict=True)
        ),
        "topics.csv": "text,tags\n"
        + "".join(f"{t},{';'.join(y)}\n" for t, y in zip(*topics(60), strict=True)),
        "reviews.csv": "author,text,label\n"
        + "".join(map("{},{},{}\n".format, [*range(20)] * 3, texts, labels)),
        "scored.csv": "text,edu\n" + "".join(f"{t},{t.count('positive') / 2}\n" for t in texts),
        "votes.csv": "text,sport,weather\n"
        + "".join(f"{t},{t.count('positive')},1\n" for t in texts),
        "tweets.csv": "id,tweet\n" + "".join(map("{},{}\n".format, range(60), texts)),
        "posts.csv": "day,text\n" + "".join(map("{},{}\n".format, [1, 2] * 150, texts * 5)),
        "audit.csv": "day,text,label\n"
        + "".join(map("{},{},{}\n".format, [1, 2] * 10, texts, labels)),
        "train.conll test.conll train.tags test.tags": tags,
        "train.txt": "(3 (2 filler1) (4 positive1))\n(1 (2 filler2) (0 negative1))\n",
        "model.bin": bytes(Twin()),
        "cc.en.300.bin": bytes(Twin(**SKIPGRAM)),
        "men.tsv": "good\tbetter\t9\ngood\tbad\t1\n",
        "msr.tsv": "good better bad lol\n",
    }
    for names, content in contents.items():
        for name in names.split():
            write(content, name)
    known = with_words(vectors, *WORDS)
    known.save("vectors.safetensors")
    classifier.save("model.safetensors")
    for name in ("initial.txt", "glove.twitter.27B.200d.txt", "cc.en.300.vec"):
        known.to_word2vec(name)
    fs.WordVectors(known.words[:40], known.matrix[:40] + 1).to_word2vec("trained.txt")
    for name in ("train.conllu", "test.conllu"):
        fs.io.write_conllu(treebank(20), name)


def run_command(line, monkeypatch):
    command, *redirection = re.split(r" ([<>]) ", line)
    program, *arguments = shlex.split(command, comments=True)
    if program == "mpiexec":
        folder = Path(sys.executable).parent
        named = [folder / word if word in ("fastsub", "python") else word for word in arguments]
        subprocess.run(
            [folder / program, *named], check=True, stdin=subprocess.DEVNULL, timeout=120
        )
    elif program == "fastsub":
        with open(redirection[1] if redirection[:1] == ["<"] else "/dev/null") as source:
            monkeypatch.setattr(sys, "stdin", source)
            assert main(arguments) == 0, line
    else:
        assert program in ("make", "pip", "module"), line


@pytest.mark.process
@pytest.mark.filterwarnings("ignore:only .* of the tokens")
@pytest.mark.parametrize(
    ("page", "version"),
    [
        (page, version)
        for page in CURRENT | LAST_RELEASE
        for version in versions_of(page)
        if page not in ("pipelines", "many-machines")
    ],
)
def test_the_examples_run(page, version, files, monkeypatch, request, vectors, rng):
    if page in NEEDS:
        module, extra = NEEDS[page]
        pytest.importorskip(module, reason=f"needs the {extra} extra")
    names = {"fs": fs, "vectors": vectors, "sentences": tagged(1000)[0]}
    if page in ("transformers", "distilling"):  # a folder hides the Hub's model of the same name
        save_encoder("sentence-transformers/all-MiniLM-L6-v2")
        teacher = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
        save_encoder(teacher, architecture="BertForSequenceClassification")
    if page == "gpu":
        request.getfixturevalue("simulated")
        monkeypatch.setattr("fastsub.models.classifier.paper.default_epochs", lambda _: 1)
        names |= {"texts": ["filler1", "filler2"], "labels": [0, 1]}
        names |= {name: rng.random((2, 2), "f") for name in "ESY"}
        names |= {"ids": [0, 1, -1], "offsets": [0, 1, 3]}
    for language, code in versions_of(page)[version]:
        if code.startswith("# mpiexec"):
            Path("train.py").write_text(code)
            run_command(code.splitlines()[0].removeprefix("# "), monkeypatch)
        elif language:
            exec(compile(code, f"{page}.md", "exec"), names)
        else:
            for line in code.replace("\\\n", "").splitlines():
                run_command(line, monkeypatch)


@pytest.mark.parametrize(("old", "new"), UPGRADES.items(), ids=range(len(UPGRADES)))
def test_the_changelog_has_the_step_for_a_released_example_that_no_longer_runs(old, new):
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert old in RELEASED.read_text("utf-8")
    assert old in changelog
    assert new in changelog


def test_the_changelog_starts_with_this_version():
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert re.search(r"^## (\S+)", changelog, re.M)[1] == fs.__version__


@pytest.mark.process
@pytest.mark.parametrize("version", versions_of("pipelines"))
@pytest.mark.parametrize(
    "engine", ["polars", "datasets", "dask", pytest.param("pyspark", marks=pytest.mark.large)]
)
def test_each_engine_labels_every_row(engine, version, classifier, tmp_path):
    """Each example is a program of its own, on this machine alone."""
    if not (find_spec(engine) and find_spec("pyarrow")):
        pytest.skip(f"needs the {'test-spark' if engine == 'pyspark' else 'test-all'} extra")
    start, *others = (code for _, code in versions_of("pipelines")[version])
    (example,) = (code for code in others if re.match(rf"(import|from) {engine}\b", code))
    texts = [None, *sentiment(2999)[0]]
    classifier.save(tmp_path / "model.safetensors")
    tweets = pd.DataFrame({"id": range(len(texts)), "text": texts})
    if engine in ("dask", "pyspark"):  # a file for each worker
        (tmp_path / "tweets.parquet").mkdir()
        for start_row in range(2):
            part = tmp_path / "tweets.parquet" / f"{start_row}.parquet"
            tweets[start_row::2].to_parquet(part, index=False)
    else:
        tweets.to_parquet(tmp_path / "tweets.parquet")
    settings = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1", **LOCAL_SPARK}
    run_python(start + example, cwd=tmp_path, env=os.environ | settings)
    labelled = pd.read_parquet(tmp_path / "labelled.parquet").sort_values("id")
    assert labelled["label"].tolist() == classifier.predict(["", *texts[1:]]).tolist()


@pytest.mark.large
@pytest.mark.process
@pytest.mark.parametrize("version", versions_of("many-machines"))
@pytest.mark.parametrize("engine", ["dask", "pyspark"])
def test_the_workers_of_each_engine_fill_one_folder(engine, version, write, tmp_path):
    if not find_spec(engine):
        pytest.skip(f"needs the {'test-spark' if engine == 'pyspark' else 'test-all'} extra")
    start, *others = (code for _, code in versions_of("many-machines")[version])
    (example,) = (code for code in others if code.startswith(f"from {engine}."))
    texts, models = sentiment(3000)[0], {"lang": write(bytes(Twin()), "lid.176.bin")}
    models["edu"] = tmp_path / "edu.safetensors"
    fs.TextRegressor(random_state=0).fit(texts[:60], range(60)).save(models["edu"])
    (tmp_path / "shards").mkdir()
    for n in range(25):
        lines = "".join(json.dumps({"text": text}) + "\n" for text in texts[n::25])
        write(gzip.compress(lines.encode()), f"shards/{n}.jsonl.gz")
    printed = run_python(start + example, cwd=tmp_path, env=os.environ | LOCAL_SPARK)
    assert printed == "3000 records\n"

    def annotated(name):
        shards, folder = tmp_path / "shards" / "*", tmp_path / name
        counts = fs.annotate_files(dict(sorted(models.items())), shards, folder)
        return counts["skipped"], {path.name: path.read_bytes() for path in folder.glob("*.gz")}

    assert annotated("scored") == (25, annotated("alone")[1])


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / path if path else page).read_text("utf-8")
        titles = re.findall(r"^#+ (.*)", text, re.M)
        assert anchor in [
            "",
            *(re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles),
        ]


if __name__ == "__main__":
    freeze(CURRENT, fs.__version__)
