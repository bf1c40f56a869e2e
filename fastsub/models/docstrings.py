"""Lets a base class document what its models share, while `help` on each shows all of it."""

import inspect
from typing import TypeVar

from docstring_parser import Docstring, numpydoc

Model = TypeVar("Model", bound=type)


def with_shared_entries(model: Model) -> Model:
    """Adds the bases' Parameters and Attributes to those in a class's docstring.

    An entry has one name. One with `default=...` gets the default of this class's signature.
    """
    if not model.__doc__:  # python -OO
        return model
    bases = [base for base in reversed(model.__mro__) if base.__module__.startswith("fastsub")]
    # By section and name, so that a class's entry replaces its base's.
    entries = {tuple(entry.args): entry for base in bases for entry in parse(base).params}
    merged = parse(model)
    merged.meta = [section for section in merged.meta if section not in merged.params]
    for name, parameter in inspect.signature(model).parameters.items():
        if entry := entries.get(("param", name)):
            if entry.default == "...":
                entry.default = repr(parameter.default).replace("'", '"')
            merged.meta.append(entry)
    merged.meta += [entry for (section, _), entry in entries.items() if section == "attribute"]
    model.__doc__ = numpydoc.compose(merged)
    return model


def parse(documented: object) -> Docstring:
    """The library would also guess a default from prose: "the" from "The default is the cores"."""
    text = documented.__doc__ or ""
    docstring = numpydoc.parse(text)
    for entry in docstring.params:
        if f" {entry.arg_name} : {entry.type_name}, default=" not in text.replace("\n", " "):
            entry.default = None
    return docstring
