"""Columns give what a list of their texts gives, with an empty text for each missing one."""

import ctypes
import errno
import gc
import mmap
import struct
import weakref

import numpy as np
import pandas as pd
import pytest
from pinned import saved
from toy import run_python, sentiment

import fastsub as fs
from fastsub.text import tokenizer
from fastsub.text.tokenizer import raw_batches

MODEL = fs.load(saved("classifier-2"))
ODD = ["", None, "a", "twelve bytes", "thirteen byte", "naïve 日本語 😀", "a\0b\nc", "long " * 99]
CELLS = [*ODD, *sentiment(140)[0], None, *ODD[::-1]]
TEXTS = [cell or "" for cell in CELLS]
TYPES = ["string", "large_string", "string_view"]


def needs(package):
    extra = "parquet" if package == "pyarrow" else "test-all"
    return pytest.importorskip(package, reason=f"needs the {extra} extra")


@pytest.fixture
def pa():
    return needs("pyarrow")


def answers(texts):
    return MODEL.encode(texts)[0].tolist(), MODEL.predict_proba(texts).tolist()


def in_chunks(cells, kind):
    pa = needs("pyarrow")
    whole, cuts = pa.array(cells, kind), [0, 0, 1, 2, 2, 9, 70, len(cells)]
    return pa.chunked_array(map(whole.__getitem__, map(slice, cuts, cuts[1:])))


def sliced(cells, kind):
    return needs("pyarrow").array(["before", None, "this", *cells, "after " * 20], kind)[3:-1]


def encoded(cells, kind, index="int32"):
    """Cell 1 is a null index, and any later None a null in the dictionary."""
    pa, words = needs("pyarrow"), {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
    places = [None, *(None if i == 1 else words[cell] for i, cell in enumerate(cells))]
    return pa.DictionaryArray.from_arrays(pa.array(places, index), sliced([*words], kind))[1:]


def shuffled_dataset(cells, form=None):
    order = np.random.default_rng(0).permutation(len(cells))
    rows = {"id": order, "text": [cells[i] for i in order]}
    return needs("datasets").Dataset.from_dict(rows).select(order.argsort()).with_format(form)


COLUMNS = {
    **{
        f"{make.__name__} {kind}": lambda cells, make=make, kind=kind: make(cells, kind)
        for make in (in_chunks, sliced, encoded)
        for kind in TYPES
    },
    "pandas objects": lambda cells: pd.Series(cells, dtype=object),
    "pandas strings": lambda cells: pd.Series(cells, dtype="string[python]"),
    "pandas default": lambda cells: pd.Series(cells, index=range(len(cells), 0, -1)),
    "pandas categories": lambda cells: pd.Series(cells, dtype="category"),
    "pandas index": pd.Index,
    "pandas array": pd.array,
    "pandas arrow": lambda cells: pd.Series(cells, dtype=pd.ArrowDtype(needs("pyarrow").string())),
    **{
        f"pandas {make.__name__} views": lambda cells, make=make: pd.Series(
            pd.arrays.ArrowExtensionArray(make(cells, "string_view"))
        )
        for make in (sliced, encoded)
    },
    "polars": lambda cells: needs("polars").Series(["before", *cells])[1:],
    "polars categories": lambda cells: (pl := needs("polars")).Series(cells, dtype=pl.Categorical),
    "polars objects": lambda cells: (pl := needs("polars")).Series(cells, dtype=pl.Object),
    "datasets": lambda cells: needs("datasets").Dataset.from_dict({"text": cells})["text"],
    "datasets shuffled": lambda cells: shuffled_dataset(cells)["text"],
    **{
        f"datasets as {form}": lambda cells, form=form: shuffled_dataset(cells, form)["text"]
        for form in ("arrow", "numpy", "pandas")
    },
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_gives_what_its_list_gives(name):
    column = COLUMNS[name](CELLS)
    assert MODEL.tokenizer.tokenize_many(column) == MODEL.tokenizer.tokenize_many(TEXTS)
    assert answers(column) == answers(TEXTS)
    assert MODEL.predict(column).tolist() == MODEL.predict(TEXTS).tolist()
    assert MODEL.predict_top(column, 2) == MODEL.predict_top(TEXTS, 2)
    streamed = [row.tolist() for _, row in MODEL.predict_stream(column, batch_size=7)]
    assert streamed == MODEL.predict_proba(TEXTS).tolist()


@pytest.mark.parametrize("name", ["in_chunks string", "pandas objects", "polars", "datasets"])
def test_training_and_scoring_take_columns_of_texts_and_of_labels(name):
    labels = ["even", "odd"] * (len(CELLS) // 2) + ["even"]

    def results(texts, labels):
        model = fs.TextClassifier(validation_fraction=0, random_state=0)
        model.fit(texts, labels, validation=(texts, labels))
        scores = model.score(texts, labels), fs.evaluation.score_classifier(model, texts, labels)
        return model.predict_proba(TEXTS).tolist(), scores, fs.Corpus.from_texts(texts).words

    assert results(COLUMNS[name](CELLS), COLUMNS[name](labels)) == results(TEXTS, labels)


@pytest.mark.parametrize(
    "name",
    [*(f"sliced {kind}" for kind in TYPES), "pandas arrow", "polars", "datasets"],
)
def test_texts_stay_in_arrows_buffers(name):
    (batch,) = raw_batches(COLUMNS[name](CELLS), MODEL.tokenizer)
    assert batch.n_bytes == len("".join(TEXTS).encode())
    assert 0 < batch.n_copied_bytes < batch.n_bytes / 4


@pytest.mark.parametrize("index", [f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)])
def test_every_type_of_index(index):
    cells = ["first", None, *map(str, range(min(np.iinfo(index).max - 1, 40_000)))]
    column = encoded(cells, "string", index)
    assert list(tokenizer.iterate_texts(column)) == [cell or "" for cell in cells]


def test_no_texts_and_no_values(pa):
    assert MODEL.predict_proba(pa.chunked_array([], "string")).shape == (0, len(MODEL.classes_))
    assert MODEL.predict(pa.array([], "string")).tolist() == []
    for nothing in (pa.nulls(3), pd.Series([np.nan] * 3), pd.Series([None, pd.NA, np.nan])):
        assert answers(nothing) == answers([""] * 3)


def test_a_null_hides_the_bytes_under_it(pa):
    _, offsets, data = pa.array(["best day", "worst day"]).buffers()
    column = pa.Array.from_buffers(pa.string(), 2, [pa.py_buffer(b"\2"), offsets, data])
    assert answers(column) == answers(["", "worst day"])


def test_none_in_a_list_or_an_array_is_still_an_error():
    for texts in (["a", None], np.array(["a", None])):
        with pytest.raises(TypeError, match="text 1 is None"):
            MODEL.predict_proba(texts)


def test_columns_of_token_lists_and_transformed_ones_still_work(pa):
    lists, datasets = [["not", "good"], None, ["best"]], needs("datasets")
    dataset = datasets.Dataset.from_dict({"tokens": lists, "text": ["a", "b", "c"]})
    changed = dataset.with_transform(lambda rows: {"text": ["best"] * len(rows["text"])})
    expected = answers([["not", "good"], [], ["best"]])
    assert answers(pd.Series(lists)) == answers(dataset["tokens"]) == expected
    assert answers(pd.Series(lists, dtype=pd.ArrowDtype(pa.list_(pa.string())))) == expected
    assert answers(changed["text"]) == answers(["best"] * 3)


def test_many_tiny_chunks_share_a_batch_which_is_bounded_in_bytes(pa, monkeypatch):
    column = pa.chunked_array([["ten bytes."]] * 1000)
    assert list(map(len, raw_batches(column, MODEL.tokenizer))) == [1000]
    monkeypatch.setattr(tokenizer, "BATCH_BYTES", 3995)
    assert list(map(len, raw_batches(column, MODEL.tokenizer))) == [400, 400, 200]


def test_threads_share_a_column(pa):
    model = fs.load(saved("classifier-2"))
    model.n_threads = 3
    assert np.array_equal(
        model.predict_proba(pa.array(CELLS * 20)), MODEL.predict_proba(TEXTS * 20)
    )


def test_a_batch_keeps_its_buffers_and_then_frees_them(pa):
    def chunk():
        data = np.frombuffer(b"best day " * 20, np.uint8).copy()
        watched.append(weakref.ref(data))
        offsets = pa.py_buffer(struct.pack("3i", 0, 9, 180))
        return pa.Array.from_buffers(pa.string(), 2, [None, offsets, pa.py_buffer(data)])

    watched = []
    batches = list(raw_batches(pa.chunked_array([chunk(), chunk()]), MODEL.tokenizer, 3))
    batches += raw_batches(chunk(), MODEL.tokenizer)
    gc.collect()
    assert [data() is not None for data in watched] == [True, True, True]
    del batches[0]
    assert [data() is not None for data in watched] == [False, True, True]
    del batches
    assert [data() for data in watched] == [None] * 3


def before_a_wall(pa, buffer):
    """A copy that ends where readable memory does."""
    size = -(-buffer.size // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    pages[size - buffer.size : size] = np.frombuffer(buffer, np.uint8)
    wall = ctypes.c_void_p(pages.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(wall, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    return pa.py_buffer(pages[size - buffer.size : size])


@pytest.mark.parametrize("kind", TYPES)
def test_nothing_is_read_past_the_end_of_a_buffer(pa, kind):
    for n in range(1, 80):
        texts = ["the best day of all", "b" * n, "the worst day", "a"]
        buffers = [before_a_wall(pa, own) for own in pa.array(texts, kind).buffers()[1:]]
        column = pa.Array.from_buffers(pa.type_for_alias(kind), 4, [None, *buffers])
        assert answers(column) == answers(texts)


def test_damage_is_an_error_that_names_the_text(pa):
    def strings(*offsets):
        memory = bytearray(struct.pack("4i", 0, 1, 2, 3))
        buffers = [None, pa.py_buffer(memory), pa.py_buffer(b"abc")]
        column = pa.Array.from_buffers(pa.string(), 3, buffers)
        memory[:] = struct.pack("4i", *offsets)
        return column

    def views(length, buffer, start):
        memory = bytes(16) + struct.pack("4i", length, 0, buffer, start)
        buffers = [None, pa.py_buffer(memory), pa.py_buffer(b"a" * 20)]
        return pa.Array.from_buffers(pa.string_view(), 2, buffers)

    def indices(index):
        return pa.DictionaryArray.from_arrays([0, index], ["a"], safe=False)

    bad_views = (21, 0, 0), (13, 0, 8), (13, 1, 0), (13, -1, 0), (13, 0, -1), (-1, 0, 0)
    columns = [strings(0, 1, 9, 3), strings(0, 2, 1, 3), indices(1), indices(-1)]
    for column in columns + [views(*view) for view in bad_views]:
        with pytest.raises(ValueError, match="text 1 lies outside its column"):
            MODEL.predict(column)


def test_another_type_is_named(pa):
    for column, name in [
        (pa.array([1]), "int64"),
        (pa.chunked_array([], "binary"), "binary"),
        (pa.array([["a"]]), "list<item: string>"),
        (pa.array([1.5]).dictionary_encode(), "dictionary<values=double"),
        (needs("polars").Series([True]), "Boolean"),
    ]:
        with pytest.raises(TypeError, match=f"must hold strings, not {name}"):
            MODEL.predict(column)


def test_a_whole_table_is_refused(pa):
    cells = {"text": ["a"], "id": [1]}
    table, frame = pa.table(cells), needs("polars").DataFrame(cells)
    dataset = needs("datasets").Dataset.from_dict(cells)
    for whole in (table, table.to_reader(), table.to_struct_array(), frame, dataset):
        with pytest.raises(TypeError, match="not a table; pass its column"):
            MODEL.predict(whole)


class Exporter:
    def __init__(self, capsule):
        self.__arrow_c_stream__ = lambda requested_schema=None: capsule


def test_a_stream_that_another_reader_took_is_an_error(pa):
    once = Exporter(pa.chunked_array([["a"]]).__arrow_c_stream__())
    pa.chunked_array(once)
    with pytest.raises(ValueError, match="already been read"):
        MODEL.predict(once)


def test_a_stream_that_fails_is_an_error_and_not_an_end(pa):
    capsule = pa.chunked_array([["a"]]).__arrow_c_stream__()
    open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = open_capsule(("PyCapsule_GetPointer", ctypes.pythonapi))(
        capsule, b"arrow_array_stream"
    )
    cause = ctypes.create_string_buffer(b"the disk is gone")
    get_next = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: errno.EIO)
    get_last_error = ctypes.CFUNCTYPE(ctypes.c_void_p)(lambda: ctypes.addressof(cause))
    callbacks = (ctypes.c_void_p * 3).from_address(address)
    callbacks[1:] = [ctypes.cast(own, ctypes.c_void_p) for own in (get_next, get_last_error)]
    with pytest.raises(OSError, match="could not be read: the disk is gone"):
        MODEL.predict(Exporter(capsule))


@pytest.mark.process
def test_a_polars_column_needs_no_pyarrow():
    needs("polars")
    program = """
        import polars, fastsub as fs
        fs.load(sys.argv[1]).predict(polars.Series(["best day", None]))
        print(*{"pyarrow", "pandas"} & set(sys.modules))
    """
    assert run_python(program, saved("classifier-2")).split() == []
