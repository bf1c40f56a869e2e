"""scikit-learn's names for the first two arguments of a method."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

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
        if not keywords:  # predicting one text takes about a microsecond
            return method(*arguments)
        if "y" not in names and keywords.get("y") is None:
            keywords.pop("y", None)
        for alias, name in names.items():
            if alias in keywords:
                if name in keywords:
                    raise TypeError(f"`{alias}` stands for `{name}`; pass only one of them")
                keywords[name] = keywords.pop(alias)
        return method(*arguments, **keywords)

    return cast(Method, renaming)
