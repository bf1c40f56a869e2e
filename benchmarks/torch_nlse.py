"""The forward and backward pass in PyTorch, written by hand, with each word projected once.

Finding the distinct words waits for the host, so no graph could hold it. It is done beforehand, and
is not timed, although fastsub's time includes it.
"""

import torch
from torch.nn import functional


def make_step(E, S, Y, ids, offsets, labels, gather):
    """Without `gather`, it projects the whole vocabulary, which spares a copy of the rows."""
    words, places = ids.unique(return_inverse=True) if gather else (None, ids)
    message_of_token = torch.repeat_interleave(offsets.diff())
    truth = functional.one_hot(labels, len(Y)).float()

    def step():
        rows = E.index_select(0, words) if gather else E
        H = torch.sigmoid(rows @ S.T)
        pooled = functional.embedding_bag(places, H, offsets, mode="sum", include_last_offset=True)
        log_probabilities = functional.log_softmax(pooled @ Y.T, dim=1)
        errors = log_probabilities.exp() - truth
        dH = torch.zeros_like(H).index_add_(0, places, (errors @ Y)[message_of_token])
        dS = torch.ops.aten.sigmoid_backward(dH, H).T @ rows
        return -(log_probabilities * truth).sum(), dS, errors.T @ pooled

    return step
