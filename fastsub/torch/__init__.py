"""What runs on PyTorch, which is the `torch` extra."""

try:
    import torch  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"this needs PyTorch, which is missing ({error}); install fastsub's `torch` extra: "
        "pip install '.[torch]'"
    ) from error

from fastsub.torch.nlse import nlse_loss
from fastsub.torch.subspace import SubspaceEmbedding

__all__ = ["SubspaceEmbedding", "nlse_loss"]
