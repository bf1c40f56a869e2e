"""A trained classifier's table, applied to ids on the GPU."""

from typing import Any
from weakref import WeakKeyDictionary

from fastsub.cuda.arrays import Arguments
from fastsub.cuda.device.basics import WARPS
from fastsub.cuda.device.table import look_up
from fastsub.cuda.runtime import Array, as_stream, cuda, current_device, launch
from fastsub.predictor import Predictor

_uploads: WeakKeyDictionary[Predictor, dict[int, list[Array]]] = WeakKeyDictionary()


def predict(
    model: Any, ids: Any, offsets: Any, out: Any = None, *, check: bool = True, stream: Any = None
) -> Any:
    """The probabilities, (n, K), of n messages, on the GPU. Columns follow `model.classes_`.

    `model` is a `Predictor` or a fitted classifier. `ids` and `offsets` are as its
    `Predictor.encode` gives them. The first call uploads its table, which stays as long as the
    model lives. See `nlse_forward` for the other arguments.
    """
    predictor = getattr(model, "predictor_", model)
    if not isinstance(predictor, Predictor):
        raise TypeError(f"model must be a Predictor or a fitted classifier, not {model!r:.60}")
    stream = as_stream(stream)
    given, weights = Arguments(stream, check), predictor._weights
    ids, offsets = given.messages(ids, offsets, len(weights.table) - 1)
    shape = n_messages, _ = offsets.size - 1, len(predictor.classes_)
    out = given.new(shape) if out is None else out
    probabilities = given.destination("out", out, shape)
    given.check_values()

    uploads, device = _uploads.setdefault(predictor, {}), current_device()
    if device not in uploads:
        uploads[device] = list(map(cuda.to_device, (weights.table, weights.Y, weights.intercept)))
        cuda.synchronize()  # other streams do not wait for the copy
    messages = ids, offsets, predictor._pooling == "mean"
    launch(look_up, n_messages, WARPS, stream, *uploads[device], *messages, probabilities)
    return out
