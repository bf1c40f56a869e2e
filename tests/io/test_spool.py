"""Texts that wait on disk while their labels are read."""

import json
import tempfile
import tracemalloc
from contextlib import closing

import pytest

from fastsub.io import read_labelled, spool
from fastsub.io.labelled import read_labelled_files


@pytest.fixture
def on_disk(monkeypatch):
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 1)
    monkeypatch.setattr(spool, "_CHUNK_BYTES", 200)
    with closing(spool.Spool()) as opened:
        yield opened


@pytest.mark.filterwarnings("ignore:.*skipped")
def test_spooled_files_give_what_lists_give(write, on_disk):
    rows = (f"{n},a{n % 11},café {n},{'xy'[n % 2] if n % 7 else ''}\n" for n in range(40))
    table = write(f"id,by,text,kind\n{''.join(rows)},,Total,34\n", "a.csv")
    records = write(json.dumps({"text": "half \ud83d", "label": "x", "by": 3}), "b.jsonl")
    options = {"skip_bad_rows": True, "group_column": "by"}
    found = read_labelled_files([table, records], on_disk.new_list, **options)
    texts = [*(f"café {n}" for n in range(40) if n % 7), "half \ud83d"]
    assert read_labelled([table, records], **options) == (texts, found.labels, found.groups)
    assert list(found.texts()) == list(found.texts()) == texts


def test_neither_the_texts_nor_other_long_columns_are_held(write, on_disk):
    long = "a b " * 5000
    rows = ({"text": f"{n}{long}", "html": f"{long}{n}", "kind": n % 2} for n in range(1000))
    path = write("\n".join(map(json.dumps, rows)), "a.jsonl")
    tracemalloc.start()
    n_texts = sum(1 for _ in read_labelled_files(path, on_disk.new_list).texts())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n_texts == 1000
    assert peak < path.stat().st_size / 3


def test_a_folder_that_cannot_be_written_is_named(write, on_disk, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(OSError, match="set TMPDIR"):
        read_labelled_files(write("a\tb c\n" * 20), on_disk.new_list)
