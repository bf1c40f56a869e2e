"""Compiles every kernel with no GPU, and prints as JSON what the PTX and ptxas say of each.

    python compile_kernels.py DIM SUBSPACE_DIM INTEGER_TYPE

The public functions run on host memory, and each launch compiles its kernel for the arguments that
it was given, so the types are those of a real run.
"""

import json
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import nvidia
import simulator

import fastsub as fs
from fastsub.cuda import runtime

CAPABILITIES = [(7, 5), (8, 0), (9, 0)]
PTXAS = next(p for folder in nvidia.__path__ for p in Path(folder).glob("*/bin/ptxas"))

cuda, reports = runtime.cuda, {}


def assemble(ptx, capability):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.ptx").write_text(ptx)
        command = [PTXAS, "-v", "-arch=sm_{}{}".format(*capability), "k.ptx"]
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stderr


def compile_launch(kernel, n_pieces, a_block, stream, *arguments):
    name = f"{kernel.py_func.__module__.rpartition('.')[2]}.{kernel.py_func.__name__}"
    if name in reports:
        return
    from numba.cuda.typing.typeof import typeof

    types = tuple(typeof(getattr(given, "_memory", given)) for given in arguments)
    reports[name] = {}
    for capability in CAPABILITIES:
        ptx, _ = cuda.compile_ptx(kernel.py_func, types, fastmath=True, cc=capability)
        log = assemble(ptx, capability)
        reports[name]["{}.{}".format(*capability)] = {
            "unwanted": sorted(set(re.findall(r"\.f64|\.local|(?:div|rem)\.[su]64|\bcall\b", ptx))),
            "stack_and_spills": sum(map(int, re.findall(r"(\d+) bytes (?:stack|spill)", log))),
            "registers": int(re.search(r"Used (\d+) registers", log)[1]),
            "shared": sum(map(int, re.findall(r"(\d+) bytes smem", log))),
        }


def main(dim, n_hidden, integer):
    host = simulator.Cuda()
    for name in ("is_available", "current_context", "device_array", "to_device", "synchronize"):
        setattr(cuda, name, getattr(host, name))
    cuda.from_cuda_array_interface = host.from_cuda_array_interface
    cuda.dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(7, 5))
    runtime.launch = compile_launch
    from fastsub.cuda import nlse

    E, S, Y = np.ones((2, dim)), np.ones((n_hidden, dim)), np.ones((2, n_hidden))
    for n_tokens in (2, nlse.MANY_TOKENS):
        arrays = np.zeros(n_tokens), [0, n_tokens], [0]
        ids, offsets, labels = (host.to_device(np.array(a, integer)) for a in arrays)
        fs.cuda.nlse_forward(E, S, Y, ids, offsets)
        fs.cuda.nlse_forward_backward(E, S, Y, ids, offsets, labels)
    model = fs.NLSEClassifier(fs.WordVectors(["a", "b"], E), subspace_dim=n_hidden)
    fs.cuda.predict(model.fit(["a", "b"], [0, 1]), ids, offsets)
    with suppress(ValueError):  # nothing ran, so what comes back looks diverged
        model.set_params(device="cuda", negators=["a"]).fit(["a b", "b"], [0, 1])
    print(json.dumps(reports))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
