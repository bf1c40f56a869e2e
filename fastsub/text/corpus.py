"""A corpus, tokenised once."""

import os
import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_integer
from fastsub._progress import log, progress_bar
from fastsub._threads import thread_count
from fastsub.io.atomic import StrPath, check_writable
from fastsub.io.container import Arrays, Container, is_container, open_container, write_container
from fastsub.io.devices import is_device
from fastsub.io.mapped import check_mapped
from fastsub.io.same_file import check_not_an_input
from fastsub.io.streams import find_distinct_files, wrong_encoding
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.recognition import are_json_lines
from fastsub.io.tables.remarks import Remarks
from fastsub.text.counting import Counting, Place
from fastsub.text.sources import Counted, TextField, check_text_field, file_source, text_source
from fastsub.text.tokenizer import (
    Text,
    Tokenizer,
    as_tokenizer,
    describe_tokenizer,
    iterate_texts,
    restore_tokenizer,
)
from fastsub.text.vocabulary import Vocabulary

_STRAY_LINES = 10


class Corpus:
    """Sentences as word ids on disk, with the words ranked by count.

    Make one with `from_files` or `from_texts`. It serves any number of models and settings.

    Attributes
    ----------
    counts : int64 ndarray of shape (n_words,)
        How often each of `words` occurs. It is read-only.
    n_sentences : int
        The lines or texts that had a token.
    tokenizer : tokenizer
        The one that cut the text. Vectors trained on the corpus carry it too.
    """

    counts: NDArray[np.int64]
    n_sentences: int
    tokenizer: Tokenizer
    _vocabulary: Vocabulary
    _ids: NDArray[np.int32]

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("make a Corpus with Corpus.from_files(paths) or Corpus.from_texts(texts)")

    @classmethod
    def _from_parts(
        cls,
        vocabulary: Vocabulary,
        counts: NDArray[np.int64],
        ids: NDArray[np.int32],
        n_sentences: int,
        tokenizer: Tokenizer,
    ) -> "Corpus":
        self = cls.__new__(cls)
        self._vocabulary, self._ids = vocabulary, ids
        self.counts, self.n_sentences, self.tokenizer = counts, n_sentences, tokenizer
        self.counts.flags.writeable = False
        return self

    @property
    def words(self) -> list[str]:
        """Every word, as a list: the commonest first, and ties in byte order."""
        check_mapped(self._vocabulary.utf8, self._vocabulary.offsets)
        return self._vocabulary.words

    @property
    def n_tokens(self) -> int:
        """The number of tokens in all the sentences, even those that `max_types` dropped."""
        return len(self._ids) - self.n_sentences

    def _count_frequent(self, min_count: int) -> int:
        """How many words reach `min_count`. They are the first."""
        return int(np.count_nonzero(self.counts >= min_count))

    def _check_file(self) -> None:
        """Finds damage to a saved corpus, or that its file was overwritten after it was opened."""
        check_mapped(self._ids, self.counts, self._vocabulary.utf8, self._vocabulary.offsets)

    def __getstate__(self) -> dict[str, object]:
        self._check_file()
        return vars(self)

    def __repr__(self) -> str:
        sizes = f"{self.n_sentences:,} sentences, {self.n_tokens:,} tokens"
        return f"<Corpus of {sizes}, {len(self.counts):,} words>"

    @classmethod
    def from_files(
        cls,
        paths: StrPath | Iterable[StrPath],
        tokenizer: Tokenizer | str = "tweet",
        *,
        text_field: TextField = None,
        encoding: str = "utf-8",
        format: str | None = None,
        separator: str | None = None,
        header: bool | None = None,
        sheet: str | int | Sequence[str | int] | None = None,
        skip_bad_rows: bool = False,
        save_to: StrPath | None = None,
        max_types: int | None = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> "Corpus":
        """Reads files in which a line, or one field of a record, is a sentence.

        Parameters
        ----------
        paths : path, glob, "-" for standard input, or a list of them
            Text formats may be compressed (.gz, .bz2, .xz, .zst).
        tokenizer : {"tweet", "whitespace"} or TweetTokenizer, default="tweet"
            "whitespace" splits at ASCII white space, and changes nothing.
        text_field : str, int or list of str, optional
            A table's column of texts: a name, or a position from 0. In JSON, a dotted name, or a
            list of them to try in turn; records that have none are skipped. By default it is
            found as `fastsub.io.read_labelled` finds it.
        format : {"lines", "csv", "tsv", "jsonl", "json", "fasttext", "parquet", "excel"}, optional
            By default it is told from each file's suffix, and then from its content.
        encoding, separator, header, sheet
            As for `fastsub.io.read_labelled`.
        skip_bad_rows : bool, default=False
            Skip rows that are cut, or are not valid JSON, and count them in a warning.
        save_to : path, optional
            Save the corpus there, and build it in that folder. By default the ids go to a
            temporary file.
        max_types : int, optional
            Bounds memory: whenever more words than this are held, the rarest are dropped, with
            their tokens so far. By default counts are exact.
        n_threads : int, optional
            The default is the cores that this process may use.
        verbose : bool, default=False
            Show a progress bar.

        Returns
        -------
        Corpus
            The sentences, in the order of the files and their lines.
        """
        tokenizer, files = as_tokenizer(tokenizer), find_distinct_files(paths)
        layout = Layout(
            text_column=check_text_field(text_field),
            header=header,
            format=format,
            separator=separator,
            sheet=sheet,
            encoding=encoding,
            skip_bad_rows=skip_bad_rows,
            text_option="text_field",
            is_corpus=True,
        )
        if save_to is not None:
            check_not_an_input(save_to, files)
        with closing(_start_counting(save_to, max_types, n_threads)) as counting:
            with progress_bar(verbose, "reading", "lines", unit_scale=True) as bar:
                sources = [file_source(path, tokenizer, layout) for path in files]
                counting.count(sources, bar.update)
            _report_on_files(files, counting.found, layout)
            return cls._finish(counting, tokenizer, save_to, ", ".join(files[:3]))

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[Text],
        tokenizer: Tokenizer | str = "tweet",
        *,
        save_to: StrPath | None = None,
        max_types: int | None = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> "Corpus":
        """Reads texts that are each a sentence.

        Parameters
        ----------
        texts : iterable of str, or of lists of str
            They are read once, so a generator will do. A list is taken as tokens.
        tokenizer, save_to, max_types, n_threads, verbose
            As for `from_files`.

        Returns
        -------
        Corpus
            The sentences, in order.
        """
        tokenizer = as_tokenizer(tokenizer)
        with closing(_start_counting(save_to, max_types, n_threads)) as counting:
            with progress_bar(verbose, "reading", "texts", unit_scale=True) as bar:
                counting.count_here(text_source(texts, tokenizer), bar.update)
            return cls._finish(counting, tokenizer, save_to, "the texts")

    @classmethod
    def _finish(
        cls, counting: Counting, tokenizer: Tokenizer, save_to: StrPath | None, origin: str
    ) -> "Corpus":
        n_sentences = sum(chunk.n_sentences for chunk in counting.found.values())
        if not counting.n_words:
            raise ValueError(f"the corpus is empty: no words were found in {origin}")
        corpus = cls._from_parts(*counting.finish(), n_sentences, tokenizer)
        counting.close()
        log.info("read %r from %s", corpus, origin)
        if save_to is None:
            return corpus
        corpus.save(save_to)
        if is_device(save_to):  # it cannot be read back
            return corpus
        del corpus
        with open_container(save_to, "corpus") as container:
            return cls._from_container(container)

    def save(self, path: StrPath) -> None:
        """Saves the ids, the words and the tokenizer, for `fastsub.load` or a model's `fit`.

        Parameters
        ----------
        path : path
            An old file is replaced only once the new one is whole.
        """
        params = {"n_sentences": self.n_sentences, "tokenizer": describe_tokenizer(self.tokenizer)}
        arrays: Arrays = {"ids": self._ids, "counts": self.counts, **self._vocabulary.to_arrays()}
        write_container(path, "corpus", params, arrays)

    @classmethod
    def _from_container(cls, container: Container) -> "Corpus":
        """Maps the words too: the millions that no model keeps can outweigh its tables."""
        vocabulary = Vocabulary.from_container(container, mapped=True)
        counts = container.map("counts", np.int64, len(vocabulary))
        if counts[-1] < 1 or np.any(counts[:-1] < counts[1:]):
            raise ValueError("its counts are damaged")
        ids = container.map("ids", np.int32, None)
        n_sentences = check_integer("n_sentences", container.params["n_sentences"], 1, len(ids))
        return cls._from_parts(
            vocabulary, counts, ids, n_sentences, restore_tokenizer(container.params["tokenizer"])
        )


def _start_counting(
    save_to: StrPath | None, max_types: int | None, n_threads: int | None
) -> Counting:
    if max_types is not None:
        check_integer("max_types", max_types, 2)
    if save_to is not None:
        check_writable(save_to)
    if save_to is None or is_device(save_to):
        return Counting(None, max_types, thread_count(n_threads))
    return Counting(str(Path(save_to).resolve().parent), max_types, thread_count(n_threads))


def _report_on_files(files: list[str], found: dict[Place, Counted], layout: Layout) -> None:
    n_lines, n_not_utf8 = [0] * len(files), [0] * len(files)
    remarks = [Remarks(file, layout) for file in files]
    for (source, _), chunk in sorted(found.items()):
        n_lines[source] += chunk.n_lines
        n_not_utf8[source] += chunk.n_lines_not_utf8
    _report_records_without_text(found, remarks)
    in_utf8 = {source for (source, _), chunk in found.items() if chunk.has_utf8}
    for source, of_file in enumerate(remarks):
        _check_encoding(n_not_utf8[source], n_lines[source], source in in_utf8, of_file)
    if any(n_not_utf8):
        warnings.warn(
            f"{sum(n_not_utf8):,} lines, some in {files[int(np.argmax(n_not_utf8))]}, have stray "
            "bytes that are not UTF-8; the rest of each line is kept. For another encoding, pass "
            "`encoding`",
            stacklevel=3,
        )


def _check_encoding(n_bad: int, n_lines: int, has_utf8: bool, remarks: Remarks) -> None:
    """Text from the web has a few damaged lines, but also others that are good UTF-8."""
    is_stray = n_bad <= min(1 + n_lines // 100, n_lines if has_utf8 else _STRAY_LINES)
    if not is_stray and not (has_utf8 and remarks.layout.skip_bad_rows):
        error = wrong_encoding(f"{remarks.path}, in {n_bad:,} of its lines", "utf-8")
        advice = "; if it is UTF-8 with some damage, pass `skip_bad_rows=True`" * has_utf8
        raise ValueError(f"{error}{advice}")


def _report_records_without_text(found: dict[Place, Counted], files: list[Remarks]) -> None:
    """A stream of tweets always has some, such as notices of deletion."""
    lacking = [source for (source, _), chunk in sorted(found.items()) if chunk.n_records_without]
    if not lacking:
        return
    remarks, n_without = files[lacking[0]], sum(chunk.n_records_without for chunk in found.values())
    n_records = n_without + sum(chunk.n_records_with_text for chunk in found.values())
    field = remarks.layout.text_column
    wanted = "text" if field is None else f"string at `text_field={field!r}`"
    if n_without == n_records and not any(chunk.n_sentences for chunk in found.values()):
        raise remarks.error(f"no record has a {wanted}")
    tell = remarks.warn if 4 * n_without > n_records else remarks.note
    tell(f"{n_without:,} of the corpus's {n_records:,} records have no {wanted}, and are skipped")


CorpusLike = Corpus | StrPath | Iterable[Text]


def as_corpus(
    corpus: CorpusLike, tokenizer: Tokenizer | str, n_threads: int | None, verbose: bool
) -> Corpus:
    """A corpus from whatever `fit` was given. `tokenizer` is for text that is still raw."""
    if isinstance(corpus, (str, os.PathLike)) and os.path.isfile(corpus) and is_container(corpus):
        with open_container(corpus, "corpus") as container:
            corpus = Corpus._from_container(container)
    if isinstance(corpus, Corpus):
        corpus._check_file()
        return corpus
    if isinstance(corpus, (str, os.PathLike)):
        return Corpus.from_files(corpus, tokenizer, n_threads=n_threads, verbose=verbose)
    texts = iterate_texts(corpus)
    first = list(islice(texts, 3))
    if first and all(
        isinstance(text, (str, os.PathLike)) and os.path.isfile(text) for text in first
    ):
        raise ValueError("these are file names, not texts; pass Corpus.from_files(names)")
    if first and are_json_lines([text for text in first if isinstance(text, str)]):
        raise ValueError("these are JSON records; pass Corpus.from_files(path)")
    return Corpus.from_texts(chain(first, texts), tokenizer, n_threads=n_threads, verbose=verbose)
