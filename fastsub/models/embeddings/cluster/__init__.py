"""The structured skip-gram on several MPI ranks, each with the output matrices of some offsets."""

import zlib
from dataclasses import asdict

from fastsub.distributed.communicator import Communicator
from fastsub.models.embeddings.cluster.checkpoint import ClusterCheckpoint
from fastsub.models.embeddings.cluster.run import ClusterRun
from fastsub.models.embeddings.settings import Settings
from fastsub.text.corpus import Corpus

__all__ = ["ClusterCheckpoint", "ClusterRun", "check_same_corpus", "choose_slots"]


def choose_slots(world: Communicator, settings: Settings) -> slice:
    """Near offsets have more pairs than far ones, so a rank takes some of each."""
    world.check_same(asdict(settings))
    if settings.name != "structured-skipgram":
        raise ValueError(
            f"{settings.name} cannot be split among ranks; use the structured skip-gram, or one "
            "process with more threads"
        )
    if world.size > settings.n_slots:
        raise ValueError(
            f"{world.size} ranks cannot share the {settings.n_slots} offsets of "
            f"window={settings.window}; use {settings.n_slots} ranks at most"
        )
    return slice(world.rank, None, world.size)


def check_same_corpus(world: Communicator, corpus: Corpus) -> None:
    checksum = 0
    for part in (corpus._vocabulary.utf8, corpus.counts, corpus._ids):
        checksum = zlib.crc32(part.data, checksum)
    summary = f"{corpus.n_tokens:,} tokens with checksum {checksum:08x}"
    world.check_same({"corpus": summary, "tokenizer": corpus.tokenizer})
