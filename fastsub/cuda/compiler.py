"""From a kernel's Python to machine code: numba compiles it, and nvJitLink links it.

numba's own cache on disk will not do: it watches only a kernel's own file, not those of the
functions that it calls.
"""

from collections.abc import Callable
from typing import NamedTuple

from fastsub.cuda import cache
from fastsub.cuda.runtime import core, cuda, numba, numba_cuda, nvjitlink

Capability = tuple[int, int]
Signature = tuple[tuple[str, int], ...]  # each argument's type, and its axes: 0 for a scalar


class Build(NamedTuple):
    ltoir: bytes
    cubin: bytes
    log: str  # the assembler's: registers, spills and shared memory


def version() -> tuple[int, int]:
    major, minor = nvjitlink.version()
    return major, minor


def capabilities() -> list[Capability]:
    """Those of NVVM 13.0, which the extra pins. The rest of the toolkit may know more."""
    numbers = 75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121
    return [divmod(number, 10) for number in numbers]


def build(function: Callable[..., None], signature: Signature, capability: Capability) -> Build:
    """Link-time optimised. Linked from PTX instead, the training kernel spills registers."""
    scalars = [(getattr(cuda.types, kind), ndim) for kind, ndim in signature]
    types = tuple(cuda.types.Array(kind, ndim, "C") if ndim else kind for kind, ndim in scalars)
    ltoir, _ = cuda.compile(
        function, types, device=False, abi="numba", fastmath=True, cc=capability, output="ltoir"
    )
    return Build(ltoir, *link(ltoir, capability, "cubin"))


def link(ltoir: bytes, capability: Capability, output: str) -> tuple[bytes, str]:
    """Returns the "cubin", or the "ptx" that it is assembled from, and the log."""
    options = core.LinkerOptions(
        arch="sm_{}{}".format(*capability),
        link_time_optimization=True,
        ptx=output == "ptx" or None,
        verbose=True,
        no_cache=True,
    )
    try:
        linker = core.Linker(core.ObjectCode.from_ltoir(ltoir), options=options)
        return bytes(linker.link(output).code), linker.get_info_log()
    except nvjitlink.nvJitLinkError as error:
        log = str(error).replace("\0", "")
        raise RuntimeError(
            f"CUDA's toolkit cannot link a kernel; is its nvJitLink older than its NVVM? {log}"
        ) from error


def cubin(
    function: Callable[..., None], sizes: object, signature: Signature, capability: Capability
) -> bytes:
    """From the disk, if it was ever built. `sizes` stands for all that `function` closes over."""
    tools = numba.__version__, numba_cuda.__version__, version()
    key = function.__module__, function.__qualname__, sizes, signature, capability, tools
    entry = cache.folder() / f"{function.__name__}-{cache.digest(key)}"
    if (code := cache.read(entry)) is None:
        code = build(function, signature, capability).cubin
        cache.write(entry, code)
    return code
