"""A stand-in for `numba.cuda` that runs the kernels' own source, with a greenlet for each thread.

numba's simulator has no warp shuffles. This one also sets out to expose races: memory starts as
junk, and a warp runs as far ahead of the others as the barriers allow, lane by lane. Which warp and
lane go first is `backwards`' choice. It stands in for fastsub's compiler and driver too, so a
kernel gets its arguments from the bytes that a GPU would be sent.
"""

import ctypes
import math
import struct
import sys
from collections import defaultdict
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np

WARP = 32
BLOCK_BARRIER, WARP_BARRIER, DONE = "syncthreads", "syncwarp", "done"
NVIDIA = "cuda", "cuda.bindings"
ATTRIBUTES = {"COMPUTE_CAPABILITY_MAJOR": 9, "COMPUTE_CAPABILITY_MINOR": 0}


def junk(shape, dtype):
    return np.full(shape, np.nan if np.dtype(dtype).kind == "f" else 2**30, dtype)


class DeviceArray:
    """Host code may not index it, as it could a NumPy array."""

    def __init__(self, memory):
        self._memory = memory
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


def unpack(signature, parameters):
    """A kernel's arguments, over the memory that their addresses name."""
    fields = (field for (field,) in struct.iter_unpack("q", parameters))
    for dtype, ndim in signature:
        if not ndim:
            yield next(fields)
            continue
        _, _, size, itemsize, address, *rest = (next(fields) for _ in range(5 + 2 * ndim))
        shape, strides = rest[:ndim], rest[ndim:]
        assert (size, itemsize) == (math.prod(shape), np.dtype(dtype).itemsize)
        memory = (ctypes.c_char * (size * itemsize)).from_address(address)
        yield np.ndarray(shape, dtype, memory, strides=strides)
    assert not list(fields)


def atomic(combine):
    def update(array, index, value):
        old = array[index]
        array[index] = combine(old, value)
        return old

    return update


class Cuda:
    current, free_bytes = None, 80 << 30

    def __init__(self, backwards=False):
        Cuda.current = self
        self.backwards, self.has_gpu, self.events, self.streams = backwards, True, [], set()
        self.devices, self.built = {}, set()  # the GPU of any address that is not on the first
        self.barriers_met, self.barrier_removed = set(), None
        self.threadIdx, self.blockIdx, self.gridDim = (SimpleNamespace(x=0) for _ in range(3))
        self.local, self.shared = SimpleNamespace(array=junk), SimpleNamespace(array=self._shared)
        self.atomic = SimpleNamespace(
            add=atomic(np.add), max=atomic(max), exch=atomic(lambda old, new: new)
        )

    # The host's side.

    def jit(self, **options):
        return lambda function: function

    def is_available(self):
        return self.has_gpu

    def cuda_error(self):
        return None if self.has_gpu else "no device"

    def current_context(self):
        memory = SimpleNamespace(free=self.free_bytes)
        return SimpleNamespace(device=SimpleNamespace(id=0), get_memory_info=lambda: memory)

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

    def compiler(self):
        def cubin(function, sizes, signature, capability):
            self.built.add((function, sizes))
            return function, signature

        return SimpleNamespace(
            Signature=tuple,
            version=lambda: (13, 0),
            capabilities=lambda: [(9, 0)],
            cubin=cubin,
        )

    def driver(self):
        return SimpleNamespace(
            version=lambda: (13, 0),
            current_context=lambda: 1,
            attribute=lambda device, name: ATTRIBUTES[name],
            device_of=lambda address: self.devices.get(address, 0),
            load=lambda cubin: cubin,
            launch=self._launch,
        )

    def _launch(self, kernel, n_blocks, n_threads, stream, parameters):
        function, signature = kernel
        self.events.append(function.__name__)
        self.streams.add(stream)
        arguments = list(unpack(signature, parameters))
        self.gridDim.x, self._n_threads = n_blocks, n_threads
        for block in self._ordered(range(n_blocks)):
            self.blockIdx.x = block
            self._run_block(function, arguments)

    # The scheduler.

    def _ordered(self, items):
        return items[::-1] if self.backwards else items

    def _run_block(self, function, arguments):
        from greenlet import getcurrent, greenlet  # which a run on a real GPU does not need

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
        names += {"numba", "numba_cuda", *NVIDIA} & sys.modules.keys()
        return {name: sys.modules.pop(name) for name in names}

    real = take_modules()
    sys.modules.update(numba=SimpleNamespace(cuda=cuda), numba_cuda=cuda and SimpleNamespace())
    try:
        if cuda:
            sys.modules.update(dict.fromkeys(NVIDIA, MagicMock()))
            sys.modules["fastsub.cuda.compiler"] = cuda.compiler()
            sys.modules["fastsub.cuda.driver"] = cuda.driver()
            from fastsub.cuda import runtime

            runtime.THREADS, runtime.MAX_BLOCKS = threads or runtime.THREADS, 2
            from fastsub.cuda.device import basics

            basics.math = np  # whose exp overflows to infinity, as a GPU's does
        yield cuda
    finally:
        take_modules()
        sys.modules.update(real)
