"""The structured skip-gram on several MPI ranks, each with the output tables of some offsets."""

import zlib
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from fastsub._threads import openmp_thread_count
from fastsub.distributed.team import Team
from fastsub.io.atomic import StrPath
from fastsub.models.embeddings.checkpoint import check_checkpoint
from fastsub.models.embeddings.cluster.checkpoint import ClusterCheckpoint
from fastsub.models.embeddings.cluster.run import ClusterRun
from fastsub.models.embeddings.settings import Settings
from fastsub.models.embeddings.tables import Tables
from fastsub.text.corpus import Corpus, CorpusLike, as_corpus

if TYPE_CHECKING:
    from fastsub.models.embeddings.estimators import Model


def fit_on_ranks(
    model: "Model",
    team: Team,
    source: CorpusLike,
    checkpoint: StrPath | None,
    checkpoint_seconds: float,
    resume: bool,
    callback: Callable[["Model"], object] | None,
) -> "Model":
    """Only rank 0 touches the checkpoint, and its seed serves all."""
    settings, n_threads = model._check(callback)
    slots, own_cores = choose_slots(team, settings), team.share_of_cores()
    n_threads = openmp_thread_count(own_cores) if model.n_threads is None else n_threads
    team.check_same({"use of checkpoints": checkpoint is not None, "resume": resume})
    if team.is_root:
        check_checkpoint(checkpoint, checkpoint_seconds, resume)
    corpus = as_corpus(source, model.tokenizer, n_threads, model.verbose and team.is_root)
    _check_same_corpus(team, corpus)
    tables, saver = Tables.for_corpus(corpus, settings, slots), None
    if checkpoint is not None:
        saver = ClusterCheckpoint(checkpoint, checkpoint_seconds, tables, team)
    make_run = partial(ClusterRun, team=team)
    return model._fit_tables(tables, corpus, settings, n_threads, saver, callback, make_run)


def choose_slots(team: Team, settings: Settings) -> slice:
    """Near offsets have more pairs than far ones, so a rank takes some of each."""
    team.check_same(asdict(settings))
    if settings.name != "structured-skipgram":
        raise ValueError(
            f"{settings.name} cannot be split among ranks; use the structured skip-gram, or one "
            "process with more threads"
        )
    if settings.n_slots % team.size:
        choices = [n for n in range(1, settings.n_slots + 1) if settings.n_slots % n == 0]
        raise ValueError(
            f"{team.size} ranks cannot share the {settings.n_slots} offsets of "
            f"window={settings.window} evenly; use {' or '.join(map(str, choices))} ranks"
        )
    return slice(team.rank, None, team.size)


def _check_same_corpus(team: Team, corpus: Corpus) -> None:
    checksum = 0
    for part in (corpus._vocabulary.utf8, corpus.counts, corpus._ids):
        checksum = zlib.crc32(part.data, checksum)
    summary = f"{corpus.n_tokens:,} tokens with checksum {checksum:08x}"
    team.check_same({"corpus": summary, "tokenizer": corpus.tokenizer})
