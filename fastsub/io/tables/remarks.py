"""A reader's messages about one file: its guesses, warnings, skipped rows and errors."""

import logging
import warnings
from collections import Counter

from fastsub.io.atomic import StrPath
from fastsub.io.tables.layout import Layout


class Remarks:
    def __init__(self, path: StrPath, layout: Layout) -> None:
        self.path, self.layout = path, layout
        self.unit = "line"  # or whatever else its rows are counted in
        self.columns = ""  # described, once they are known
        self.has_wrappers: bool | None = None  # as the first JSON records show
        self.refuses_wrappers = False  # their records have no source of their own
        self._guesses: list[str] = []
        self._n_skipped, self._first_skipped = Counter[str](), dict[str, str]()

    def guess(self, option: str, value: object) -> None:
        """The content left one choice."""
        self._guesses.append(f"`{option}={value!r:.200}`")

    def log_guesses(self) -> None:
        if self._guesses:
            self.note(f"guessed {', '.join(self._guesses)}")
        self._guesses.clear()

    def note(self, message: str) -> None:
        """Logged, so that it is seen, and yet no error to a program that forbids warnings."""
        if self._is_news(message):
            logging.getLogger("fastsub").warning("%s: %s", self.path, message)

    def warn(self, message: str) -> None:
        """The reading is right, but may surprise."""
        if self._is_news(message):
            warnings.warn(f"{self.path}: {message}", stacklevel=2)

    def _is_news(self, message: str) -> bool:
        is_news = message not in self.layout.said
        self.layout.said.add(message)
        return is_news

    def error(self, problem: str, number: int | None = None) -> ValueError:
        place = self.path if number is None else f"{self.path}, {self.unit} {number}"
        return ValueError(f"{place}: {problem}{self.columns and '. Its columns: '}{self.columns}")

    def bad_row(self, number: int, problem: str) -> None:
        """Returns only if such rows are to be skipped."""
        if not self.layout.skip_bad_rows:
            advice = "" if self.layout.holds_words else "; `skip_bad_rows=True` skips such rows"
            raise self.error(problem + advice, number)
        self.skip(number, "bad", problem)

    def skip(self, number: int, reason: str, detail: str = "") -> None:
        self._n_skipped[reason] += 1
        self._first_skipped.setdefault(reason, f"{self.unit} {number}{detail and ': '}{detail}")

    def warn_of_skipped(self) -> None:
        for reason, count in self._n_skipped.items():
            rows = f"{count:,} {reason} row{'s' * (count > 1)}"
            first = self._first_skipped[reason]
            if self._is_news(message := f"{self.path}: skipped {rows}, from {first}"):
                warnings.warn(message, stacklevel=2)
        self._n_skipped.clear()
        self._first_skipped.clear()
