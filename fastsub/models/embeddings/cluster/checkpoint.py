"""An ordinary checkpoint, which rank 0 writes and reads for all the ranks, a few words at a time.

So it is one file that a rename makes whole, and it resumes on any number of ranks.
"""

import mmap
import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastsub.distributed.communicator import Communicator
from fastsub.io.atomic import StrPath, replacing
from fastsub.io.container import fill_array, open_container
from fastsub.models.embeddings.checkpoint import KIND, Checkpoint, check_position, write_checkpoint
from fastsub.models.embeddings.cluster.run import ClusterRun
from fastsub.models.embeddings.run import Position, Run
from fastsub.models.embeddings.settings import Settings
from fastsub.models.embeddings.tables import Tables
from fastsub.text.corpus import Corpus

_BYTES_AT_ONCE = 1 << 22  # from each rank


class ClusterCheckpoint(Checkpoint):
    def __init__(self, path: StrPath, seconds: float, tables: Tables, world: Communicator) -> None:
        self._world = world
        super().__init__(path, world.values(seconds)[0], tables)

    def _prepare(self, tables: Tables) -> bool:
        exists = self._world.is_root and super()._prepare(self._with_blank_outputs(tables))
        return self._world.values(exists)[0]

    def _with_blank_outputs(self, tables: Tables) -> Tables:
        """Of the whole size. Zeros that cannot be written to take no memory."""
        size = tables.outputs.nbytes * self._world.size
        zeros = np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE, mmap.PROT_READ), np.float32)
        n_words, _, width = tables.outputs.shape
        return replace(tables, outputs=zeros.reshape(n_words, -1, width))

    def restore(self, tables: Tables, corpus: Corpus, settings: Settings) -> Position:
        world, position, saved = self._world, None, None
        if world.is_root:
            with open_container(self._path, KIND) as container:
                position = check_position(container, corpus, settings)
                container.read_into("inputs", tables.inputs)
                shape = self._with_blank_outputs(tables).outputs.shape
                saved = container.map("outputs", np.float32, *shape)
                container.verify("outputs")
        for words in _pieces(tables):
            own, parts = tables.outputs[words], None
            if saved is not None:
                parts = np.stack([saved[words, rank :: world.size] for rank in range(world.size)])
            world.broadcast(tables.inputs[words])
            world.scatter(parts, own)
        agreed = world.values(position)[0]
        assert agreed is not None
        return agreed

    def _write(self, run: Run) -> None:
        assert isinstance(run, ClusterRun)
        run.settle()
        run.check_finite()
        pieces = self._gathered(run.tables)
        if self._world.is_root:
            with replacing(self._path) as draft:
                write_checkpoint(draft, run, self._with_blank_outputs(run.tables))
                fill_array(draft, "outputs", pieces)
        else:
            list(pieces)
        # The time spent here must not count towards the next interval.
        run.read_clock()

    def _gathered(self, tables: Tables) -> Iterator[NDArray[np.float32]]:
        """Every rank's part in this is to exhaust it. It yields on rank 0 only."""
        world, sent = self._world, 0
        received = [0] * world.size
        for words in _pieces(tables):
            own = tables.outputs[words]
            parts = np.empty((world.size, *own.shape), np.float32) if world.is_root else None
            world.gather(own, parts)
            sent = zlib.crc32(own.data, sent)
            if parts is not None:
                received = [zlib.crc32(part.data, received[i]) for i, part in enumerate(parts)]
                yield np.ascontiguousarray(parts.transpose(1, 2, 0, 3))
        # If a rank is killed, MPICH may end the gather with no error, and with garbage in its part.
        if world.values(sent) != received and world.is_root:
            raise OSError(f"{self._path}: was not replaced, since a rank's tables did not arrive")


def _pieces(tables: Tables) -> Iterator[slice]:
    step = max(1, _BYTES_AT_ONCE // tables.outputs[0].nbytes)
    return (slice(start, start + step) for start in range(0, len(tables.outputs), step))
