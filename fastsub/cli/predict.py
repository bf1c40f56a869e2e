"""The command that applies a classifier or a regressor: predict."""

from fastsub.cli import options, texts
from fastsub.cli.options import Arguments, Commands
from fastsub.io.results import choose_format
from fastsub.io.streams import check_output, find_files
from fastsub.jobs.predicting import predict_files
from fastsub.loading import load_kind


def add_commands(commands: Commands) -> None:
    example = "model.safetensors tweets.csv --keep-columns -o labelled.csv"
    parser = options.add_command(commands, "predict", predict, example)
    parser.add_argument("model", help="a classifier or a regressor")
    texts.add_text_options(parser)
    group = parser.add_argument_group("the output, which has a row for each text")
    options.add_result_file(group)
    group.add_argument(
        "--output-format",
        choices=["tsv", "csv", "jsonl", "parquet"],
        help="default: by suffix, or else tsv",
    )
    group.add_argument("--proba", action="store_true", help="add each class's probability")
    group.add_argument("--top", type=int, metavar="K", help="the likeliest classes, not the label")
    group.add_argument("--threshold", type=float, metavar="P", help="the least that --top shows")
    group.add_argument("--keep-columns", action="store_true", help="copy the input's columns")
    options.add_verbatim(group)
    options.add_threads(parser)


def predict(arguments: Arguments) -> None:
    """Print the label or the score of each text."""
    if arguments.json and arguments.output_format not in (None, "jsonl"):
        raise ValueError(f"--json and --output-format {arguments.output_format} disagree")
    # A model may take long to load, so the paths are checked first.
    form = choose_format(arguments.output, arguments.output_format)
    if arguments.json and form == "parquet":
        raise ValueError(f"--json and the suffix of {arguments.output} disagree")
    check_output(arguments.output)
    find_files(arguments.files or "-")
    names = "proba", "top", "threshold", "keep_columns", "verbatim", "batch_size", "n_threads"
    predict_files(
        load_kind(arguments.model, "classifier"),
        arguments.files or "-",
        arguments.output,
        output_format="jsonl" if arguments.json else form,
        **options.given(arguments, *names),
        **texts.layout_options(arguments),
    )
