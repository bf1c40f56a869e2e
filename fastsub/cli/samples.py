"""A file of a few labelled texts, that a command takes beside its unlabelled ones."""

from typing import Any

from fastsub.cli import options
from fastsub.cli.options import Arguments, Group, given
from fastsub.io.labelled import LabelledTexts, read_labelled_files

_OF_LABELS = "label_column", "score_column", "label_separator", "label_columns", "merge_labels"


def add_sample_options(group: Group, name: str, description: str) -> None:
    group.add_argument(f"--{name}", metavar="FILE", help=description)
    for option in (f"--{name}-text-column", "--label-column"):
        group.add_argument(option, type=options.column, metavar="NAME", help="or a position")
    options.add_label_kind_options(group)


def read_sample(arguments: Arguments, name: str, **settings: Any) -> LabelledTexts | None:
    """`name` is that of its option."""
    layout, text_option = given(arguments, *_OF_LABELS), f"{name}_text_column"
    path, column = getattr(arguments, name), getattr(arguments, text_option)
    if path is None:
        if layout or column is not None:
            raise ValueError(f"`{next(iter(layout), text_option)}` needs --{name}")
        return None
    if column is None and isinstance(arguments.text_column, str):  # a position may not carry over
        column = arguments.text_column
    layout |= given(arguments, "encoding", "skip_bad_rows") | settings
    try:
        return read_labelled_files(path, text_column=column, **layout)
    except ValueError as error:
        raise ValueError(str(error).replace("`text_column", f"`{text_option}")) from error
