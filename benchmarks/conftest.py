"""Fixtures that find the data and the peers, and the table and chart that end a run."""

import os
from functools import cache
from pathlib import Path

import pytest
from figures import Figures
from report import Report
from synthetic import tweet_blocks

import fastsub as fs

N_TWEETS = 300_000
REPORT = pytest.StashKey[Report]()


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=3, help="turns that each contender gets")
    parser.addoption("--wang2vec-rounds", type=int, default=1, help="its turns take minutes")
    parser.addoption("--epochs", type=int, default=1, help="of each race against wang2vec")
    parser.addoption("--copies", type=int, default=16, help="of the reviews, to annotate")
    parser.addoption("--chart", default="build/benchmarks.svg", help="where the chart goes")
    parser.addoption("--figures", default="build/paper", help="where figures and vectors go")


def pytest_configure(config):
    config.stash[REPORT] = Report()
    # The peers' C has no spelling that suits every scikit-learn.
    config.addinivalue_line("filterwarnings", "ignore:'C' was deprecated:FutureWarning")
    config.option.benchmark_quiet = True  # its figures are in the report's table


def pytest_terminal_summary(terminalreporter, config):
    report = config.stash[REPORT]
    if report.rows or report.tables:
        terminalreporter.write_line(f"\n{report.table()}")
    if report.draw(Path(config.option.chart)):
        terminalreporter.write_line(f"\nchart: {config.option.chart}")


@pytest.fixture(scope="session")
def report(pytestconfig):
    return pytestconfig.stash[REPORT]


@pytest.fixture(scope="session")
def rounds(pytestconfig):
    return pytestconfig.option.rounds


@pytest.fixture(scope="session")
def data():
    if "FASTSUB_DATA" not in os.environ:
        pytest.skip("needs real data: set FASTSUB_DATA, as docs/benchmarks.md describes")
    return Path(os.environ["FASTSUB_DATA"])


@pytest.fixture(scope="session")
def figures(pytestconfig, report):
    folder = Path(pytestconfig.option.figures)
    folder.mkdir(parents=True, exist_ok=True)
    return Figures(report, folder)


@pytest.fixture(scope="session")
def tweet_vectors(data, figures):
    """Of a whole corpus, by dimension. They are kept on disk until the corpus changes."""

    @cache
    def of(dim, split_contractions=False, corpus="tweets", subwords=None):
        text = data / corpus / "corpus.txt"
        kind = "-split" * split_contractions + "".join(f"-{n}" for n in subwords or ())
        name = f"{corpus}-{dim}{kind}-{text.stat().st_mtime_ns}"
        path = figures.folder / f"{name}.safetensors"
        if not path.exists():
            tokenizer = fs.TweetTokenizer(split_contractions=split_contractions)
            model = fs.StructuredSkipGram(dim, epochs=8, tokenizer=tokenizer, random_state=0)
            model.set_params(subwords=subwords).fit(text).vectors_.save(path)
        return fs.load(path)

    return of


@pytest.fixture(scope="session")
def wang2vec():
    if "WANG2VEC" not in os.environ:
        pytest.skip("needs wang2vec: set WANG2VEC to the path of its word2vec program")
    return os.environ["WANG2VEC"]


@pytest.fixture(scope="session")
def raw_tweets(report):
    """The first 300,000 real tweets, or without data, as many lines from a seeded Zipf law."""
    if "FASTSUB_DATA" in os.environ:
        text = Path(os.environ["FASTSUB_DATA"], "tweets", "corpus.txt").read_text(encoding="utf-8")
        report.corpus = f"{N_TWEETS:,} real tweets"
        return text.split("\n")[:N_TWEETS]
    report.corpus = f"{N_TWEETS:,} synthetic tweets"
    return [line for block in tweet_blocks(N_TWEETS) for line in block.decode().splitlines()]


@pytest.fixture(scope="session")
def tokenised(raw_tweets, tmp_path_factory):
    """The one file that every contender reads."""
    path = tmp_path_factory.mktemp("corpus") / "tokens.txt"
    lines = map(" ".join, fs.TweetTokenizer().tokenize_many(raw_tweets))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
