"""The teacher's answers are paid for once, whatever happens, and are never another's."""

import errno
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from toy import KINDS, python_command, sentiment

import fastsub as fs
from fastsub.models.distillation import store

TEXTS = list(dict.fromkeys(sentiment(300)[0]))
SAVED = Path(__file__).parents[2] / "saved" / "answers-1.safetensors"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SECONDS_BETWEEN_WRITES", 0)
    return tmp_path / "answers"


def votes(texts):
    """The classes are numbers, which JSON would not keep as the keys of an object."""
    return [{k: 1 + 2.5 * (kind in text) for k, kind in enumerate(KINDS)} for text in texts]


def asked_about(cache, texts=TEXTS, key="first", **options):
    """Checks that the student is the one that no cache would give."""
    asked, options = [], {"random_state": 0, "n_threads": 1} | options

    def teacher(batch):
        asked.extend(batch)
        return votes(batch)

    found = fs.distill(teacher, texts, cache=cache, cache_key=key, **options)
    assert found.classes_.tolist() == [0, 1, 2]
    expected = fs.distill(votes, texts, **options)
    assert np.array_equal(found.predict_proba(TEXTS), expected.predict_proba(TEXTS))
    return asked


def files_in(cache):
    return sorted(cache.glob("*/*.safetensors"))


def test_only_new_texts_are_asked_about(cache):
    assert asked_about(cache, TEXTS[:200]) == TEXTS[:200]
    alike = [f"{TEXTS[0]} ", f"{TEXTS[0]}\ud83d", f"{TEXTS[0]}?", f"{TEXTS[0]}\0"]
    assert asked_about(cache, TEXTS[::-1] + alike, random_state=1) == TEXTS[:199:-1] + alike
    assert asked_about(cache, class_weight="f1") == []


def test_another_teachers_answers_are_kept_but_never_used(cache):
    asked_about(cache)
    (folder,) = cache.iterdir()
    assert asked_about(cache, key="second") == TEXTS
    assert asked_about(cache) == []
    (other,) = set(cache.iterdir()) - {folder}
    shutil.rmtree(other)
    shutil.copytree(folder, other)
    with pytest.warns(UserWarning, match="another teacher's"):
        assert asked_about(cache, key="second") == TEXTS


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[:-100], lambda old: old[:-100] + bytes(100)]
)
def test_a_torn_file_costs_only_its_answers_and_is_mended(cache, damage):
    asked_about(cache, TEXTS[:256])
    path = files_in(cache)[0]
    path.write_bytes(damage(path.read_bytes()))
    with pytest.warns(UserWarning, match="its answers are not used"):
        assert len(asked_about(cache, TEXTS[:256])) == 64
    assert asked_about(cache, TEXTS[:256]) == []


@pytest.mark.parametrize("failure", [ConnectionError, KeyboardInterrupt])
def test_a_failure_of_the_teacher_loses_nothing_before_it(tmp_path, failure):
    def teacher(batch):
        if TEXTS[128] in batch:
            raise failure
        return votes(batch)

    with pytest.raises(failure):
        fs.distill(teacher, TEXTS, cache=tmp_path, cache_key="first")
    assert asked_about(tmp_path) == TEXTS[128:]


def test_a_full_disk_stops_it_and_keeps_what_was_written(cache, monkeypatch):
    from fastsub.io.container import save_file

    def until_full(arrays, path, metadata):
        if len(files_in(cache)) == 2:
            path.write_bytes(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save_file(arrays, path, metadata)

    with monkeypatch.context() as patch:
        patch.setattr("fastsub.io.container.save_file", until_full)
        with pytest.raises(OSError, match=r"No space.*answers"):
            asked_about(cache)
    assert asked_about(cache) == TEXTS[128:]


@pytest.mark.process
def test_it_resumes_after_a_kill_in_the_middle_of_a_write(cache):
    program = """
        import os, signal
        from test_store import TEXTS, fs, store, votes

        def fsync(file, calls=[]):
            calls.append(file)
            if len(calls) == 3:
                os.kill(os.getpid(), signal.SIGKILL)

        os.fsync, store.SECONDS_BETWEEN_WRITES = fsync, 0
        fs.distill(votes, TEXTS, cache=sys.argv[1], cache_key="first")
    """
    assert subprocess.run(python_command(program, cache), timeout=120).returncode == -signal.SIGKILL
    assert list(cache.glob("*/.*.partial"))
    assert asked_about(cache) == TEXTS[128:]
    assert not list(cache.glob("*/.*"))


def test_a_cache_that_cannot_be_written_fails_before_any_question(write):
    with pytest.raises(NotADirectoryError):
        fs.distill(pytest.fail, TEXTS, cache=write("a file"), cache_key="first")


def test_a_saved_file_gives_its_answers_and_is_no_model(cache):
    fs.distill(votes, TEXTS[:9], cache=cache, cache_key="pinned")
    (path,) = files_in(cache)
    shutil.copy(SAVED, path)
    assert asked_about(cache, TEXTS[:9], key="pinned") == []
    with pytest.raises(ValueError, match="a teacher's answers"):
        fs.load(SAVED)
