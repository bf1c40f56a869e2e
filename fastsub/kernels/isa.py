"""Which build of the kernels runs."""

from fastsub._isa import AVAILABLE, chosen_isa


def instruction_sets() -> list[str]:
    """Lists the builds of the kernels that this CPU runs.

    Returns
    -------
    list of str
        Some of "avx512bf16", "avx512", "avx2" and "portable", the fastest first.
    """
    return list(AVAILABLE)


def instruction_set() -> str:
    """Names the build of the kernels that is in use.

    Returns
    -------
    str
        The one that the environment variable `FASTSUB_ISA` names, or else the fastest.

    Raises
    ------
    ValueError
        If `FASTSUB_ISA` names one that this CPU does not run.
    """
    return chosen_isa()


def isa_rank() -> int:
    return AVAILABLE.index(instruction_set())
