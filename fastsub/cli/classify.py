"""Commands that use labels: train, evaluate and predict."""

import argparse
from typing import Any

import fastsub as fs
from fastsub.cli import options, training, vector_files
from fastsub.cli.options import Arguments, Commands, Parser, given
from fastsub.io.container import open_container

_SETTINGS = {
    "subspace_dim": (int, "the size of the sub-space"),
    "n_models": (int, "models to average"),
    "epochs": (int, "passes over the texts"),
    "learning_rate": (float, "the rate of gradient descent"),
    "batch_size": (int, "texts in one step"),
    "validation_fraction": (float, "the share held out to choose the best epoch"),
}


def add_commands(commands: Commands) -> None:
    example = "train.tsv --vectors vectors.safetensors -o model.safetensors"
    parser = options.add_command(commands, "train", train, example)
    parser.add_argument("file", help="labelled texts: TSV, CSV, JSON Lines or fastText's format")
    training.add_training_options(parser, _SETTINGS)
    parser.add_argument("--log-linear", action="store_true", help="the baseline: no sub-space")
    parser.add_argument("--class-weight", choices=["f1", "balanced", "none"])
    parser.add_argument(
        "--negators", metavar="WORDS", help="english, none, or words with commas between"
    )
    parser.add_argument("--pooling", choices=["sum", "mean"])
    parser.add_argument("--device", choices=["cpu", "cuda", "auto"], help="default: cpu")
    parser.add_argument("--fit-intercept", action=argparse.BooleanOptionalAction)
    _add_labelled_options(parser)
    vector_files.add_vector_options(parser)

    parser = options.add_command(commands, "evaluate", evaluate, "model.safetensors test.tsv")
    parser.add_argument("model", help="a classifier, a tagger, a parser, or word vectors")
    parser.add_argument("file", nargs="?", help="labelled texts, tagged sentences or a treebank")
    options.add_json(parser)
    _add_labelled_options(parser)
    group = parser.add_argument_group("tests of word vectors")
    group.add_argument("--similarity", metavar="FILE", help="rows of two words and a number")
    group.add_argument("--analogies", metavar="FILE", help="rows of four words")
    group.add_argument("--tagging", nargs=2, metavar=("TRAIN", "TEST"), help="tagged sentences")
    vector_files.add_vector_options(parser)

    parser = options.add_command(commands, "predict", predict, "model.safetensors < tweets.txt")
    parser.add_argument("model", help="a classifier")
    parser.add_argument("files", nargs="*", help="a text a line (default: standard input)")
    parser.add_argument("--proba", action="store_true", help="add a header and the probabilities")
    options.add_encoding(parser)
    options.add_threads(parser)


def _add_labelled_options(parser: Parser) -> None:
    group = parser.add_argument_group("labelled files, where the layout cannot be told")
    for option in ("--text-column", "--label-column"):
        group.add_argument(option, type=_column, metavar="NAME", help="or a position, from 0")
    group.add_argument("--header", action=argparse.BooleanOptionalAction)
    options.add_encoding(parser)


def _column(text: str) -> str | int:
    return int(text) if text.removeprefix("-").isdecimal() else text


def _read_labelled(path: str, arguments: Arguments) -> tuple[list[str], list[Any]]:
    layout = given(arguments, "text_column", "label_column", "header", "encoding")
    return fs.io.read_labelled(path, **layout)


def _load_classifier(path: str) -> "fs.Predictor":
    with open_container(path, "classifier") as container:
        return fs.Predictor._from_container(container)


def train(arguments: Arguments) -> None:
    """Fit a classifier to labelled texts."""
    training.check_training_output(arguments)
    texts, labels = _read_labelled(arguments.file, arguments)
    validation = _read_labelled(arguments.validation, arguments) if arguments.validation else None
    choices = "pooling", "fit_intercept", "device"
    settings = given(arguments, *_SETTINGS, *choices)
    if arguments.class_weight:
        settings["class_weight"] = (
            None if arguments.class_weight == "none" else arguments.class_weight
        )
    if arguments.negators is not None:
        named = {"english": "english", "none": None}
        words = arguments.negators.replace(",", " ").split()
        settings["negators"] = named.get(arguments.negators.lower(), words)
    if arguments.log_linear and given(arguments, "subspace_dim", "n_models", "negators", "device"):
        raise ValueError("--log-linear takes no --subspace-dim, --n-models, --negators or --device")
    kind = fs.LogLinearClassifier if arguments.log_linear else fs.NLSEClassifier
    model = training.make_model(kind, arguments, settings)
    model.fit(texts, labels, validation=validation).save(arguments.output)
    sizes = f"{len(model.classes_):,} classes from {len(texts):,} texts"
    training.announce_model(arguments, model, sizes)


def evaluate(arguments: Arguments) -> None:
    """Score a classifier, tagger or parser on labelled data, or word vectors on standard tests."""
    tests_vectors = bool(given(arguments, "similarity", "analogies", "tagging"))
    if tests_vectors == (arguments.file is not None):
        raise ValueError(
            "give a labelled file to score a classifier, or else --similarity, --analogies or "
            "--tagging to score word vectors"
        )
    scores = _score_vectors(arguments) if tests_vectors else _score_model(arguments)
    options.print_facts(scores, arguments.json)


def _score_model(arguments: Arguments) -> dict[str, Any]:
    with open_container(arguments.model) as container:
        kind = container.kind
    if kind == "parser":
        gold = fs.io.read_conllu(arguments.file, encoding=arguments.encoding)
        scores = fs.evaluation.attachment_scores(gold, fs.load(arguments.model).predict(gold))
        return {"words": sum(map(len, gold)), **scores}
    if kind == "tagger":
        sentences, tags = fs.io.read_tagged(arguments.file, encoding=arguments.encoding)
        accuracy = fs.load(arguments.model).score(sentences, tags)
        return {"tokens": sum(map(len, tags)), "accuracy": accuracy}
    model = _load_classifier(arguments.model)
    texts, labels = _read_labelled(arguments.file, arguments)
    return {"texts": len(texts), **fs.evaluation.score_classifier(model, texts, labels)}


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
            fs.io.read_tagged(path, encoding=arguments.encoding) for path in arguments.tagging
        ]
        scores["tagging"] = fs.evaluation.tagging_accuracy(vectors, *tagged)
    return {
        key: value
        for name, score in scores.items()
        for key, value in ((name, score.value), (f"{name}_coverage", score.coverage))
    }


def predict(arguments: Arguments) -> None:
    """Print the label of each line of text."""
    model = _load_classifier(arguments.model)
    model.n_threads = arguments.n_threads
    cells = [options.as_cell(label) for label in model.classes_.tolist()]
    if arguments.proba:
        options.print_lines(["\t".join(["label", *cells])])
    for lines in options.line_batches(arguments.files, arguments.encoding):
        probabilities = model.predict_proba(lines)
        labels = [cells[best] for best in probabilities.argmax(axis=1).tolist()]
        if arguments.proba:
            row = "%s" + "\t%.4f" * len(cells)
            labels = [
                row % (label, *p) for label, p in zip(labels, probabilities.tolist(), strict=True)
            ]
        options.print_lines(labels)
