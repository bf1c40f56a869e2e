"""An ordinary checkpoint, which rank 0 writes and reads for all the ranks, a few words at a time.

So it is one file that a rename makes whole, and it resumes on any number of ranks.
"""

import mmap
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub.distributed.communicator import Communicator
from fastsub.io.atomic import StrPath, replacing
from fastsub.io.container import fill_array, open_container
from fastsub.models.embeddings.checkpoint import (
    KIND,
    Checkpoint,
    check_position,
    saved_outputs,
    write_checkpoint,
)
from fastsub.models.embeddings.cluster.run import ClusterRun
from fastsub.models.embeddings.matrices import Matrices, Outputs
from fastsub.models.embeddings.run import Position, Run
from fastsub.models.embeddings.settings import Settings
from fastsub.text.corpus import Corpus

_BYTES_AT_ONCE = 1 << 22  # from each rank


class ClusterCheckpoint(Checkpoint):
    def __init__(
        self,
        path: StrPath,
        seconds: float,
        matrices: Matrices,
        world: Communicator,
        n_slots: int,
    ) -> None:
        self._world, self._n_slots = world, n_slots
        # A rank with fewer slots than rank 0 sends and receives an empty one too.
        self._most_slots = -(-n_slots // world.size)
        super().__init__(path, world.values(seconds)[0], matrices)

    def _prepare(self, matrices: Matrices) -> bool:
        exists = self._world.is_root and super()._prepare(self._with_blank_outputs(matrices))
        return self._world.values(exists)[0]

    def _with_blank_outputs(self, matrices: Matrices) -> Matrices:
        """Of the whole size. Zeros that cannot be written to take no memory."""
        n_words, _, width = matrices.outputs.shape
        size = 2 * n_words * self._n_slots * width
        zeros = np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE, mmap.PROT_READ), np.float16)
        return replace(matrices, outputs=zeros.reshape(n_words, -1, width))

    def restore(self, matrices: Matrices, corpus: Corpus, settings: Settings) -> Position:
        world, position, saved = self._world, None, None
        if world.is_root:
            with open_container(self._path, KIND) as container:
                position = check_position(container, corpus, settings)
                container.read_into("inputs", matrices.inputs)
                saved = saved_outputs(container, self._with_blank_outputs(matrices))
        for rows in self._pieces(matrices.inputs):
            world.broadcast(matrices.inputs[rows])
        for words in self._pieces(matrices.outputs):
            local, parts = _with_slots(matrices.outputs[words], self._most_slots), None
            if saved is not None:
                of_ranks = (saved[words, rank :: world.size] for rank in range(world.size))
                parts = np.stack([_with_slots(part, self._most_slots) for part in of_ranks])
            world.scatter(parts, local)
            matrices.outputs[words] = local[:, : matrices.outputs.shape[1]].view(np.float16)
        agreed = world.values(position)[0]
        assert agreed is not None
        return agreed

    def _write(self, run: Run) -> None:
        assert isinstance(run, ClusterRun)
        run.settle()
        run.check_finite()
        pieces = self._gathered(run.matrices)
        if self._world.is_root:
            with replacing(self._path) as draft:
                write_checkpoint(draft, run, self._with_blank_outputs(run.matrices))
                fill_array(draft, "outputs", pieces)
        else:
            list(pieces)
        # The time spent here must not count towards the next interval.
        run.read_clock()

    def _gathered(self, matrices: Matrices) -> Iterator[NDArray[np.uint16]]:
        """Every rank's part in this is to exhaust it. It yields on rank 0 only."""
        world, sent = self._world, 0
        received = [0] * world.size
        for words in self._pieces(matrices.outputs):
            local = _with_slots(matrices.outputs[words], self._most_slots)
            parts = np.empty((world.size, *local.shape), np.uint16) if world.is_root else None
            world.gather(local, parts)
            sent = zlib.crc32(local.data, sent)
            if parts is not None:
                received = [zlib.crc32(part.data, received[i]) for i, part in enumerate(parts)]
                in_order = parts.transpose(1, 2, 0, 3).reshape(len(local), -1, local.shape[2])
                yield np.ascontiguousarray(in_order[:, : self._n_slots])
        # If a rank is killed, MPICH may end the gather with no error, and with garbage in its part.
        if world.values(sent) != received and world.is_root:
            raise OSError(f"{self._path}: was not replaced, since a rank's matrices did not arrive")

    def _pieces(self, matrix: NDArray[Any]) -> Iterator[slice]:
        step = max(1, _BYTES_AT_ONCE // (matrix.itemsize * self._most_slots * matrix.shape[-1]))
        return (slice(start, start + step) for start in range(0, len(matrix), step))


def _with_slots(outputs: Outputs, n_slots: int) -> NDArray[np.uint16]:
    """Gives the values' bits, since MPI has no float16."""
    bits = outputs.astype(np.float16, copy=False).view(np.uint16)
    return np.pad(bits, [(0, 0), (0, n_slots - outputs.shape[1]), (0, 0)])
