"""The command that fits a classifier: train."""

import argparse

import fastsub as fs
from fastsub.cli import options, training, vector_files
from fastsub.cli.options import Arguments, Commands, given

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
    parser.add_argument("--class-weight", choices=["f1", "balanced", "none"], help="default: f1")
    parser.add_argument(
        "--negators", metavar="WORDS", help="english, none, or words with commas between"
    )
    parser.add_argument("--pooling", choices=["sum", "mean"], help="over a text's words")
    parser.add_argument("--device", choices=["cpu", "cuda", "auto"], help="default: cpu")
    parser.add_argument("--fit-intercept", action=argparse.BooleanOptionalAction, help="add biases")
    options.add_layout_options(parser)
    vector_files.add_vector_options(parser)


def train(arguments: Arguments) -> None:
    """Fit a classifier to labelled texts."""
    training.check_training_output(arguments)
    layout, held = options.layout(arguments), arguments.validation
    texts, labels = fs.io.read_labelled(arguments.file, **layout)
    validation = fs.io.read_labelled(held, **layout) if held else None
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
    training.announce_model(arguments, model, texts=len(texts), classes=len(model.classes_))
