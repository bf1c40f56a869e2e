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
    vectors : WordVectors, or array-like or tensor of shape (n_words, dim)
        A row for each id.
    subspace_dim : int, default=10
        The size of an output.
    padding_idx : int, optional
        An id that gives zeros. `len(vectors)` adds one, after the words, and a negative one counts
        from the end.

    Attributes
    ----------
    E : tensor of shape (num_embeddings, dim)
        A copy of the vectors. It is a buffer: it follows `.to`, and is in `state_dict`.
    S : Parameter of shape (subspace_dim, dim)
        The projection.
    num_embeddings : int
        The number of ids, with any that was added for padding.
    embedding_dim : int
        The same as `subspace_dim`.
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
        """Draws S anew, so that outputs have a variance of about 1, as `nn.Embedding`'s do."""
        typical_norm = float(self.E.square().sum(dim=1).mean().sqrt())
        nn.init.normal_(self.S, std=1 / (typical_norm or 1))

    @property
    def weight(self) -> torch.Tensor:
        """Every id's output, computed anew: a tensor of shape (num_embeddings, subspace_dim)."""
        return nn.functional.linear(self.E, self.S)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """Looks up and projects each id. Calling the layer runs this.

        Parameters
        ----------
        ids : integer tensor of any shape
            From 0 to `num_embeddings - 1`.

        Returns
        -------
        tensor of shape (..., subspace_dim)
            The shape of `ids`, with one more axis.
        """
        return nn.functional.linear(nn.functional.embedding(ids, self.E), self.S)

    def extra_repr(self) -> str:
        """Describes the layer when PyTorch prints it.

        Returns
        -------
        str
            Its numbers of ids, outputs and input dimensions.
        """
        return f"{self.num_embeddings}, {self.embedding_dim}, from {self.E.shape[1]} dimensions"
