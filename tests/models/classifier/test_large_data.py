"""What only many long texts call for, forced on a few: ids on disk, and the SVM in shards."""

import errno
import os
import tempfile
from threading import Barrier

import numpy as np
import pytest
from toy import sentiment

import fastsub as fs
from fastsub.models.classifier.parts import base, svm
from fastsub.models.classifier.pool import stoppable_pool
from fastsub.models.supervised import examples
from fastsub.models.supervised.examples import Examples, ExamplesOnDisk

TEXTS, LABELS = sentiment(200)


def force_disk(monkeypatch):
    monkeypatch.setattr(examples, "MAX_IDS_IN_MEMORY", 9)
    monkeypatch.setattr(examples, "LEAST_MEAN_LENGTH_ON_DISK", 0)
    monkeypatch.setattr(base, "IDS_AT_ONCE", 300)


def as_runs(lists):
    return ((np.int32(ids), np.int64([len(ids)])) for ids in lists)


def as_lists(found):
    return [ids.tolist() for ids in np.split(found.ids, found.offsets[1:-1])]


@pytest.mark.parametrize("is_on_disk", [False, True])
def test_stored_lists_match_plain_ones(rng, monkeypatch, is_on_disk):
    if is_on_disk:
        force_disk(monkeypatch)
    lists = [rng.integers(-1, 50, n).tolist() for n in [0, 3, 200_000, 0, 0, 7, 1, 40, 0]]
    stored, rows = Examples.stored(as_runs(lists)), np.array([7, 1, 2, 3, 8, 5, 5, 0])
    assert isinstance(stored, ExamplesOnDisk) == is_on_disk
    assert as_lists(stored) == lists
    assert as_lists(stored.take(rows)) == [lists[i] for i in rows]
    assert len(stored.take(rows[:0])) == 0
    counts = [sum(lists[i].count(each) for i in rows) for each in range(50)]
    assert stored.count(rows, 50).tolist() == counts
    values = rng.random(51, np.float32)
    sums = [values[1 + np.int64(ids)].sum(dtype=float) for ids in lists]
    np.testing.assert_allclose(stored.sum_of(values, n_threads=2), sums)
    stored.renumber(new_ids := rng.permutation(51).astype(np.int32))
    assert as_lists(stored) == [new_ids[ids].tolist() for ids in lists]


@pytest.mark.parametrize(("length", "kind"), [(20, Examples), (200, ExamplesOnDisk)])
def test_short_texts_stay_in_memory_however_many(length, kind):
    run = np.zeros(1000 * length, np.int32), np.full(1000, length)
    assert type(Examples.stored([run] * (3000 // length))) is kind


@pytest.mark.parametrize("kind", [fs.TextClassifier, fs.NLSEClassifier])
def test_ids_on_disk_change_nothing_and_leave_nothing(vectors, monkeypatch, tmp_path, kind):
    model = kind(vectors, validation_fraction=0, random_state=0)
    expected = model.fit(TEXTS, LABELS).predict_proba(TEXTS)
    force_disk(monkeypatch)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert np.array_equal(model.fit(TEXTS, LABELS).predict_proba(TEXTS), expected)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_a_clear_error(monkeypatch):
    room, write = 1001, os.pwrite

    def write_what_fits(descriptor, data, offset):
        if offset >= room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(descriptor, data[: room - offset], offset)

    force_disk(monkeypatch)
    monkeypatch.setattr(os, "pwrite", write_what_fits)
    with pytest.raises(OSError, match="No space left on device; set TMPDIR to a folder with more"):
        fs.TextClassifier().fit(TEXTS, LABELS)


@pytest.mark.parametrize("kind", [fs.TextClassifier, fs.TextRegressor])
def test_shards_give_one_model_on_any_number_of_threads(monkeypatch, tmp_path, kind):
    labels = LABELS if kind is fs.TextClassifier else np.unique(LABELS, return_inverse=True)[1]

    def saved(n_threads):
        model = kind(validation_fraction=0.5, random_state=0, n_threads=n_threads)
        model.fit(TEXTS, labels).save(path := tmp_path / "model")
        return path.read_bytes(), model.validation_score_

    whole, score = saved(1)
    force_disk(monkeypatch)
    monkeypatch.setattr(svm, "LEAST_IDS_A_SHARD", 1)
    monkeypatch.setattr(svm, "WEIGHTS_AN_ID", 1000)
    ((sharded, sharded_score),) = {saved(n_threads) for n_threads in (1, 2, 5)}
    assert sharded != whole
    assert sharded_score > score - 0.03


def test_shards_grow_with_the_data_and_shrink_with_the_classes():
    reviews, features = 27_000_000, 1_600_000
    assert svm.count_shards(reviews // 10, features, 1) == 1
    assert [svm.count_shards(reviews, features, n) for n in (1, 4, 5, 16, 77)] == [4, 4, 2, 2, 1]
    assert [svm.count_shards(10 * reviews, features, n) for n in (1, 16, 77)] == [8, 8, 2]


def test_a_job_shares_its_work_with_idle_threads_and_hears_their_errors():
    def meet(item):
        together.wait(timeout=30)
        return 1 / item

    together = Barrier(3)
    with stoppable_pool(3) as pool, pytest.raises(ZeroDivisionError):
        pool.submit(pool.share, meet, [1, 0, 2]).result()
