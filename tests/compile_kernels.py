"""Compiles every kernel with no GPU, and prints as JSON what the PTX and the assembler say of each.

    python compile_kernels.py DIM SUBSPACE_DIM INTEGER_TYPE

The public functions run on the mock driver, so the types and the build are those of a real run.
What the driver is given is checked to be the very code that is reported on.
"""

import ctypes
import json
import os
import re
import sys
from contextlib import suppress
from tempfile import TemporaryDirectory

import numpy as np
from mock_driver import MockDriver

import fastsub as fs

OTHER_CAPABILITIES = [(7, 5), (8, 0)]  # the mock's GPU is 9.0
UNWANTED = r"\.f64|\.local|(?:div|rem)\.[su]64|\bcall\b"


def describe(build, ptx):
    return {
        "unwanted": sorted(set(re.findall(UNWANTED, ptx))),
        "stack_and_spills": list(map(int, re.findall(r"(\d+) bytes (?:stack|spill)", build.log))),
        "registers": int(re.search(r"[Uu]sed (\d+) registers", build.log)[1]),
        "shared": sum(map(int, re.findall(r"(\d+) bytes smem", build.log))),
        "parameters": re.findall(r"^\s*\.param (\.\w+)", ptx, re.MULTILINE),
    }


def launch_every_kernel(dim, n_hidden, integer):
    from fastsub.cuda import nlse
    from fastsub.cuda.runtime import cuda

    E, S, Y = np.ones((2, dim)), np.ones((n_hidden, dim)), np.ones((2, n_hidden))
    for n_tokens in (2, nlse.MANY_TOKENS):
        arrays = np.zeros(n_tokens), [0, n_tokens], [0]
        ids, offsets, labels = (cuda.to_device(np.array(a, integer)) for a in arrays)
        fs.cuda.nlse_forward(E, S, Y, ids, offsets)
        fs.cuda.nlse_forward_backward(E, S, Y, ids, offsets, labels)
    fs.cuda.nlse_forward_backward(E, S, Y, ids, offsets, [[0.5, 0.5]])
    model = fs.NLSEClassifier(fs.WordVectors(["a", "b"], E), subspace_dim=n_hidden)
    fs.cuda.predict(model.fit(["a", "b"], [0, 1]), ids, offsets)
    with suppress(ValueError):  # nothing ran, so what comes back may look diverged
        model.set_params(device="cuda", negators=["a"]).fit(["a b", "b"], [0, 1])


def main(dim, n_hidden, integer):
    mock, reports, newest = MockDriver(), {}, {}
    from fastsub.cuda import compiler, driver, gpu

    gpu.current_gpu()
    build, launch = compiler.build, driver.launch

    def build_for_all(function, signature, capability):
        builds = {
            target: build(function, signature, target)
            for target in [*OTHER_CAPABILITIES, capability]
        }
        described = {
            "{}.{}".format(*target): describe(
                made, compiler.link(made.ltoir, target, "ptx")[0].decode()
            )
            for target, made in builds.items()
        }
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        newest.update(cubin=builds[capability].cubin, report=reports.setdefault(name, {}))
        newest["report"]["builds"] = described
        return builds[capability]

    def compare_loaded(address):
        loaded = ctypes.string_at(address, len(newest["cubin"]))
        newest["report"]["is_what_was_loaded"] = loaded == newest["cubin"]

    def count_sent(*arguments):
        launch(*arguments)
        newest["report"].setdefault("bytes_sent", len(arguments[-1]))

    compiler.build, driver.launch = build_for_all, count_sent
    mock.on_load(compare_loaded)
    launch_every_kernel(dim, n_hidden, integer)
    print(json.dumps(reports))


if __name__ == "__main__":
    with TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
