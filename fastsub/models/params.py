"""The arguments that all the scikit-learn estimators take, check and save alike."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from fastsub.vectors import WordVectors

Pair = TypeVar("Pair", bound=tuple[Any, Any])
Method = TypeVar("Method", bound=Callable[..., Any])


def takes_x_and_y(method: Method) -> Method:
    """Lets scikit-learn's names, `X` and `y`, stand for a method's first two arguments.

    The signature stays, since metadata routing reads it. A method of one argument takes `y=None`.
    """
    _, *parameters = inspect.signature(method).parameters.values()
    required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    names = dict(zip("Xy", required, strict=False))

    @wraps(method)
    def renaming(*arguments: Any, **keywords: Any) -> Any:
        if "y" not in names and keywords.get("y") is None:
            keywords.pop("y", None)
        for alias, name in names.items():
            if alias in keywords:
                if name in keywords:
                    raise TypeError(f"`{alias}` stands for `{name}`; pass only one of them")
                keywords[name] = keywords.pop(alias)
        return method(*arguments, **keywords)

    return cast(Method, renaming)


def check_vectors(vectors: WordVectors) -> None:
    if not isinstance(vectors, WordVectors):
        raise TypeError(
            f"vectors must be WordVectors, such as a model's vectors_, not {vectors!r:.60}"
        )


def saved_settings(model: Any) -> dict[str, Any]:
    """The parameters that a file records, as JSON values. Of a mapper, only that there was one."""
    return {
        name: bool(value) if name == "map_unseen" else np.asarray(value).item()
        for name, value in model.get_params(deep=False).items()
        if name not in ("vectors", "random_state", "n_threads", "verbose")
    }


def check_pair(validation: Pair) -> Pair:
    if len(validation) != 2:
        raise ValueError("validation must be a pair, like the first two arguments of fit")
    return validation
