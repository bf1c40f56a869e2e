"""The command that counts a corpus: shares."""

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import fastsub as fs
from fastsub.cli import options, output, samples, texts
from fastsub.cli.options import Arguments, Commands, given
from fastsub.io.results import FORMATS, RowFormat
from fastsub.io.streams import check_output, find_distinct_files, format_suffix, open_output
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.periods import PERIODS
from fastsub.loading import load_kind
from fastsub.targets.scores import significant_digits

if TYPE_CHECKING:
    from fastsub.evaluation.shares import Count

_SEPARATORS = {"csv": ",", "tsv": "\t"}
_TEXT_COLUMNS = "group", "class"


def add_commands(commands: Commands) -> None:
    example = "model.safetensors 'tweets/*.jsonl.gz' --audit labelled.csv --by created_at"
    parser = options.add_command(commands, "shares", shares, example)
    parser.add_argument("model", help="a classifier or a regressor")
    texts.add_text_options(parser, has_batch_size=False)
    group = parser.add_argument_group("the audit, without which there are no intervals")
    samples.add_sample_options(group, "audit", "a random sample of the texts, labelled")
    group = parser.add_argument_group("the output")
    group.add_argument(
        "--by",
        dest="group_column",
        type=options.column,
        metavar="COLUMN",
        help="count each of its values apart; the audit needs it too",
    )
    group.add_argument("--period", choices=PERIODS, help="if --by has times (default: day)")
    group.add_argument(
        "-o", "--output", metavar="FILE", help="write the rows as .csv, .tsv or .jsonl instead"
    )
    options.add_verbatim(group)
    options.add_threads(parser)


def shares(arguments: Arguments) -> None:
    """Estimate each class's share of a corpus, or its mean score, with an interval."""
    from fastsub.jobs.counting import count_files

    if arguments.period and arguments.group_column is None:
        raise ValueError("--period needs --by")
    if arguments.output is not None:
        if FORMATS.get(format_suffix(arguments.output)) not in (*_SEPARATORS, "jsonl"):
            raise ValueError(f"{arguments.output}: shares writes .csv, .tsv or .jsonl only")
        check_output(arguments.output)
    layout = Layout(group_column=arguments.group_column, **texts.layout_options(arguments))
    paths = find_distinct_files(arguments.files or "-")
    if arguments.audit == "-" and "-" in paths:
        raise ValueError("the texts and --audit cannot both come from standard input")
    model = load_kind(arguments.model, "classifier")
    settings = options.label_kind_of(model, arguments) | given(arguments, "group_column")
    audit = samples.read_sample(arguments, "audit", **settings)
    counts = count_files(model, paths, layout, audit, arguments.period, arguments.n_threads)
    rows = list(_rows(counts, model._head.kind.has_classes, arguments.group_column is not None))
    facts: dict[str, Any] = {
        "texts": sum(count.n_texts for count in counts),
        "labelled": sum(count.n_labelled for count in counts),
    }
    reasons = [count.no_interval for count in counts if count.no_interval]
    if reasons:
        where = f" for {len(reasons):,} of {len(counts):,} groups" * (len(counts) > len(reasons))
        logging.getLogger("fastsub").warning("no interval%s: %s", where, reasons[0])
    if arguments.output is not None:
        _write(rows, arguments)
        output.announce(arguments, **facts)
    elif arguments.json:
        reason = {"no_interval": reasons[0].replace("`", "")} if reasons else {}
        output.print_facts(facts | reason | {"rows": rows}, arguments)
    else:
        output.print_lines([_listing(rows, model)])


def _rows(counts: list["Count"], has_classes: bool, has_groups: bool) -> Iterator[dict[str, Any]]:
    for count in counts:
        group = {"group": count.group} if has_groups else {}
        sizes = {"texts": count.n_texts, "labelled": count.n_labelled}
        for name, (share, low, high) in count.shares.items():
            estimate = {"class": name, "share": share} if has_classes else {"mean": share}
            yield group | estimate | {"low": low, "high": high} | sizes


def _listing(rows: list[dict[str, Any]], model: "fs.Predictor") -> str:
    from fastsub.evaluation.listing import Listing

    form = ".4f"
    if not model._head.kind.has_classes:
        form = f"#.{significant_digits(model.classes_, 4)}g"
    filled = [{key: "-" if cell is None else cell for key, cell in row.items()} for row in rows]
    return str(Listing(filled, _TEXT_COLUMNS, form))


def _write(rows: list[dict[str, Any]], arguments: Arguments) -> None:
    if separator := _SEPARATORS.get(FORMATS[format_suffix(arguments.output)]):
        form = RowFormat(separator, arguments.verbatim)
        text = form.join([list(rows[0]), *(list(map(form.value, row.values())) for row in rows)])
    else:
        text = "".join(output.as_json(row) + "\n" for row in rows)
    with open_output(arguments.output) as file:
        file.write(output.encode(text))
