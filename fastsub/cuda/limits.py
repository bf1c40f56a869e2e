"""The sizes that the GPU kernels take. Knowing them needs no numba."""

MAX_DIM = 1024
MAX_HIDDEN = 64


def fits(dim: int, n_hidden: int) -> bool:
    return dim <= MAX_DIM and n_hidden <= MAX_HIDDEN


def check_sizes(dim: int, n_hidden: int) -> None:
    if not fits(dim, n_hidden):
        raise ValueError(
            f"on a GPU, vectors may have {MAX_DIM:,} dimensions and the sub-space {MAX_HIDDEN}; "
            f"these have {dim:,} and {n_hidden:,}"
        )
