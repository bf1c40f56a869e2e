"""A table of a report, and how its cells are shown."""

from collections.abc import Collection
from typing import Any, NamedTuple

Records = list[dict[str, Any]]


class Listing(NamedTuple):
    records: Records
    text_columns: Collection[str] = ()  # whose cells are not quantities, whatever their type
    float_format: str = ".3f"

    def shown(self, column: str, value: Any, integer_format: str = ",") -> str:
        if column in self.text_columns:
            return str(value)
        return format(value, self.float_format if isinstance(value, float) else integer_format)

    def __str__(self) -> str:
        columns = []
        for name in self.records[0]:
            cells = [name, *(self.shown(name, record[name], "") for record in self.records)]
            cells = [cell if cell.isprintable() else repr(cell) for cell in cells]
            width, pad = max(map(len, cells)), str.ljust if name in self.text_columns else str.rjust
            columns.append([pad(cell, width) for cell in cells])
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
