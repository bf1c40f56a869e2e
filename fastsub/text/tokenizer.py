"""Cutting text into tokens."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import chain, islice, repeat, starmap, takewhile
from typing import Any

from fastsub._checks import check_integer
from fastsub._native import text as native
from fastsub.text.columns import iterate_column

Text = str | Sequence[str]

BATCH_SIZE = 16_384
BATCH_BYTES = 1 << 23  # more than a full batch of tweets has


class Tokenizer:
    """What the tokenizers share. They run in C, so they cannot be subclassed to change a rule."""

    @property
    def _rules(self) -> int:
        raise NotImplementedError

    def __call__(self, text: Text) -> list[str]:
        """`tokenizer(text)` cuts one text into tokens.

        Parameters
        ----------
        text : str, or list of str
            A list is taken as tokens: each is normalised, and none is split.

        Returns
        -------
        list of str
            The normalised tokens.
        """
        return native.Texts((text,), self._rules, checks_lists=False).tokens()[0]

    def tokenize_many(self, texts: Iterable[Text]) -> list[list[str]]:
        """Cuts many texts into tokens.

        Parameters
        ----------
        texts : iterable of str, or of lists of str
            Each is taken as by `tokenizer(text)`.

        Returns
        -------
        list of list of str
            The tokens of each text.
        """
        return list(chain.from_iterable(batch.tokens() for batch in pack_batches(texts, self)))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Finds where each token stands in a text.

        Parameters
        ----------
        text : str
            One text, not yet cut.

        Returns
        -------
        list of (int, int)
            For each token, its start and end: `text[start:end]` is the token as it was written.
        """
        if not isinstance(text, str):
            raise TypeError(f"spans needs a string, not {type(text).__name__}")
        return native.Texts((text,), self._rules).spans()

    def normalize(self, token: str) -> str:
        """Spells one token as a vocabulary would.

        Parameters
        ----------
        token : str
            It is never split.

        Returns
        -------
        str
            Its normal form.
        """
        return self([token])[0]


@dataclass(frozen=True)
class TweetTokenizer(Tokenizer):
    """Splits tweets as the ARK Twitter data does, and normalises each token.

    Mentions become `<user>` and links `<url>`. A character other than a digit is cut to three in a
    row. Each Chinese or Japanese character is a token.

    Parameters
    ----------
    lowercase : bool, default=True
        Put tokens in lower case.
    split_contractions : bool, default=False
        Cut "don't" into "do" and "n't", as treebanks do.
    rules_version : {1, 2, 3}, default=3
        An older version suits a word2vec file that was exported with it. Our saved files record
        their version.
    """

    lowercase: bool = True
    _: KW_ONLY
    split_contractions: bool = False
    rules_version: int = native.RULES_VERSION

    def __post_init__(self) -> None:
        check_integer("rules_version", self.rules_version, 1, native.RULES_VERSION)

    @property
    def _rules(self) -> int:
        case = native.LOWERCASE if self.lowercase else 0
        split = native.SPLIT_CONTRACTIONS if self.split_contractions else 0
        return native.TWEET | case | split | self.rules_version << native.VERSION_SHIFT


@dataclass(frozen=True)
class WhitespaceTokenizer(Tokenizer):
    """Splits at ASCII white space, and changes nothing."""

    @property
    def _rules(self) -> int:
        return 0


def as_tokenizer(tokenizer: Tokenizer | str) -> Tokenizer:
    if type(tokenizer) in (TweetTokenizer, WhitespaceTokenizer):
        assert isinstance(tokenizer, Tokenizer)
        return tokenizer
    if tokenizer in ("tweet", "whitespace"):
        return TweetTokenizer() if tokenizer == "tweet" else WhitespaceTokenizer()
    raise ValueError(
        f'tokenizer must be "tweet", "whitespace" or a TweetTokenizer, not {tokenizer!r}; '
        'to use your own, pass token lists with tokenizer="whitespace"'
    )


def with_rules_of(tokenizer: Tokenizer, saved: Tokenizer) -> Tokenizer:
    """With the saved one's version of the rules, and its options unchanged.

    Compare this with `saved`: a program that makes a tokenizer must still agree with its old files.
    """
    if isinstance(tokenizer, TweetTokenizer) and isinstance(saved, TweetTokenizer):
        return replace(tokenizer, rules_version=saved.rules_version)
    return tokenizer


def describe_tokenizer(tokenizer: Tokenizer) -> dict[str, Any]:
    """What a saved file records of its tokenizer."""
    if not isinstance(tokenizer, TweetTokenizer):
        return {"name": "whitespace", "rules_version": 1}
    return {
        "name": "tweet",
        "rules_version": int(tokenizer.rules_version),
        "lowercase": bool(tokenizer.lowercase),
        "split_contractions": bool(tokenizer.split_contractions),
    }


def restore_tokenizer(description: Mapping[str, Any]) -> Tokenizer:
    if description["rules_version"] not in range(1, native.RULES_VERSION + 1):
        raise ValueError("its tokenizer's rules are those of a newer fastsub")
    if description["name"] != "tweet":
        return as_tokenizer(description["name"])
    return TweetTokenizer(
        description["lowercase"],
        split_contractions=description["split_contractions"],
        rules_version=description["rules_version"],
    )


def iterate_texts(texts: Iterable[Text]) -> Iterator[Text]:
    """Refuses what would iterate as something other than texts: characters, keys, column names."""
    if type(texts) is list:  # the checks would show in the time of one tweet
        return iter(texts)
    if isinstance(texts, (str, bytes)):
        raise TypeError("expected a list of texts, not one string; pass [text]")
    is_one_column = getattr(texts, "shape", ())[1:] == (1,)
    has_columns = hasattr(texts, "column_names") or hasattr(texts, "columns")
    if has_columns or isinstance(texts, Mapping) or is_one_column:
        raise TypeError("expected a list of texts, not a table; pass its column of texts")
    return iterate_column(texts)


def pack_batches(
    texts: Iterable[Text], tokenizer: Tokenizer, size: int = BATCH_SIZE, n_bytes: int | None = None
) -> Iterator[native.Texts]:
    """A batch ends at `size` texts, or with the one that brings it to `n_bytes` or `BATCH_BYTES`.

    Only the first is checked for lists that were never split, so that no job stops halfway.
    """
    remaining, rules, n_packed = iterate_texts(texts), tokenizer._rules, 0
    while batch := native.Texts(
        islice(remaining, size), rules, n_packed, n_bytes or BATCH_BYTES, not n_packed
    ):
        yield batch
        n_packed += len(batch)


def raw_batches(
    texts: Iterable[Text], tokenizer: Tokenizer, size: int = BATCH_SIZE
) -> Iterator[native.RawTexts]:
    """As `pack_batches`, but that texts in Arrow's buffers stay there."""
    if type(texts) is not list:
        texts = iterate_texts(texts)
    if isinstance(texts, native.ArrowReader):
        return takewhile(len, starmap(texts.take, repeat((tokenizer._rules, size, BATCH_BYTES))))
    return pack_batches(texts, tokenizer, size)
