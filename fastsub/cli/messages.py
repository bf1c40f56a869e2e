"""The library's errors, warnings and notes on standard error, with flags for its arguments."""

import argparse
import logging
import re
import shlex
import sys
import warnings
from ast import literal_eval
from collections.abc import Iterator
from contextlib import contextmanager

# `name` or `name=value`, and perhaps its flag, where that has another name.
_OPTION = re.compile(r"`(\w+)(?:=([^`]+))?`(?! extra)(?: \((--[\w-]+)\))?")


class Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._flags: dict[str, argparse.Action] = {}
        self._quiet = False

    @contextmanager
    def of_command(self, arguments: argparse.Namespace) -> Iterator[None]:
        actions, self._quiet = arguments.parser._actions, arguments.quiet
        self._flags = {action.dest: action for action in actions if action.option_strings}
        self._flags |= {flag: action for action in actions for flag in action.option_strings}
        logger = logging.getLogger("fastsub")
        logger.addHandler(self)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: self.show("warning", message)
                yield
        finally:
            logger.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        if not self._quiet:
            self.show("note", record.getMessage())

    def show(self, level: str, message: object) -> None:
        print(f"fastsub: {level}: {_OPTION.sub(self._as_flag, str(message))}", file=sys.stderr)

    def _as_flag(self, option: re.Match[str]) -> str:
        name, value, named_flag = option.groups()
        action = self._flags.get(named_flag or name)
        if action is None:
            return option[0]
        flags = [
            flag for flag in action.option_strings if flag.startswith("--")
        ] or action.option_strings
        if action.nargs == 0 or value is None:
            return flags[-1 if value == "False" else 0]
        try:
            value = str(literal_eval(value)).replace("\t", r"\t")
        except (ValueError, SyntaxError):  # it was cut short
            return f"{flags[0]} {value}"
        return f"{flags[0]} {shlex.quote(value)}"
