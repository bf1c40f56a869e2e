"""The real numba-cuda and toolkit over the mock driver. `test_compiled_cuda` runs these tests."""

import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from mock_driver import MockDriver
from toy import sentiment

import fastsub as fs

mock = MockDriver()

from fastsub.cuda import cache, compiler, gpu, launching  # noqa: E402
from fastsub.cuda.device.basics import Sizes  # noqa: E402
from fastsub.cuda.runtime import cuda  # noqa: E402

NO_ROOM, ILLEGAL_ADDRESS = 2, 700  # the driver's codes


@pytest.fixture(autouse=True)
def builds(monkeypatch, tmp_path):
    """Each test meets the GPU anew, with an empty cache. This lists what it compiles."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    gpu._gpus.clear()
    gpu._check_driver.cache_clear()
    build, built = compiler.build, []
    monkeypatch.setattr(compiler, "build", lambda *given: built.append(given) or build(*given))
    return built


def set_mock(monkeypatch, name, value):
    monkeypatch.setattr(mock.setting(name), "value", value)


def add(matrix, cube, number):
    matrix[0, 0] = cube[0, 0, 0] + number


def launch_add(sizes=None, dtype=np.float32):
    """As a new process would, since this `Kernel` has loaded nothing."""
    queue = launching.Queue()
    arguments = queue.new((1, 1), dtype), queue.new((1, 1, 1)), launching.as_integer(1)
    queue.launch(launching.Kernel(add, sizes), 1, 1, *arguments)


def test_a_launch_sends_what_numba_sends():
    launches = []

    def record(name, n_blocks, n_threads, stream, parameters):
        launches.append((n_blocks, n_threads, stream, [parameters[i][0] for i in range(21)]))

    mock.on_launch(record)
    arrays = cuda.device_array((3, 5), np.float32), cuda.device_array((2, 7, 4), np.int64)
    cuda.jit(add)[200, 256, cuda.external_stream(7)](*arrays, -9)
    arguments = *map(launching.from_numba, arrays), launching.as_integer(-9)
    launching.Queue(7).launch(launching.Kernel(add), 399, 2, *arguments)
    mock.on_launch(lambda *_: None)
    theirs, ours = launches
    assert ours == theirs
    assert sum(len(given.parameters) for given in arguments) == 21 * 8


def test_a_kernel_is_compiled_again_only_if_something_changed(builds, monkeypatch):
    def is_compiled(*given):
        gpu.current_gpu()
        builds.clear()
        launch_add(*given)
        return bool(builds)

    assert [is_compiled(), is_compiled()] == [True, False]
    assert is_compiled(None, np.int32)
    assert [is_compiled(Sizes.of(s, 5)) for s in (2, 3, 2)] == [True, True, False]
    set_mock(monkeypatch, "capability", 80)
    gpu._gpus.clear()
    assert is_compiled()
    monkeypatch.setattr(compiler.numba_cuda, "__version__", "another")
    assert is_compiled()
    monkeypatch.setattr(cache, "_source_checksum", lambda: b"edited")
    assert [is_compiled(), is_compiled()] == [True, False]


def test_a_damaged_cache_is_mended(builds):
    launch_add()
    (entry,) = cache.folder().glob("add-*")
    whole = entry.read_bytes()
    for damaged in b"", whole[:-40], whole[:99] + b"junk" + whole[103:]:
        entry.write_bytes(damaged)
        builds.clear()
        launch_add()
        launch_add()
        assert len(builds) == 1


@pytest.mark.parametrize("name", ["file", "x" * 300], ids=["a file", "out of reach"])
def test_a_cache_that_cannot_be_written_is_done_without(monkeypatch, write, caplog, name):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("not a folder", "file").with_name(name)))
    launch_add()
    assert "XDG_CACHE_HOME" in caplog.text


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("capability", 70, "compute capability 7.0, and the toolkit compiles for 7.5 to"),
        ("capability", 990, "compute capability 99.0"),
        ("version", 12080, "driver is for CUDA 12.8, and the toolkit needs one for 13"),
        ("load_status", NO_ROOM, "cuModuleLoadData failed: CUDA_ERROR_OUT_OF_MEMORY"),
    ],
)
def test_auto_leaves_a_gpu_that_cannot_run_the_kernels(
    vectors, monkeypatch, setting, value, message
):
    set_mock(monkeypatch, setting, value)
    model = fs.NLSEClassifier(vectors, n_models=1, epochs=1, random_state=0, device="auto")
    assert not fs.cuda.is_available()
    assert model.fit(*sentiment(15)).device_ == "cpu"
    with pytest.raises(RuntimeError, match=re.escape(message)):
        model.set_params(device="cuda").fit(*sentiment(15))


def test_every_gpu_that_the_toolkit_knows_is_taken(monkeypatch):
    for major, minor in compiler.capabilities():
        set_mock(monkeypatch, "capability", 10 * major + minor)
        gpu._gpus.clear()
        assert gpu.current_gpu().capability == (major, minor)


def test_a_later_gpu_takes_the_code_of_its_major_version(monkeypatch):
    set_mock(monkeypatch, "capability", 91)
    assert gpu.current_gpu() == (0, (9, 0))


def test_a_failed_launch_is_an_error(monkeypatch):
    set_mock(monkeypatch, "launch_status", ILLEGAL_ADDRESS)
    with pytest.raises(RuntimeError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
        launch_add()


def test_each_thread_finds_its_own_gpu():
    """A new thread has no context, and takes the first GPU."""
    with cuda.gpus[1], ThreadPoolExecutor(1) as pool:
        assert gpu.current_gpu().number == 1
        assert pool.submit(gpu.current_gpu).result().number == 0
        pool.submit(launch_add).result()


def test_a_new_thread_loads_nothing_again(monkeypatch):
    known = gpu.current_gpu()
    set_mock(monkeypatch, "load_status", NO_ROOM)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(gpu.current_gpu).result() == known


def test_an_array_elsewhere_is_refused():
    with cuda.gpus[1]:
        on_second = cuda.to_device(np.ones((1, 1), np.float32))
    interface = on_second.__cuda_array_interface__ | {"data": (0, False)}
    nowhere = SimpleNamespace(__cuda_array_interface__=interface)
    for S, place in (on_second, "GPU 1"), (nowhere, "no GPU"):
        with pytest.raises(ValueError, match=f"^S must be on the current GPU, .* is on {place}"):
            fs.cuda.nlse_forward([[1]], S, [[1]], [0], [0, 1], check=False)
