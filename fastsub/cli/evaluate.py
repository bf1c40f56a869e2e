"""The command that scores a model or word vectors: evaluate."""

from functools import partial
from itertools import chain
from typing import Any

import fastsub as fs
from fastsub._labels import ClassIndex
from fastsub.cli import options, output, reports, vector_files
from fastsub.cli.options import Arguments, Commands, given
from fastsub.io.labelled import read_labelled_files
from fastsub.io.streams import find_distinct_files
from fastsub.loading import kind_of, load_kind


def add_commands(commands: Commands) -> None:
    parser = options.add_command(commands, "evaluate", evaluate, "model.safetensors test.tsv")
    parser.add_argument(
        "model", help="a classifier, a regressor, a tagger, a parser, or word vectors"
    )
    parser.add_argument("files", nargs="*", help="labelled texts, tagged sentences or treebanks")
    parser.add_argument(
        "--against", metavar="OLD", help="tell whether it is better than this model"
    )
    parser.add_argument(
        "--group-column", type=options.column, metavar="NAME", help="resample each group together"
    )
    reports.add_report_options(parser)
    options.add_layout_options(parser, has_label_lists=True)
    group = parser.add_argument_group("tests of word vectors")
    group.add_argument("--similarity", metavar="FILE", help="rows of two words and a number")
    group.add_argument("--analogies", metavar="FILE", help="rows of four words")
    group.add_argument("--tagging", nargs=2, metavar=("TRAIN", "TEST"), help="tagged sentences")
    vector_files.add_vector_options(parser)


def evaluate(arguments: Arguments) -> None:
    """Score a model on labelled data, or word vectors on standard tests."""
    tests_vectors = bool(given(arguments, "similarity", "analogies", "tagging"))
    if tests_vectors == bool(arguments.files):
        raise ValueError(
            "give a labelled file to score a classifier, or else --similarity, --analogies or "
            "--tagging to score word vectors"
        )
    kind = "vectors" if tests_vectors else kind_of(arguments.model)
    if tests_vectors or kind in ("parser", "tagger"):
        for name in given(arguments, "report", "rows", "against", "group_column"):
            raise ValueError(f"--{name.replace('_', '-')} is for classifiers and regressors")
    scores = _score_vectors(arguments) if tests_vectors else _score_model(kind, arguments)
    output.print_facts(scores, arguments)


def _score_model(kind: str, arguments: Arguments) -> dict[str, Any]:
    if kind in ("parser", "tagger") and arguments.score_column is not None:
        raise ValueError(f"{arguments.model}: is a {kind}, so it takes no --score-column")
    if kind == "parser":
        read = partial(fs.io.read_conllu, encoding=arguments.encoding)
        gold = list(chain.from_iterable(map(read, find_distinct_files(arguments.files))))
        scores = fs.evaluation.attachment_scores(gold, fs.load(arguments.model).predict(gold))
        return {"words": sum(map(len, gold)), **scores}
    if kind == "tagger":
        return _score_tagger(arguments)
    return _score_text_model(arguments)


def _score_text_model(arguments: Arguments) -> dict[str, Any]:
    from fastsub.evaluation.text_models import check_comparable

    reports.check_report(arguments)
    model, name = load_kind(arguments.model, "classifier"), arguments.model
    judge: Any = fs.evaluation.classifier_report
    if arguments.against is not None:
        check_comparable(old := load_kind(arguments.against, "classifier"), model)
        judge = partial(fs.evaluation.compare, old)
        name += f" (new) against {arguments.against} (old)"
    layout = _layout_for(model, arguments) | given(arguments, "group_column")
    found = read_labelled_files(arguments.files, keeps_places=bool(arguments.rows), **layout)
    report = judge(model, found.texts(), found.labels, groups=found.groups)
    return reports.show_report(report, found, name, arguments)


def _layout_for(model: "fs.Predictor", arguments: Arguments) -> dict[str, Any]:
    return options.labelled_layout(arguments) | options.label_kind_of(model, arguments)


def _score_tagger(arguments: Arguments) -> dict[str, Any]:
    from fastsub.evaluation.entities import are_bio

    layout = options.tagged_layout(arguments)
    files = [fs.io.read_tagged(path, **layout) for path in find_distinct_files(arguments.files)]
    sentences, tags = (list(chain.from_iterable(each)) for each in zip(*files, strict=True))
    tagger = fs.load(arguments.model)
    scores = {"tokens": sum(map(len, tags)), "accuracy": tagger.score(sentences, tags)}
    index = ClassIndex(tagger.classes_.tolist())
    given = list(set(chain.from_iterable(tags)))
    pairs = zip(given, index.find(given), strict=True)
    spelling = {tag: index.classes[k] if k >= 0 else tag for tag, k in pairs}
    if not are_bio([*index.classes, *spelling.values()]):
        return scores
    gold = [[spelling[tag] for tag in sentence] for sentence in tags]
    return scores | fs.evaluation.entity_scores(gold, tagger.predict(sentences))


def _score_vectors(arguments: Arguments) -> dict[str, Any]:
    vectors, scores = vector_files.load_vectors(arguments.model, arguments), {}
    if arguments.similarity:
        pairs = fs.io.read_similarities(arguments.similarity, encoding=arguments.encoding)
        scores["similarity"] = fs.evaluation.word_similarity(vectors, pairs)
    if arguments.analogies:
        questions = fs.io.read_analogies(arguments.analogies, encoding=arguments.encoding)
        scores["analogies"] = fs.evaluation.analogy_accuracy(vectors, questions)
    if arguments.tagging:
        tagged = [
            fs.io.read_tagged(path, **options.tagged_layout(arguments))
            for path in arguments.tagging
        ]
        scores["tagging"] = fs.evaluation.tagging_accuracy(vectors, *tagged)
    return {
        key: value
        for name, score in scores.items()
        for key, value in ((name, score.value), (f"{name}_coverage", score.coverage))
    }
