"""The command that adds the answers of several models to each record: annotate."""

from fastsub.cli import options, shards, texts
from fastsub.cli.options import Arguments, Commands
from fastsub.jobs.annotating import annotate_files


def add_commands(commands: Commands) -> None:
    example = "shards/*.jsonl.gz --model edu=edu.safetensors --model lang=lid.176.bin -o scored/"
    parser = options.add_command(commands, "annotate", annotate, example)
    texts.add_text_options(parser)
    group = parser.add_argument_group("the output, which has each record and a field a model")
    group.add_argument(
        "--model",
        dest="models",
        action="append",
        required=True,
        metavar="NAME=MODEL[:LABEL]",
        help="a field and its model; with a label, just that label's probability; repeatable",
    )
    shards.add_output(group)
    options.add_threads(parser)


def annotate(arguments: Arguments) -> None:
    """Add each model's answer to each record, in one pass."""
    layout, models = shards.layout_options(arguments), {}
    for word in arguments.models:
        name, _, model = word.partition("=")
        if not (name and model):
            raise ValueError(f"--model needs a field's name, as in NAME=MODEL, not {word!r}")
        if name in models:
            raise ValueError(f"two models are named {name!r}")
        models[name] = model
    settings = layout | options.given(arguments, "batch_size", "n_threads")
    counts = annotate_files(models, arguments.files or "-", arguments.output, **settings)
    shards.report(arguments, counts, f"annotated {counts['records']:,} records")
