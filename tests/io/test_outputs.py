"""Where output goes: descriptors, read-only files, and what killed writers leave."""

import errno
import fcntl
import gzip
import os
import signal
import subprocess
import tempfile

import pytest
from pinned import saved
from toy import COMMAND, python_command
from treebanks import treebank

import fastsub as fs
from fastsub.io.atomic import replacing

WRITERS = {
    "save": lambda path: fs.load(saved("vectors")).save(path),
    "word2vec": lambda path: fs.load(saved("vectors")).to_word2vec(path),
    "conllu": lambda path: fs.io.write_conllu(treebank(2), path),
}
every_writer = pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)


@every_writer
@pytest.mark.parametrize("mode", ["ab", "wb"])
@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "/proc/thread-self/fd/{}"])
def test_a_descriptor_is_written_where_it_stands(tmp_path, writer, name, mode):
    writer(tmp_path / "expected")
    with open(tmp_path / "log", mode, buffering=0) as log:
        (tmp_path / "far").symlink_to(name.format(log.fileno()))
        (tmp_path / "near").symlink_to("far")
        log.write(b"before\n")
        writer(name.format(log.fileno()))
        writer(tmp_path / "near")
        log.write(b"after\n")
    expected = b"before\n" + 2 * (tmp_path / "expected").read_bytes() + b"after\n"
    assert (tmp_path / "log").read_bytes() == expected


@pytest.mark.process
@pytest.mark.parametrize("stream", ["stdout", "stderr", "the parent's"])
def test_a_log_keeps_its_lines(run, write, stream):
    path, inputs = write("earlier\n", "log"), (saved("classifier"), write("best day\n"))
    with path.open("ab") as log:
        name, redirection = f"/dev/{stream}", {stream: log}
        if stream == "the parent's":
            name, redirection = f"/proc/{os.getpid()}/fd/{log.fileno()}", {}
        command = python_command(COMMAND, "predict", *inputs, "-q", "-o", name)
        subprocess.run(command, check=True, **redirection)
    assert path.read_text() == "earlier\n" + run("predict {} {}".format(*inputs))


@every_writer
def test_a_pipe_gets_what_a_file_would(tmp_path, writer):
    writer(tmp_path / "expected")
    source, sink = os.pipe()
    writer(f"/dev/fd/{sink}")
    os.close(sink)
    with open(source, "rb") as received:
        assert received.read() == (tmp_path / "expected").read_bytes()


def test_a_link_to_a_descriptor_is_compressed_as_its_name_says(tmp_path):
    with open(tmp_path / "log", "wb") as log:
        (tmp_path / "out.gz").symlink_to(f"/dev/fd/{log.fileno()}")
        WRITERS["conllu"](tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "log").read_bytes()).startswith(b"1\tfiller")


@every_writer
def test_a_descriptor_that_is_closed_or_for_reading_is_refused(write, writer):
    with write("input").open() as file:
        name = f"/dev/fd/{file.fileno()}"
        with pytest.raises(PermissionError, match="read-only"):
            writer(name)
        assert file.read() == "input"
    with pytest.raises(OSError, match="not open"):
        writer("/dev/fd/999999")


def test_a_checkpoint_needs_a_file_that_can_be_read_back(write):
    with write("").open("ab") as log, pytest.raises(OSError, match="ordinary file"):
        fs.CBOW().fit("no such file", checkpoint=f"/dev/fd/{log.fileno()}", resume=True)


@every_writer
def test_a_read_only_file_is_refused(write, tmp_path, writer):
    (path := write("precious")).chmod(0o444)
    (tmp_path / "link").symlink_to(path)
    for name in (path, tmp_path / "link"):
        with pytest.raises(PermissionError, match="the output is read-only"):
            writer(name)
    assert path.read_text() == "precious"


@pytest.mark.parametrize("command", ["predict", "parse", "train", "embed", "corpus"])
def test_a_read_only_file_is_refused_before_any_input_is_read(run, write, command):
    (path := write("precious")).chmod(0o444)
    empty = write("", "empty")
    assert f"{path}: the output is read-only" in run(f"{command} {empty} -o {path}", 1)


def kill_a_writer(path):
    program = """
        import os, signal, sys
        from fastsub.io.atomic import replacing
        with replacing(sys.argv[1]) as draft:
            draft.write_text("half")
            os.kill(os.getpid(), signal.SIGKILL)
    """
    before = set(path.parent.iterdir())
    assert subprocess.run(python_command(program, path), check=False).returncode == -signal.SIGKILL
    (left,) = set(path.parent.iterdir()) - before
    return left


@pytest.mark.process
@pytest.mark.parametrize(
    ("name", "other"), [("a[1]", "a[1].b"), ("é" * 120 + "1", "é" * 120 + "2")], ids=range(2)
)
def test_the_next_write_clears_what_a_killed_one_left_of_that_name(tmp_path, name, other):
    kill_a_writer(tmp_path / name)
    others = kill_a_writer(tmp_path / other)
    WRITERS["conllu"](tmp_path / name)
    assert set(tmp_path.iterdir()) == {tmp_path / name, others}


def test_a_draft_with_no_lock_is_cleared_but_no_link_is_followed(tmp_path):
    for folder in (tmp_path / ".out.abcd_123.partial", tmp_path / "kept"):
        folder.mkdir()
        (folder / "out").touch()
    (tmp_path / ".out.12345678.partial").symlink_to("kept")
    WRITERS["save"](tmp_path / "out")
    assert sorted(os.listdir(tmp_path)) == [".out.12345678.partial", "kept", "out"]
    assert os.listdir(tmp_path / "kept") == ["out"]


@pytest.mark.parametrize("has_locks", [True, False])
def test_a_living_writer_keeps_its_draft(tmp_path, monkeypatch, has_locks):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "no locks here")

    if not has_locks:
        monkeypatch.setattr(fcntl, "flock", refuse)
    with replacing(tmp_path / "out") as draft:
        draft.write_text("the slower")
        WRITERS["save"](tmp_path / "out")
    assert (tmp_path / "out").read_text() == "the slower"
    assert sorted(os.listdir(tmp_path)) == ["out"]


def test_a_writer_whose_folder_is_cleared_before_it_locks_it_makes_another(tmp_path, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        folder = tempfile.mkdtemp(*arguments)
        WRITERS["save"](tmp_path / "out")
        return folder

    monkeypatch.setattr(tempfile, "mkdtemp", overtaken)
    with replacing(tmp_path / "out") as draft:
        draft.write_text("the slower")
    assert (tmp_path / "out").read_text() == "the slower"
