"""Typed views onto the C core. Callers check their arguments; these modules trust them."""

try:
    import fastsub._native.kernels  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "fastsub._native.kernels":
        raise
    raise ImportError(
        f"{__path__[0]} is source that has not been compiled; run Python from another folder, "
        "or install this one with `pip install -e .`"
    ) from None
