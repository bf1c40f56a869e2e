"""What commands print. Results go to standard output, in UTF-8, and all else to standard error."""

import math
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping
from typing import Any

from fastsub.io.results import as_json as as_json
from fastsub.io.results import encode as encode


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.buffer.write(encode("".join(f"{line}\n" for line in lines)))
    sys.stdout.buffer.flush()


def print_facts(facts: Mapping[str, Any], arguments: Namespace) -> None:
    if arguments.json:
        print_lines([as_json(_without_nan(dict(facts)))])
        return
    width = max(map(len, facts), default=0)
    shown = (f"{value:.4g}" if isinstance(value, float) else value for value in facts.values())
    print_lines(f"{name:{width}}  {value}" for name, value in zip(facts, shown, strict=True))


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nan(inner) for name, inner in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_without_nan, value))
    return None if isinstance(value, float) and math.isnan(value) else value


def announce(arguments: Namespace, **facts: float) -> None:
    """Says what the output file holds."""
    if arguments.json:
        print_facts({"output": arguments.output, **facts}, arguments)
    elif not arguments.quiet:
        shown = (
            f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value:,}"
            for name, value in facts.items()
        )
        print(f"wrote {arguments.output}: {'; '.join(shown)}", file=sys.stderr)
