"""Compressed files of several streams, as `cat` and parallel compressors make them."""

import tracemalloc

import pytest

import fastsub as fs
from fastsub.io.lines import open_lines
from fastsub.io.streams import open_bytes, open_output

pytestmark = pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst", ".BZ2"])


@pytest.fixture
def pack(tmp_path, suffix):
    def pack(content):
        with open_output(path := tmp_path / f"stream{suffix}") as file:
            file.write(content)
        return path.read_bytes()

    return pack


@pytest.fixture
def read(write, suffix):
    def read(content):
        with open_lines(write(content, f"file{suffix}"), "utf-8") as lines:
            return list(lines)

    return read


def test_every_stream_is_read(pack, read, rng):
    long = rng.bytes(100_000).hex()
    streams = map(pack, [b"one\n", b"", f"{long}\n".encode(), b"tw", b"o\n"])
    assert read(b"".join(streams)) == ["one", long, "two"]


def test_plain_text_that_was_written_under_a_suffix_in_capitals(write, suffix):
    with open_bytes(write("1 1\na 1.5\n", f"file{suffix.upper()}")) as file:
        assert file.read() == b"1 1\na 1.5\n"


@pytest.mark.parametrize("n_zeros", [4, 1 << 17])
def test_zeros_may_pad_the_streams(pack, read, suffix, n_zeros):
    content = pack(b"one\n") + bytes(n_zeros) + pack(b"two\n") + bytes(n_zeros)
    if suffix == ".zst":  # its padding is a frame, with a header
        with pytest.raises(ValueError, match="cannot be decompressed"):
            read(content)
    else:
        assert read(content) == ["one", "two"]


def test_a_second_stream_that_starts_badly_or_is_cut_is_an_error(pack, read):
    first, second = pack(b"one\n"), pack(b"two\n")
    starts = b"\0", b"\0\0", b"]", b"X", b"XX", b"\xff\xff", second[:1] + b"X"
    damaged = [start + second[len(start) :] for start in starts]
    for rest in [*damaged, *(second[:length] for length in range(1, len(second)))]:
        with pytest.raises(ValueError, match=r"file\..*cannot be decompressed"):
            read(first + rest)


@pytest.mark.parametrize("reader", [fs.Corpus.from_files, fs.WordVectors.from_word2vec])
def test_the_readers_of_bytes_see_it_too(pack, write, suffix, reader):
    path = write(pack(b"a 0.5 0.5\n") + b"X" + pack(b"b 0.5 0.5\n")[1:], f"file{suffix}")
    with pytest.raises(ValueError, match="cannot be decompressed"):
        reader(path)


def test_memory_does_not_grow_with_what_is_unpacked(pack, write, suffix):
    path = write(pack(bytes(1 << 25)), f"file{suffix}")
    tracemalloc.start()
    with open_bytes(path) as file:
        n_read = sum(map(len, iter(lambda: file.read(1 << 16), b"")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n_read == 1 << 25
    assert peak < 1 << 24  # xz's window is half of that
