"""Charts of training. They need the `plot` extra."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["history"]


def history(model: Any) -> "Figure":
    """Draws a model's loss in each epoch and, if it held data out, its score on that.

    Parameters
    ----------
    model : a fitted model
        It must have `loss_`, and may have `validation_scores_`.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each curve. It is neither shown nor saved.
    """
    try:
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator
    except ImportError as error:
        raise ImportError("plots need matplotlib: install fastsub's `plot` extra") from error
    if not hasattr(model, "loss_"):
        raise ValueError(f"expected a fitted model, with a loss_, not {model!r:.60}")
    curves = {"training loss": model.loss_}
    if scores := getattr(model, "validation_scores_", None):
        curves["validation score"] = scores
    figure = Figure(figsize=(4.5 * len(curves), 3.2), layout="constrained")
    for place, (name, values) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(1, len(curves), place, xlabel="epoch", ylabel=name)
        axes.plot(range(1, len(values) + 1), values, marker=".")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
