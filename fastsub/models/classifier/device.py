"""Where sub-space models train."""

from collections.abc import Sequence

from fastsub import cuda
from fastsub._checks import check_choice
from fastsub.cuda import limits
from fastsub.models.classifier.subspace import Subspace
from fastsub.models.classifier.training import BYTES_A_LAUNCH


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


def available_device(models: Sequence[Subspace]) -> str:
    """The GPU, if there is one with room for the job."""
    if not cuda.is_available():
        return "cpu"
    from fastsub.cuda.gpu import free_bytes

    return "cuda" if _bytes_needed(models) < free_bytes() else "cpu"


def _bytes_needed(models: Sequence[Subspace]) -> int:
    """Texts and targets, three copies of the weights, an epoch's order, and room for more."""
    data, largest = models[0].data, max(m.subspace.nbytes + m.classes.nbytes for m in models)
    of_texts = data.embeddings.nbytes + data.ids.nbytes + 3 * data.offsets.nbytes
    of_texts += data.targets.columns.nbytes + data.targets.values.nbytes + data.offsets.nbytes
    return int(of_texts + len(models) * (3 * largest + data.offsets.nbytes) + 2 * BYTES_A_LAUNCH)
