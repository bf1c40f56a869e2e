"""Numbers in cells, as programs and spreadsheets write them."""

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property
from typing import Any

from fastsub.io.tables.examples import ABSENT, AmbiguousCell, BadCell

_NUMBER = re.compile(
    r"""(?P<sign>[-+−]?)(?=[.,]?\d)
    (?P<whole> [1-9]\d{0,2} (?P<group>[.,'’ \xa0\u202f]) \d{3} (?:(?P=group)\d{3})* | \d* )
    (?: (?!(?P=group)) (?P<point>[.,]) (?P<fraction>\d*) )?
    (?: [eE](?P<exponent>[-+]?\d+) | \s?(?P<percent>%) )?""",
    re.VERBOSE,
)
_AMBIGUOUS = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}(\s?%|[eE][-+]?\d+)?")


def is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_NUMBER.fullmatch(cell.strip()))
    return isinstance(cell, (int, float, Decimal)) and not isinstance(cell, bool)


def is_empty(cell: Any) -> bool:
    return cell is None or cell is ABSENT or (isinstance(cell, str) and not cell.strip())


class NumberReader:
    """Whether "1,234" is over a thousand shows only in the cells around it."""

    def __init__(self, all_cells: Callable[[], Iterable[Any]]) -> None:
        self._all_cells = all_cells

    def read(self, cell: Any, name: str) -> float:
        """A finite number. `name` is what the errors call it."""
        if is_empty(cell):
            raise BadCell(f"{name} is missing")
        if not is_number(cell):
            raise BadCell(f"{name} is {cell!r:.40}, not a number")
        number = self._parse(cell.strip(), name) if isinstance(cell, str) else float(Decimal(cell))
        if not math.isfinite(number):
            raise BadCell(f"{name} is {cell!r:.40}, not a finite number")
        return number

    def _parse(self, cell: str, name: str) -> float:
        parts = _NUMBER.fullmatch(cell)
        assert parts
        whole, fraction = parts["whole"], parts["fraction"] or ""
        if mark := parts["group"]:
            is_decimal = _AMBIGUOUS.fullmatch(cell) and self._is_decimal(mark, cell, name)
            whole, fraction = (
                whole.split(mark) if is_decimal else (whole.replace(mark, ""), fraction)
            )
        exponent = -2 if parts["percent"] else parts["exponent"] or 0
        return float(f"{parts['sign'].replace('−', '-')}{whole}.{fraction}e{exponent}")

    def _is_decimal(self, mark: str, cell: str, name: str) -> bool:
        points, groups, lengths = self._usage
        if (mark in points) != (mark in groups):
            return mark in points
        # Beside 987, and with no other decimals, 1.234 is more likely a count.
        if mark == "." and not (points or groups or max(lengths, default=0) == 3):
            return True
        raise AmbiguousCell(
            f"{name} is {cell!r:.40}, where {mark!r} could mark decimals or thousands; save the "
            "numbers with a decimal point, and no mark between thousands"
        )

    @cached_property
    def _usage(self) -> tuple[set[str], set[str], set[int]]:
        """The marks that are surely before decimals, those that surely part thousands, and the
        lengths of the numbers that have no mark."""
        points, groups, lengths = set(), set(), set()
        for cell in (cell.strip() for cell in self._all_cells() if isinstance(cell, str)):
            if not _AMBIGUOUS.fullmatch(cell) and (parts := _NUMBER.fullmatch(cell)):
                points.add(parts["point"])
                groups.add(parts["group"])
                if not (parts["point"] or parts["group"]):
                    lengths.add(len(parts["whole"]))
        return points - {None}, groups & {".", ","}, lengths
