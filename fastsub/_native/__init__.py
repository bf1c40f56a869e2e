"""Typed views onto the C core. Callers check their arguments; these modules trust them."""

from fastsub._native.affinity import unbind_this_thread

unbind_this_thread()  # our OpenMP finds its cores as it loads
try:
    import fastsub._native.kernels  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "fastsub._native.kernels":
        raise
    raise ImportError(
        f"{__path__[0]} is source that has not been compiled; run Python from another folder, "
        "or install this one with `pip install -e .`"
    ) from None
unbind_this_thread()
