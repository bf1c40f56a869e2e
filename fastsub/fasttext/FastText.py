"""What programs import from fastText's module of this name."""

import re
import sys
from typing import Any, NoReturn

from fastsub.fasttext.model import Model
from fastsub.fasttext.unfolded import Unfolded
from fastsub.io.atomic import StrPath
from fastsub.loading import load_kind
from fastsub.text.fasttext import END_OF_LINE

_TOKEN = re.compile(r"[^ \t\n\v\f\r\0]+|\n")


class _FastText(Model):
    def __init__(self, model_path: StrPath) -> None:
        try:
            unfolded = Unfolded(model_path)  # first, so that it notices a change during the reading
            super().__init__(load_kind(model_path, "classifier"))
        except OSError as error:
            raise ValueError(f"{model_path}: cannot be opened: {error.strerror}") from error
        self._unfolded = unfolded


def load_model(path: StrPath) -> Model:
    """Opens a classifier, as `FastText._FastText(path)` also does.

    Parameters
    ----------
    path : path
        fastText's `.bin` or `.ftz`, or a classifier that fastsub saved.

    Returns
    -------
    Model
        It holds the folded table. A method that needs fastText's dictionary or matrices reads them
        from the file when it is first called.

    Raises
    ------
    ValueError
        If the file is damaged, is no classifier or, as in fastText, cannot be read.
    """
    return _FastText(path)


def tokenize(text: str) -> list[str]:
    """Splits a text as fastText does, at ASCII white space and NUL.

    Parameters
    ----------
    text : str
        It may have many lines.

    Returns
    -------
    list of str
        Its tokens, with `</s>` for each line feed.
    """
    return [END_OF_LINE if token == "\n" else token for token in _TOKEN.findall(text)]


def train_supervised(*_: Any, **__: Any) -> NoReturn:
    """dolma imports it even to run a trained model."""
    raise NotImplementedError(
        "fastsub.fasttext runs trained classifiers; to train one, use "
        "fastsub.TextClassifier().fit(*fastsub.io.read_labelled(path))"
    )


def eprint(*values: Any, **options: Any) -> None:
    """Programs replace it to silence fastText's warnings. Nothing here calls it."""
    print(*values, file=sys.stderr, **options)
