"""The fused forward and backward pass of NLSE, as one step of PyTorch's autograd."""

from typing import Any

import torch
from torch import Tensor

from fastsub import cuda, kernels


def nlse_loss(
    E: Tensor,
    S: Tensor,
    Y: Tensor,
    ids: Tensor,
    offsets: Tensor,
    labels: Tensor,
    weights: Tensor | None = None,
    *,
    check: bool = True,
) -> Tensor:
    """Computes the loss of `fastsub.kernels.nlse_forward_backward`, for autograd.

    It is a `torch.autograd.Function`. The fused kernel runs where E is: on the CPU, or on its GPU's
    current stream, which needs the `cuda` extra. S and Y get gradients, of the first order only.

    Parameters
    ----------
    E, S, Y : float32 tensors of shapes (V, e), (s, e) and (K, s)
        As for `fastsub.kernels.nlse_forward`. E must not require a gradient.
    ids, offsets : int32 or int64 tensors of shapes (n_tokens,) and (n + 1,)
        As for `fastsub.kernels.nlse_forward`, on the device of E.
    labels : int32 or int64 tensor of shape (n,), or float32 tensor of shape (n, K)
        Each message's class, or its shares of the classes, as for
        `fastsub.kernels.nlse_forward_backward`. Shares must not require a gradient.
    weights : float32 tensor of shape (n,), optional
        What each message's loss is multiplied by. It must not require a gradient.
    check : bool, default=True
        On a GPU, wait for it and check the integers and shares. With False, a bad id reads and
        writes outside its array, but the call never waits: a CUDA graph can capture it, once it has
        run on the graph's stream.

    Returns
    -------
    float32 tensor of shape ()
        The weighted sum of the cross-entropies.
    """
    tensors = {"E": E, "S": S, "Y": Y, "ids": ids, "offsets": offsets, "labels": labels}
    if weights is not None:
        tensors["weights"] = weights
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
        if tensor.device != E.device:
            raise ValueError(f"{name} must be on {E.device}, as E is, and is on {tensor.device}")
        is_shares = name == "labels" and tensor.ndim == 2
        if (is_shares or name in ("E", "S", "Y", "weights")) and tensor.dtype != torch.float32:
            raise ValueError(f"{name} must be float32, not {tensor.dtype}")
        if name not in ("S", "Y") and tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{name} must not require a gradient, since it gets none; detach it")
    if not (E.is_cuda or E.is_cpu):
        raise ValueError(f"E must be on the CPU or an NVIDIA GPU, and is on {E.device}")
    return _FusedLoss.apply(S, Y, tensors, check)


class _FusedLoss(torch.autograd.Function):
    """One kernel gives the loss and its gradients, so `backward` only scales those."""

    @staticmethod
    def forward(
        context: Any, S: Tensor, Y: Tensor, tensors: dict[str, Tensor], check: bool
    ) -> Tensor:
        """S and Y are among `tensors`, but autograd sees only those that are arguments."""
        E = tensors["E"]
        arrays = {name: tensor.detach().contiguous() for name, tensor in tensors.items()}
        out = loss, dS, dY = E.new_empty(()), E.new_empty(S.shape), E.new_empty(Y.shape)
        if E.is_cuda:
            with torch.cuda.device(E.device):
                stream = torch.cuda.current_stream()
                cuda.nlse_forward_backward(**arrays, out=out, check=check, stream=stream)
        else:
            on_host = {name: array.numpy() for name, array in arrays.items()}
            kernels.nlse_forward_backward(**on_host, out=(loss.numpy(), dS.numpy(), dY.numpy()))
        context.save_for_backward(dS, dY)
        return loss

    @staticmethod
    def backward(context: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError("nlse_loss has no second derivatives, so create_graph must be False")
        dS, dY = context.saved_tensors
        return d_loss * dS, d_loss * dY, None, None
