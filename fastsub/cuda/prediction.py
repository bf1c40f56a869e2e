"""A trained classifier's table, applied to ids on the GPU."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fastsub.cuda.arrays import Arguments
from fastsub.cuda.device.basics import WARPS
from fastsub.cuda.device.table import look_up
from fastsub.cuda.launching import Argument, Queue, as_integer
from fastsub.cuda.runtime import cuda
from fastsub.inference.matrix import QuantizedMatrix
from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.inference.table import Block, Floats, Table

_uploads: WeakKeyDictionary[Predictor, dict[int, list[Argument]]] = WeakKeyDictionary()


def predict(
    model: Any, ids: Any, offsets: Any, out: Any = None, *, check: bool = True, stream: Any = None
) -> Any:
    """Applies a trained classifier to n messages on the GPU.

    Parameters
    ----------
    model : NLSEClassifier or LogLinearClassifier, or the Predictor of one
        The first call uploads its table, which stays as long as the model lives.
    ids, offsets : arrays of int, of shapes (n_tokens,) and (n + 1,)
        As the model's `Predictor.encode` gives them, on the host or the device.
    out, check, stream
        As for `nlse_forward`.

    Returns
    -------
    float32 device array of shape (n, K)
        The probabilities. The columns follow `model.classes_`.

    Raises
    ------
    ValueError
        If the model predicts on the CPU only, as a `TextClassifier` or a compressed one does.
    """
    predictor = as_predictor(model)
    block, queue = _only_block(predictor), Queue(stream)
    given = Arguments(queue, check)
    ids, offsets = given.messages(ids, offsets, len(block.features))
    shape = n_messages, _ = offsets.size - 1, len(predictor.classes_)
    out = queue.new(shape).owner if out is None else out
    probabilities = given.destination("out", out, shape)
    given.check_values()

    uploads, device = _uploads.setdefault(predictor, {}), queue.gpu.number
    if device not in uploads:
        Y = (
            np.zeros((1, 1), np.float32)
            if block.output_layer is None
            else block.output_layer.T.copy()
        )
        table = predictor._table
        arrays = block.rows, Y, table.intercept, table.empty_logits, _evidence_of_rows(table)
        uploads[device] = list(map(queue.upload, arrays))
        cuda.synchronize()  # other streams do not wait for the copy
    messages = ids, offsets, as_integer(block.pooling == "mean")
    queue.launch(look_up, n_messages, WARPS, *uploads[device], *messages, probabilities)
    return out


def _evidence_of_rows(table: Table) -> Floats:
    if not table.prior:
        return np.empty(0, np.float32)
    features = table.blocks[0].features
    words = features.vocabulary.as_texts(np.arange(len(features.vocabulary)))
    evidence = features.evidence(words, table.prior.rule).known
    return np.append(0, np.tile(evidence, features.n_forms)).astype(np.float32)


def _only_block(predictor: Predictor) -> Block:
    predictor._head.kind.check_has_classes("prediction on a GPU")
    block, *others = predictor._table.blocks
    if block.features.fasttext:
        raise ValueError("a model that fastText trained predicts on the CPU only")
    if isinstance(block.rows, QuantizedMatrix):
        raise ValueError("a compressed model predicts on the CPU only")
    is_plain = block.pooling in ("sum", "mean") and isinstance(block.rows, np.ndarray)
    fits = is_plain and (block.output_layer is None or block.width < len(predictor.classes_))
    if others or not fits or predictor._head.output != "softmax":
        raise ValueError(
            "a TextClassifier predicts on the CPU only; for a GPU, train an NLSEClassifier (--nlse)"
        )
    return block
