"""scikit-learn's protocol for parameters, for the models that must work without importing it.

That import takes longer than many runs of embedding training, or of tagging.
"""

import inspect
from typing import Any, TypeVar

Model = TypeVar("Model", bound="Configurable")


class Configurable:
    """Its parameters are those of `__init__`, each kept in an attribute of the same name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Gives the model's parameters, as scikit-learn's `clone` and searches need them.

        Parameters
        ----------
        deep : bool, default=True
            Also give those of any parameter that is itself a model, as `outer__inner`.

        Returns
        -------
        dict
            Each parameter's value, by name.
        """
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for outer, value in list(params.items()):
            if deep and hasattr(value, "get_params"):
                params |= {f"{outer}__{inner}": x for inner, x in value.get_params().items()}
        return params

    def set_params(self: Model, **params: Any) -> Model:
        """Changes parameters. Their values are checked when training starts.

        Parameters
        ----------
        **params : dict
            New values, by the names that `get_params` gives.

        Returns
        -------
        self
            The same model.
        """
        for name in sorted(params):  # so a model is replaced before its parameters are set
            if name not in self.get_params():
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}")
            outer, _, inner = name.partition("__")
            if inner:
                getattr(self, outer).set_params(**{inner: params[name]})
            else:
                setattr(self, name, params[name])
        return self

    def __repr__(self) -> str:
        changed = [
            f"{name}={getattr(self, name)!r}"
            for name, parameter in inspect.signature(type(self)).parameters.items()
            if repr(getattr(self, name)) != repr(parameter.default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"
