"""Builds and loads `mock_driver.c`. A process must do so before it imports numba."""

import ctypes
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCE = Path(__file__).with_suffix(".c")
WORDS = ctypes.POINTER(ctypes.POINTER(ctypes.c_int64))
ON_LAUNCH = ctypes.CFUNCTYPE(None, ctypes.c_char_p, *[ctypes.c_uint] * 2, ctypes.c_size_t, WORDS)
ON_LOAD = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class MockDriver:
    def __init__(self):
        with TemporaryDirectory() as folder:
            # Once it is loaded, it is what anybody gets who asks for that name.
            flags = "-O2", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1,-Bsymbolic"
            subprocess.run(["cc", *flags, SOURCE, "-o", f"{folder}/mock.so"], check=True)
            self._library, self._callbacks = ctypes.CDLL(f"{folder}/mock.so"), []

    def setting(self, name):
        return ctypes.c_int.in_dll(self._library, f"mock_{name}")

    def on_launch(self, function):
        """It is called with the kernel's name, blocks, threads, stream and parameters."""
        self._call_back("mock_on_launch", ON_LAUNCH(function))

    def on_load(self, function):
        """It is called with the address of the machine code."""
        self._call_back("mock_on_load", ON_LOAD(function))

    def _call_back(self, name, callback):
        self._callbacks.append(callback)
        ctypes.c_void_p.in_dll(self._library, name).value = ctypes.cast(
            callback, ctypes.c_void_p
        ).value
