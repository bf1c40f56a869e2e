"""The experiments of Madhyastha et al. (2016), on the English Web Treebank."""

from collections import Counter, defaultdict
from functools import cache, partial
from statistics import median

import numpy as np
import pytest
from figures import reaches, spread
from parsing import CONDITIONS, SMALL_TAGGER, Trained, gain_interval, genre, right_heads
from tasks import CLASS_WEIGHTS, ewt, semeval, semeval_scores, sst

import fastsub as fs

SEEDS = range(3)
RECIPES = {"paper": fs.DependencyParser.paper, "default": fs.DependencyParser}
# From docs/mapping-results.md: the mean and the deviation, by the recipe and the stride.
RECORDED_UAS = {
    ("default", 1): (87.62, 0.18),
    ("default", 10): (80.89, 0.74),
    ("paper", 1): (85.29, 0.23),
    ("paper", 10): (77.61, 0.17),
}

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


@pytest.fixture(scope="module")
def vectors(tweet_vectors):
    return tweet_vectors(100, split_contractions=True)


@pytest.fixture(scope="module")
def parsers(data, vectors):
    @cache
    def of(recipe, stride=1):
        """One for each seed. With a stride, each seed has its own share of the sentences."""
        train, dev = ewt(data, "train"), ewt(data, "dev")
        return [
            Trained(
                RECIPES[recipe](vectors, random_state=seed), train[seed % stride :: stride], dev
            )
            for seed in SEEDS
        ]

    return of


@pytest.mark.parametrize("stride", [10, 1], ids=["tenth", "all"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_parsing(report, data, parsers, recipe, stride):
    gold, runs = ewt(data, "test"), parsers(recipe, stride)
    parses = {c: [run.under(c).predict(gold) for run in runs] for c in CONDITIONS}
    right = {c: np.array([right_heads(gold, p) for p in parses[c]]) for c in CONDITIONS}
    lengths, genres = np.array(list(map(len, gold))), np.array(list(map(genre, gold)))
    has_unseen = [all(any(map(run.is_unseen, run.spelled(s))) for run in runs) for s in gold]
    subsets = {"all": lengths > 0, "unseen words": np.array(has_unseen)}
    subsets |= {name: genres == name for name in np.unique(genres) if stride == 1}

    title = f"{recipe} parser, {len(runs[0].train):,} sentences"
    las = [100 * fs.evaluation.attachment_scores(gold, p)["las"] for p in parses["no mapping"]]
    report.add(f"{title}: LAS", spread(las), result=f"{median(r.seconds for r in runs):.0f} s")
    for name, chosen in subsets.items():
        uas = [100 * right[c][:, chosen].sum(axis=1) / lengths[chosen].sum() for c in CONDITIONS]
        gains = (right["mapper"] - right["no mapping"])[:, chosen]
        low, high = gain_interval(gains, lengths[chosen])
        report.add(
            f"{title}: UAS on {name} ({chosen.sum():,}); {' / '.join(CONDITIONS)}",
            " / ".join(spread(scores, digits=2) for scores in uas),
            result=f"{np.mean(uas[2] - uas[0]):+.2f} ({low:+.2f} to {high:+.2f})",
        )
    for condition, found in right.items():
        uas = 100 * found.sum(axis=1) / lengths.sum()
        assert reaches(uas, *RECORDED_UAS[recipe, stride]), condition


@pytest.mark.parametrize("recipe", RECIPES)
def test_error_on_held_out_words(report, vectors, parsers, recipe):
    """The mappers learn from nine tenths of the trained words."""
    errors = defaultdict(list)
    for seed, run in zip(SEEDS, parsers(recipe), strict=True):
        words = np.random.default_rng(seed).permutation(sorted(run.counts.keys() & vectors.words))
        initial, trained = (np.array([v[w] for w in words]) for v in (vectors, run.parser.vectors_))
        n_held = len(words) // 10
        unmapped = np.square(initial - trained)[:n_held].mean()
        for name, mapper in {
            "baseline": run.mapper("baseline"),
            "mapper": run.mapper("mapper"),
            "not residual": run.mapper("mapper", residual=False),
        }.items():
            found = mapper.fit(initial[n_held:], trained[n_held:]).transform(initial[:n_held])
            errors[name].append(100 * np.square(found - trained[:n_held]).mean() / unmapped)
    what = f"{recipe} parser: squared error, as a percentage of no mapping's; {' / '.join(errors)}"
    report.add(what, " / ".join(map(spread, errors.values())))
    assert np.mean(errors["mapper"]) < np.mean(errors["not residual"]) < np.mean(errors["baseline"])


def test_alpha(figures, data, parsers):
    gold = ewt(data, "test")

    def gains(run):
        plain = run.parser.score(gold)
        mapped = (run.mapped(condition="mapper", loss_l1_ratio=alpha) for alpha in alphas)
        return [100 * (parser.score(gold) - plain) for parser in mapped]

    alphas = 0, 0.25, 0.5, 0.75, 1
    series = {
        name: dict(zip(alphas, np.transpose([*map(gains, parsers("paper", stride))]), strict=True))
        for name, stride in (("all", 1), ("a tenth", 10))
    }
    figures.add("alpha", "The mapper's loss", "α", "gain in UAS", series, digits=2)


def test_neighbours(report, data, parsers):
    """Of an unseen word's 5 nearest trained words, how many have its part of speech?"""
    run, usual = parsers("paper")[0], {}
    for part in ("test", "train"):
        pairs = (pair for s in ewt(data, part) for pair in zip(run.spelled(s), s.upos, strict=True))
        usual |= dict(reversed([pair for pair, _ in Counter(pairs).most_common()]))
    seen = sorted(run.counts)
    trained = fs.WordVectors(seen, [run.parser.vectors_[word] for word in seen])
    rows = []
    for word in filter(run.is_unseen, sorted(usual)):
        queries = (run.under(condition).vectors_[word] for condition in ("no mapping", "mapper"))
        near = [[other for other, _ in trained.most_similar(q, topn=5)] for q in queries]
        before, after = (sum(usual[other] == usual[word] for other in words) for words in near)
        rows.append((after - before, word, near))
    signs = Counter(np.sign([change for change, *_ in rows]).tolist())
    report.add("Neighbours: better / same / worse", f"{signs[1]} / {signs[0]} / {signs[-1]}")
    rows.sort()
    for change, word, near in rows[::-1][:3] + rows[:3]:
        before, after = map(" ".join, near)
        report.add(f"{word} ({usual[word]}), {change:+}", after, "unmapped", before)


@pytest.fixture(scope="module")
def tagged_reviews(data, vectors):
    train = ewt(data, "train")
    sentences = {
        part: [tree.words for tree in sst(data, part)] for part in ("train", "dev", "test")
    }
    tagger = fs.WindowTagger(vectors, **SMALL_TAGGER | {"epochs": 4}, random_state=0)
    tags = {}
    for column in ("upos", "xpos"):
        tagger.fit([s.words for s in train], [getattr(s, column) for s in train])
        tags[column] = {part: tagger.predict(words) for part, words in sentences.items()}
    return {
        part: list(map(fs.io.Sentence.from_words, words, tags["upos"][part], tags["xpos"][part]))
        for part, words in sentences.items()
    }


def test_treelstm(report, data, vectors, parsers, tagged_reviews):
    """Between the two conditions, only the parses change."""
    scores = defaultdict(lambda: defaultdict(list))
    for seed, run in zip(SEEDS, parsers("default"), strict=True):
        for condition in ("no mapping", "mapper"):
            train, dev, test = (
                (run.under(condition).predict(sentences), sst(data, part))
                for part, sentences in tagged_reviews.items()
            )
            for task, binary in (("fine-grained", False), ("binary", True)):
                model = fs.TreeLSTMClassifier(vectors, binary=binary, random_state=seed)
                scores[task][condition].append(100 * model.fit(*train, validation=dev).score(*test))
    for task, found in scores.items():
        what = f"TreeLSTM, {task}: accuracy; {' / '.join(found)}"
        report.add(what, " / ".join(map(spread, found.values())))
    assert all(reaches(runs, 45.8, 0.7) for runs in scores["fine-grained"].values())
    assert all(reaches(runs, 84.2, 0.4) for runs in scores["binary"].values())


@pytest.mark.parametrize("kind", [fs.LogLinearClassifier, fs.NLSEClassifier])
def test_mapping_beside_the_subspace(report, data, vectors, kind):
    updated = {"update_embeddings": "all"}
    variants = {
        "fixed": {},
        "updated": updated,
        "baseline": updated | {"map_unseen": fs.NeighbourMapper()},
        "mapper": updated | {"map_unseen": True},
    }
    train, weighted = (
        semeval(data, "train2013"),
        partial(kind, class_weight=CLASS_WEIGHTS["SemEval"]),
    )
    for name, make in ((f"{kind.__name__}.paper", kind.paper), (kind.__name__, weighted)):
        rows = (
            [
                semeval_scores(
                    data, make(vectors, **settings, random_state=seed).fit(*train)
                ).mean()
                for seed in SEEDS
            ]
            for settings in variants.values()
        )
        report.add(f"{name}: SemEval F1; {' / '.join(variants)}", " / ".join(map(spread, rows)))
