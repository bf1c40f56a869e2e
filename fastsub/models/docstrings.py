"""Lets a base class document what its models share, while `help` on each shows all of it."""

import inspect
import re
from typing import TypeVar

Model = TypeVar("Model", bound=type)


def with_shared_entries(model: Model) -> Model:
    """Adds the bases' Parameters and Attributes to those in a class's docstring.

    An entry has one name. One with `default=...` gets the default of this class's signature.
    """
    if not model.__doc__:  # python -OO
        return model
    entries = _entries(model, "Parameters")
    parameters = [
        entries[name].replace("default=...", f"default={own.default!r}".replace("'", '"'))
        for name, own in inspect.signature(model).parameters.items()
        if name in entries
    ]
    attributes = _entries(model, "Attributes").values()
    opening = inspect.cleandoc(model.__doc__).partition("\n\nParameters\n")[0]
    model.__doc__ = "\n".join(
        [opening, "\nParameters\n----------", *parameters, "\nAttributes\n----------", *attributes]
    )
    return model


def _entries(model: type, title: str) -> dict[str, str]:
    """By name. A class's own entry replaces its base's."""
    entries: dict[str, str] = {}
    for base in reversed(model.__mro__):
        if base.__module__.startswith("fastsub"):
            rest = inspect.cleandoc(base.__doc__ or "").partition(f"\n{title}\n")[2]
            section = rest.partition("\n\n")[0]
            entries |= {
                own[1]: own[0] for own in re.finditer(r"(?m)^(\w+) : .*(?:\n .*)+", section)
            }
    return entries
