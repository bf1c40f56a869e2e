"""The command that fits a classifier or a regressor: train."""

import argparse
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import fastsub as fs
from fastsub._checks import check_integer
from fastsub._native.kernels import return_freed_memory
from fastsub.cli import options, output, reports, training, vector_files
from fastsub.cli.options import Arguments, Commands, given
from fastsub.io.atomic import check_writable
from fastsub.io.labelled import LabelledTexts, read_labelled_files
from fastsub.io.learnable import check_learnable
from fastsub.io.spool import Spool

_NUMBERS = {
    "subspace_dim": (int, "the size of the sub-space"),
    "n_models": (int, "models to average"),
    "epochs": (int, "passes over the texts"),
    "learning_rate": (float, "the rate of gradient descent"),
    "batch_size": (int, "texts in one step"),
}
_PAPER_SETTINGS = (*_NUMBERS, "pooling", "fit_intercept", "calibrate", "epoch_score", "device")
_PAPER_MODELS = "nlse", "log_linear", "paper"


def add_commands(commands: Commands) -> None:
    parser = options.add_command(commands, "train", train, "train.tsv -o model.safetensors")
    parser.add_argument("file", help="labelled texts: a table of any format, or a glob")
    parser.add_argument("files", nargs="*", help="more of them")
    training.add_files(parser, required=False)
    parser.add_argument(
        "--class-weight",
        choices=["f1", "balanced", "none"],
        help="default: none, the likeliest class",
    )
    parser.add_argument(
        "--multi-label", action="store_true", default=None, help="each class is independent"
    )
    parser.add_argument(
        "--group-column", type=options.column, metavar="NAME", help="keep each group in one fold"
    )
    options.add_numbers(
        parser,
        {
            "validation_fraction": (float, "the share held out at a time"),
            "folds": (int, "cross-validate, and print the scores; then -o may be left out"),
        },
    )
    parser.add_argument("--compress", action="store_true", help="save 8-bit rows, pruned to fit")
    parser.add_argument("--max-bytes", type=int, metavar="N", help="for that (default: 8000000)")
    reports.add_report_options(parser)
    options.add_run_options(parser)

    group = parser.add_argument_group(
        "the paper's models, which need --vectors",
        "--nlse, --log-linear or --paper trains one in place of a TextClassifier. The other flags\n"
        "here need one of those three.",
    )
    group.add_argument("--nlse", action="store_true", help="the sub-space model, at its defaults")
    group.add_argument("--log-linear", action="store_true", help="the baseline: no sub-space")
    training.add_settings(group, _NUMBERS)
    group.add_argument(
        "--negators", metavar="WORDS", help="english, none, or words with commas between"
    )
    group.add_argument("--pooling", choices=["sum", "mean"], help="over a text's words")
    group.add_argument("--device", choices=["cpu", "cuda", "auto"], help="default: cpu")
    group.add_argument("--fit-intercept", action=argparse.BooleanOptionalAction, help="add biases")
    group.add_argument("--epoch-score", choices=["macro_f1", "minority_f1"], help="picks the epoch")
    group.add_argument("--calibrate", action=argparse.BooleanOptionalAction, help="default: on")
    options.add_layout_options(parser, has_label_lists=True)
    vector_files.add_vector_options(parser)


def train(arguments: Arguments) -> None:
    """Fit a classifier to labelled texts, or a regressor to scored ones."""
    _check_outputs(arguments)
    _check_model_flags(arguments)
    return_freed_memory()
    with closing(Spool()) as spool:
        found, validation = _read(arguments, spool)
        labels, groups = found.labels, found.groups
        model, facts = _make_model(arguments), {}
        if arguments.folds is not None:
            folding = {"groups": groups, **given(arguments, "folds", "random_state")}
            report = fs.evaluation.cross_validate(model, found.texts(), labels, **folding)
            facts = reports.show_report(report, found, _model_name(model, arguments), arguments)
        if not arguments.output:
            output.print_facts(facts, arguments)
            return
        model.fit(_last_reading(found, spool), labels, validation=validation, groups=groups)
    predictor = model.predictor_
    if arguments.compress or arguments.max_bytes is not None:
        predictor = predictor.compress(**given(arguments, "max_bytes"))
    predictor.save(arguments.output)
    facts |= {"texts": len(labels)}
    facts |= {"classes": len(model.classes_)} if arguments.score_column is None else {}
    if _names_paper_model(arguments):
        training.announce_model(arguments, model, **facts)
        return
    facts |= {"coverage": model.coverage_} if arguments.vectors else {}
    facts |= {"loss": model.validation_loss_, "validation_score": model.validation_score_}
    weights = {f"{name}_weight": part["weight"] for name, part in model.parts_.items()}
    output.announce(arguments, **facts, **weights)


def _read(arguments: Arguments, spool: Spool) -> tuple[LabelledTexts, tuple[Any, Any] | None]:
    """`fit` needs the labels first, so the texts wait in the spool."""
    layout = options.labelled_layout(arguments) | given(arguments, "multi_label")
    files = [arguments.file, *arguments.files]
    grouped = layout | given(arguments, "group_column")
    found = read_labelled_files(files, spool.new_list, keeps_places=bool(arguments.rows), **grouped)
    check_learnable(found)
    if not arguments.validation:
        return found, None
    is_soft = isinstance(found.labels[0], dict)
    layout |= {"has_soft_labels": is_soft, "has_known_classes": True}
    held = read_labelled_files(arguments.validation, **layout)
    return found, (held.texts(), held.labels)


def _last_reading(found: LabelledTexts, spool: Spool) -> Iterator[str]:
    """Frees the spool before training starts, since TMPDIR may be in memory."""
    yield from found.texts()
    spool.close()


def _check_outputs(arguments: Arguments) -> None:
    if arguments.max_bytes is not None:
        check_integer("--max-bytes", arguments.max_bytes, 1)
    if arguments.folds is None and not arguments.output:
        raise ValueError("name the model to write with -o, or cross-validate with --folds")
    if arguments.folds is None and (flags := _flags(*given(arguments, "report", "rows"))):
        raise ValueError(f"{flags} needs --folds; `fastsub evaluate` reports on a test file")
    if arguments.folds is not None and arguments.validation:
        raise ValueError("--folds takes no --validation")
    reports.check_report(arguments)
    if arguments.output:
        check_writable(arguments.output)


def _model_name(model: Any, arguments: Arguments) -> str:
    vectors = f" with {arguments.vectors}" if arguments.vectors else ""
    return type(model).__name__ + vectors


def _names_paper_model(arguments: Arguments) -> bool:
    return any(getattr(arguments, name) for name in _PAPER_MODELS)


def _check_model_flags(arguments: Arguments) -> None:
    names = given(arguments, *_PAPER_SETTINGS, *training.UPDATE_SETTINGS, "negators")
    if arguments.score_column is not None:
        models = [name for name in _PAPER_MODELS if getattr(arguments, name)]
        if flags := _flags(*models, *names, *given(arguments, "class_weight", "merge_labels")):
            raise ValueError(f"--score-column trains a regressor, which takes no {flags}")
    if names and not _names_paper_model(arguments):
        raise ValueError(
            f"the default classifier takes no {_flags(*names)}; leave that out, or train one of "
            "the paper's models with --nlse or --log-linear"
        )
    if arguments.multi_label and _names_paper_model(arguments):
        raise ValueError("the paper's models take no --multi-label")


def _flags(*names: str) -> str:
    return " or ".join(f"--{name.replace('_', '-')}" for name in names)


def _make_model(arguments: Arguments) -> Any:
    settings = given(arguments, "validation_fraction", "class_weight", "multi_label")
    if arguments.class_weight == "none":
        settings["class_weight"] = None
    if _names_paper_model(arguments):
        return _make_paper_model(arguments, settings | given(arguments, *_PAPER_SETTINGS))
    kind = fs.TextClassifier if arguments.score_column is None else fs.TextRegressor
    if arguments.vectors:
        return training.make_model(kind, arguments, settings)
    settings |= given(arguments, "random_state", "n_threads")
    tokenizer = options.chosen_tokenizer(arguments)
    return kind(tokenizer=tokenizer, verbose=not arguments.quiet, **settings)


def _make_paper_model(arguments: Arguments, settings: dict[str, Any]) -> Any:
    if not arguments.vectors:
        raise ValueError(
            "the paper's models need --vectors; for a classifier that needs none, leave out their "
            "flags, which `fastsub train --help` lists"
        )
    if arguments.negators is not None:
        named = {"english": "english", "none": None}
        words = arguments.negators.replace(",", " ").split()
        settings["negators"] = named.get(arguments.negators.lower(), words)
    of_nlse = arguments.nlse or given(arguments, "subspace_dim", "n_models", "negators", "device")
    if arguments.log_linear and of_nlse:
        raise ValueError(
            "--log-linear takes no --nlse, --subspace-dim, --n-models, --negators or --device"
        )
    kind = fs.LogLinearClassifier if arguments.log_linear else fs.NLSEClassifier
    return training.make_model(kind, arguments, settings)
