"""A table of a report, and how its cells are shown."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

Records = list[dict[str, Any]]


def as_records(columns: dict[str, list[Any]]) -> Records:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def shown_labels(labels: list[Any]) -> str:
    return ", ".join(map(str, labels)) or "no label"


def shown_score(value: float, integer_format: str = "d") -> str:
    return format(value, ".4g" if isinstance(value, float) else integer_format)


def shown_interval(ends: tuple[float, float], around: str = "{}", sign: str = "") -> str:
    """To the second digit of its width. It is empty for a count, and for NaN."""
    low, high = ends
    if not low < high:
        return ""
    n_decimals = max(0, 1 - math.floor(math.log10(high - low)))
    is_plain = n_decimals < 8 and max(-low, high) < 1e12
    form = f"{sign}.{n_decimals}f" if is_plain else f"{sign}.4g"
    return around.format(f"{low:{form}} to {high:{form}}")


class Listing(NamedTuple):
    records: Records
    text_columns: Collection[str] = ()  # whose cells are not quantities, whatever their type
    float_format: str = ".3f"

    def shown(self, column: str, value: Any, integer_format: str = ",") -> str:
        if column in self.text_columns:
            return str(value)
        if isinstance(value, str):
            return value
        return format(value, self.float_format if isinstance(value, float) else integer_format)

    def __str__(self) -> str:
        columns = []
        for name in self.records[0]:
            cells = [name, *(self.shown(name, record[name], "") for record in self.records)]
            cells = [cell if cell.isprintable() else repr(cell) for cell in cells]
            width, pad = max(map(len, cells)), str.ljust if name in self.text_columns else str.rjust
            columns.append([pad(cell, width) for cell in cells])
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
