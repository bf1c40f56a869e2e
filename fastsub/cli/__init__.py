"""The `fastsub` command: arguments in, text out."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from fastsub import __version__
from fastsub.cli.messages import Messages
from fastsub.cli.overwrites import check_outputs

_MODULES = (
    *("embed", "train", "distill", "evaluate", "predict", "annotate", "filter", "explain", "tag"),
    *("parse", "shares", "mapping", "inspect", "wang2vec"),
)
_STARTED_ALONE = "predict", "annotate", "filter"  # importing the others would show in their time


def build_parser(command: str | None = None) -> argparse.ArgumentParser:
    """Given the command that is to run, it may leave the others out."""
    parser = argparse.ArgumentParser(
        prog="fastsub",
        description="Classify texts at the speed of a table look-up, and learn word vectors.",
        epilog="`fastsub COMMAND --help` has an example. `fastsub demo` shows the whole job.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"fastsub {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in [command] if command in _STARTED_ALONE else _MODULES:
        import_module(f"fastsub.cli.{module}").add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0, or 1 for bad input. Bad arguments exit with 2, and Ctrl-C gives 130."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    messages = Messages()
    try:
        arguments = _parse_process_arguments() if argv is None else _parse(list(argv))
        with messages.of_command(arguments):
            check_outputs(arguments)
            arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        print("fastsub: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except OSError as error:
        messages.show("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ValueError, MemoryError, ImportError, RuntimeError) as error:
        messages.show("error", str(error) or "out of memory")
        return 1
    return 0


def _parse_process_arguments() -> argparse.Namespace:
    """Parsing imports the command. If the process is ours alone, that can be made quicker."""
    if "numpy" in sys.modules or not set(sys.argv[1:2]) & {*_STARTED_ALONE}:
        return _parse(sys.argv[1:])
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on our cores
    gc.disable()  # modules are never garbage, and searching them takes longer than a small file
    try:
        return _parse(sys.argv[1:])
    finally:
        gc.freeze()
        gc.enable()


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = build_parser(argv[0] if argv else None)
    if not argv:
        parser.exit(2, parser.format_help())
    arguments, rest = parser.parse_known_args(argv)
    # Python's argparse may find no place for files that follow an option.
    if hasattr(arguments, "files") and not any(word != "-" and word[:1] == "-" for word in rest):
        arguments.files = [*arguments.files, *rest]
    elif len(rest) == 1 and rest[0][:1] != "-" and getattr(arguments, "file", "") in (None, "-"):
        arguments.file = rest[0]
    elif rest:
        arguments.parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments
