"""Times repeated calls on the mock driver, with whichever fastsub it imports.

For each line that it reads, a number of messages, it prints the seconds of one call.
"""

import sys
import timeit
from pathlib import Path

import numpy as np

import fastsub as fs

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from mock_driver import MockDriver

N_WORDS, DIM, N_HIDDEN, LENGTH, CALLS = 1000, 600, 10, 16, 200


def make_call(n_messages):
    from fastsub.cuda.runtime import cuda

    model = [np.ones(shape, "f") for shape in [(N_WORDS, DIM), (N_HIDDEN, DIM), (3, N_HIDDEN)]]
    offsets = np.arange(n_messages + 1) * LENGTH
    batch = np.zeros(offsets[-1], int), offsets, np.zeros(n_messages, int)
    arrays, stream = list(map(cuda.to_device, [*model, *batch])), cuda.external_stream(7)
    out = fs.cuda.nlse_forward_backward(*arrays, check=False, stream=stream)
    return lambda: fs.cuda.nlse_forward_backward(*arrays, out=out, check=False, stream=stream)


if __name__ == "__main__":
    mock, calls = MockDriver(), {}
    for n_messages in map(int, sys.stdin):
        if n_messages not in calls:
            calls[n_messages] = make_call(n_messages)
        print(timeit.timeit(calls[n_messages], number=CALLS) / CALLS, flush=True)
