"""What scikit-learn asks of a fitted estimator, without importing it until it asks."""

from typing import Any, TypeVar

from fastsub.inference.head import Head

Self = TypeVar("Self")


class FittedEstimator:
    _head: Head

    def fit(self, *_: object, **__: object) -> None:
        """Refuses to train. scikit-learn takes only what has a `fit` for an estimator.

        Raises
        ------
        TypeError
            Always. Wrap it in `sklearn.frozen.FrozenEstimator` for a tool that would fit it.
        """
        raise TypeError(
            "a Predictor cannot be trained again; to use it as it is, wrap it in "
            "sklearn.frozen.FrozenEstimator, or else fit a new TextClassifier or TextRegressor"
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self: Self) -> Self:
        """A tool that clones it then gets as far as `fit`, whose error says what to do."""
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        classes, has_classes = self._head.classes, self._head.kind.has_classes
        # Its scorers and ensembles would give each column of probabilities to the wrong class.
        if (classes[1:] < classes[:-1]).any():
            raise ValueError(
                "scikit-learn needs sorted classes, and this model has them in fastText's order; "
                "pass `model.with_sorted_classes()`"
            )
        return Tags(
            estimator_type="classifier" if has_classes else "regressor",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags() if has_classes else None,
            regressor_tags=None if has_classes else RegressorTags(),
            input_tags=InputTags(two_d_array=False, string=True),
        )
