"""How texts are shared out into batches, and a batch among threads."""

from collections.abc import Callable
from functools import partial

from fastsub._native import text as native
from fastsub._threads import Result, openmp_thread_count, run_openmp, worker_thread_count
from fastsub.text.tokenizer import BATCH_SIZE

TEXTS_A_THREAD = 512  # fewer would not repay waking it
_BYTES_A_THREAD = 1 << 17
_PROBABILITIES_A_THREAD = 1 << 15
_PROBABILITIES_AT_ONCE = 1 << 23


def batch_size_for(n_classes: int) -> int:
    return max(1, min(BATCH_SIZE, _PROBABILITIES_AT_ONCE // n_classes))


def on_threads(
    work: Callable[[int], Result], batch: native.RawTexts, n_classes: int, n_threads: int | None
) -> Result:
    """Calls `work` with as many of those threads as the batch can keep busy."""
    n_shares = max(
        len(batch) // TEXTS_A_THREAD,
        batch.n_bytes // _BYTES_A_THREAD,
        len(batch) * n_classes // _PROBABILITIES_A_THREAD,
    )
    if n_shares < 2:
        return work(1)
    n_threads = openmp_thread_count(worker_thread_count(n_threads))
    return run_openmp(partial(work, min(n_threads, n_shares, len(batch))))
