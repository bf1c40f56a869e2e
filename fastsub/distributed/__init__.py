"""What runs on MPI, which is the `mpi` extra. Importing this package starts MPI."""

try:
    from mpi4py import MPI
except (ImportError, RuntimeError) as error:  # the second is for an mpi4py with no MPI library
    raise ImportError(
        f"this needs mpi4py and an MPI library ({error}); install fastsub's `mpi` extra: "
        "pip install '.[mpi]'"
    ) from error

__all__ = ["MPI"]
