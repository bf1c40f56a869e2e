"""Before any command runs: none of its outputs may be one of its inputs."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

from fastsub.io.same_file import check_not_an_input
from fastsub.io.streams import find_files

_INPUTS = (
    *("files", "file", "model", "vectors", "validation", "initial", "trained", "counts", "text"),
    *("similarity", "analogies", "tagging", "train", "read_vocab", "data", "teacher", "labelled"),
    *("audit", "against"),
)
_OUTPUTS = ("output", "report", "rows", "checkpoint", "save_vocab")


def check_outputs(arguments: Namespace) -> None:
    inputs = list(_inputs(arguments))
    for output in filter(None, ["-", *(getattr(arguments, name, None) for name in _OUTPUTS)]):
        check_not_an_input(output, inputs)


def _inputs(arguments: Namespace) -> Iterator[str]:
    for name in _INPUTS:
        value = getattr(arguments, name, None)
        if name == "files" and value == []:
            value = "-"
        for pattern in [value] if isinstance(value, str) else value or ():
            with suppress(OSError, ValueError):  # the command will say what is wrong with it
                yield from find_files(pattern)
