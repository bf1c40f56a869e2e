"""Where sub-space models train. "auto" takes the GPU only if it should finish well ahead."""

import math
from collections.abc import Sequence

from fastsub import cuda
from fastsub._checks import check_choice
from fastsub.cuda import limits
from fastsub.models.classifier.subspace import Subspace
from fastsub.models.classifier.training import BYTES_A_LAUNCH

# Each errs in the CPU's favour. The GPU's steps are estimates, which `make gpu-check` tests.
CPU_PRODUCTS_A_SECOND = 3e10  # of a core; a Zen 3 does up to 1.7e10
GPU_PRODUCTS_A_SECOND = 5e9  # of a block
GPU_SECONDS_A_TEXT, GPU_SECONDS_A_CLASS = 20e-6, 1e-6  # of waiting for memory, in each step
SECONDS_TO_START, SECONDS_TO_COMPILE = 3, 15


def check_device(device: str, dim: int, n_hidden: int, update_embeddings: str) -> str:
    """Fails before any work is done. "auto" becomes "cpu" if the settings rule a GPU out."""
    check_choice("device", device, ["cpu", "cuda", "auto"])
    if device == "cuda":
        if update_embeddings != "none":
            raise ValueError('a GPU trains with update_embeddings="none" only; use device="cpu"')
        from fastsub.cuda.gpu import current_gpu

        limits.check_sizes(dim, n_hidden)
        current_gpu()
    return device if update_embeddings == "none" and limits.fits(dim, n_hidden) else "cpu"


def faster_device(models: Sequence[Subspace], epochs: int, n_threads: int) -> str:
    """A job that no GPU could win is settled without importing numba, which takes seconds."""
    on_cpu = cpu_seconds(models, epochs, n_threads)
    if on_cpu <= SECONDS_TO_START + gpu_seconds(models, epochs, len(models)):
        return "cpu"
    if not cuda.is_available():
        return "cpu"
    from fastsub.cuda import gpu, training

    data, n_hidden = models[0].data, max(len(model.subspace) for model in models)
    on_gpu = SECONDS_TO_START + gpu_seconds(models, epochs, gpu.current_gpu().n_multiprocessors)
    if not training.is_built(data.embeddings.shape[1], n_hidden):
        on_gpu += SECONDS_TO_COMPILE
    return "cuda" if on_gpu < on_cpu and _bytes_needed(models) < gpu.free_bytes() else "cpu"


def cpu_seconds(models: Sequence[Subspace], epochs: int, n_threads: int) -> float:
    steps = [model.products_a_text() / CPU_PRODUCTS_A_SECOND for model in models]
    return epochs * len(models[0].train_rows) * max(sum(steps) / n_threads, *steps)


def gpu_seconds(models: Sequence[Subspace], epochs: int, n_multiprocessors: int) -> float:
    """A multiprocessor takes one model at a time, and all wait for the largest."""
    step = max(model.products_a_text() for model in models) / GPU_PRODUCTS_A_SECOND
    step += GPU_SECONDS_A_TEXT + GPU_SECONDS_A_CLASS * len(models[0].classes)
    return epochs * len(models[0].train_rows) * step * math.ceil(len(models) / n_multiprocessors)


def _bytes_needed(models: Sequence[Subspace]) -> int:
    """The texts, three copies of the weights and an epoch's order, and room for more epochs."""
    data, largest = models[0].data, max(m.subspace.nbytes + m.classes.nbytes for m in models)
    of_texts = data.embeddings.nbytes + data.ids.nbytes + 3 * data.offsets.nbytes
    return int(of_texts + len(models) * (3 * largest + data.offsets.nbytes) + 2 * BYTES_A_LAUNCH)
