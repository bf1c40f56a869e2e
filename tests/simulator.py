"""A stand-in for `numba.cuda` that runs the kernels' own source, with a greenlet for each thread.

numba's simulator has no warp shuffles. This one also sets out to expose races: memory starts as
junk, and a warp runs as far ahead of the others as the barriers allow, lane by lane. Which warp and
lane go first is `backwards`' choice.
"""

import ctypes
import sys
from collections import defaultdict
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
from greenlet import getcurrent, greenlet

WARP = 32
BLOCK_BARRIER, WARP_BARRIER, DONE = "syncthreads", "syncwarp", "done"


def junk(shape, dtype):
    return np.full(shape, np.nan if np.dtype(dtype).kind == "f" else 2**30, dtype)


class DeviceArray:
    """Host code may not index it, as it could a NumPy array."""

    def __init__(self, memory, owner=None):
        self._memory, self._owner = memory, owner
        self.shape, self.size, self.dtype = memory.shape, memory.size, memory.dtype
        self.__cuda_array_interface__ = memory.__array_interface__

    def copy_to_host(self, stream=0):
        Cuda.current.events.append("wait")
        return self._memory.copy()


class Stream:
    def __init__(self, handle):
        self.handle = handle

    def __cuda_stream__(self):
        return 0, self.handle

    def synchronize(self):
        Cuda.current.events.append("wait")


class Kernel:
    def __init__(self, cuda, function):
        self._cuda, self.py_func = cuda, function

    def __getitem__(self, configuration):
        return lambda *arguments: self._cuda.run(self.py_func, *configuration, arguments)


def atomic(combine):
    def update(array, index, value):
        old = array[index]
        array[index] = combine(old, value)
        return old

    return update


class Cuda:
    current = None

    def __init__(self, backwards=False):
        Cuda.current = self
        self.backwards, self.has_gpu, self.events, self.streams = backwards, True, [], set()
        self.barriers_met, self.barrier_removed = set(), None
        self.threadIdx, self.blockIdx, self.gridDim = (SimpleNamespace(x=0) for _ in range(3))
        self.local, self.shared = SimpleNamespace(array=junk), SimpleNamespace(array=self._shared)
        self.atomic = SimpleNamespace(
            add=atomic(np.add), max=atomic(max), exch=atomic(lambda old, new: new)
        )

    # The host's side.

    def jit(self, device=False, **options):
        return lambda function: function if device else Kernel(self, function)

    def is_available(self):
        return self.has_gpu

    def current_context(self):
        return SimpleNamespace(device=SimpleNamespace(id=0))

    def synchronize(self):
        self.events.append("wait")

    def external_stream(self, handle):
        return Stream(handle)

    def device_array(self, shape, dtype, stream=0):
        self.events.append("allocate")
        return DeviceArray(junk(shape, dtype))

    def to_device(self, array, stream=0):
        assert array.flags.c_contiguous
        self.events.append("allocate")
        return DeviceArray(array.copy())

    def from_cuda_array_interface(self, interface, owner, sync):
        self.events += ["wait"] * sync
        shape, dtype = interface["shape"], np.dtype(interface["typestr"])
        n_bytes = int(np.prod(shape)) * dtype.itemsize
        memory = (ctypes.c_char * n_bytes).from_address(interface["data"][0])
        return DeviceArray(np.frombuffer(memory, dtype).reshape(shape), owner)

    def run(self, function, n_blocks, n_threads, stream, arguments):
        assert not any(isinstance(given, np.ndarray | float) for given in arguments)
        self.events.append(function.__name__)
        self.streams.add(stream and stream.handle)
        arguments = [a._memory if isinstance(a, DeviceArray) else a for a in arguments]
        self.gridDim.x, self._n_threads = n_blocks, n_threads
        for block in self._ordered(range(n_blocks)):
            self.blockIdx.x = block
            self._run_block(function, arguments)

    # The scheduler.

    def _ordered(self, items):
        return items[::-1] if self.backwards else items

    def _run_block(self, function, arguments):
        def run_thread():
            with np.errstate(all="ignore"):
                function(*arguments)
            return DONE

        self._scheduler, self._shared_arrays = getcurrent(), {}
        self._sent, self._n_shuffles = defaultdict(dict), [0] * self._n_threads
        threads = list(enumerate(greenlet(run_thread) for _ in range(self._n_threads)))
        warps = [threads[first : first + WARP] for first in range(0, len(threads), WARP)]
        while self._agreed(map(self._run_warp, self._ordered(warps))) != DONE:
            pass

    def _run_warp(self, warp):
        while (stop := self._agreed(map(self._resume, self._ordered(warp)))) == WARP_BARRIER:
            pass
        return stop

    def _resume(self, numbered_thread):
        self.threadIdx.x, thread = numbered_thread
        return thread.switch()

    def _agreed(self, stops):
        (stop, *others) = set(stops)
        assert not others, f"threads parted ways: some at {stop}, and some at {others}"
        return stop

    def _barrier(self, kind):
        caller = sys._getframe(2)
        place = f"{caller.f_globals['__name__']}:{caller.f_lineno}", kind
        self.barriers_met.add(place)
        if place != self.barrier_removed:
            self._scheduler.switch(kind)

    # The device's side.

    def _shared(self, shape, dtype):
        caller = sys._getframe(1)
        place = caller.f_code, caller.f_lasti
        if place not in self._shared_arrays:
            self._shared_arrays[place] = junk(shape, dtype)
        return self._shared_arrays[place]

    def grid(self, n_dimensions):
        return self.blockIdx.x * self._n_threads + self.threadIdx.x

    def gridsize(self, n_dimensions):
        return self.gridDim.x * self._n_threads

    def syncthreads(self):
        self._barrier(BLOCK_BARRIER)

    def syncwarp(self):
        self._barrier(WARP_BARRIER)

    def shfl_sync(self, mask, value, lane):
        assert mask == 2**WARP - 1
        thread = self.threadIdx.x
        self._n_shuffles[thread] += 1
        values = self._sent[thread // WARP, self._n_shuffles[thread] % 2]
        values[thread % WARP] = value
        self._scheduler.switch(WARP_BARRIER)
        return values[lane]

    def shfl_xor_sync(self, mask, value, distance):
        return self.shfl_sync(mask, value, self.threadIdx.x % WARP ^ distance)


@contextmanager
def in_place_of_numba(cuda, threads=64):
    """Imports `fastsub.cuda` afresh on a stand-in. Few blocks and threads keep it quick, and make
    every kernel stride."""
    import fastsub.cuda

    def take_modules():
        names = [n for n in sys.modules if n.startswith("fastsub.cuda.") and "limits" not in n]
        for name in names:
            vars(fastsub.cuda).pop(name.removeprefix("fastsub.cuda."), None)
        names += {"numba", "numba_cuda"} & sys.modules.keys()
        return {name: sys.modules.pop(name) for name in names}

    real = take_modules()
    sys.modules.update(numba=SimpleNamespace(cuda=cuda), numba_cuda=cuda and SimpleNamespace())
    try:
        if cuda:
            from fastsub.cuda import runtime

            runtime.THREADS = threads or runtime.THREADS
            runtime.MIN_BLOCKS, runtime.MAX_BLOCKS = 1, 2
            from fastsub.cuda.device import basics

            basics.math = np  # whose exp overflows to infinity, as a GPU's does
        yield cuda
    finally:
        take_modules()
        sys.modules.update(real)
