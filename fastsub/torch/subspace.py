"""The sub-space of Astudillo et al. (2015), as a layer for any PyTorch model."""

import torch
from numpy.typing import ArrayLike
from torch import nn

from fastsub._checks import check_integer
from fastsub.vectors import WordVectors


class SubspaceEmbedding(nn.Module):
    """Takes the place of `nn.Embedding`: id `i` gives `S @ E[i]`, and only S is trained.

    So every word moves with the task, whether or not the training data has it.

    Parameters
    ----------
    vectors : `WordVectors`, or a matrix or tensor with a row for each id. E is a copy, and is a
        buffer: it follows `.to` and is in `state_dict`.
    subspace_dim : the rows of S, and so `embedding_dim`.
    padding_idx : an id that gives zeros. `len(vectors)` adds one, after the words.
    """

    def __init__(
        self,
        vectors: WordVectors | ArrayLike,
        subspace_dim: int = 10,
        *,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        matrix = vectors.matrix if isinstance(vectors, WordVectors) else vectors
        source = matrix.detach() if isinstance(matrix, torch.Tensor) else matrix
        E = torch.asarray(source, dtype=torch.get_default_dtype(), copy=True)
        if E.ndim != 2 or not E.numel() or not E.isfinite().all():
            raise ValueError("vectors must be WordVectors, or a matrix of finite numbers")
        if padding_idx is not None:
            check_integer("padding_idx", padding_idx, -len(E), len(E))
            if padding_idx == len(E):
                E = nn.functional.pad(E, (0, 0, 0, 1))
            padding_idx %= len(E)
            E[padding_idx] = 0
        self.num_embeddings, self.padding_idx = len(E), padding_idx
        self.embedding_dim = check_integer("subspace_dim", subspace_dim, 1)
        self.register_buffer("E", E)
        self.S = nn.Parameter(E.new_empty(self.embedding_dim, E.shape[1]))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Outputs start with a variance of about 1, as `nn.Embedding`'s do."""
        typical_norm = float(self.E.square().sum(dim=1).mean().sqrt())
        nn.init.normal_(self.S, std=1 / (typical_norm or 1))

    @property
    def weight(self) -> torch.Tensor:
        """Every word's output, computed anew."""
        return nn.functional.linear(self.E, self.S)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(nn.functional.embedding(ids, self.E), self.S)

    def extra_repr(self) -> str:
        return f"{self.num_embeddings}, {self.embedding_dim}, from {self.E.shape[1]} dimensions"
