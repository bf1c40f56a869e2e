"""Names and extras that are imported only when they are first used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any


def find_name(package: str, homes: Mapping[str, str], name: str) -> Any:
    """For a package's `__getattr__`. `homes` has the module of each name, within the package."""
    if name not in homes:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return getattr(import_module(f"{package}.{homes[name]}"), name)


def import_extra(module: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs the `{extra}` extra: pip install 'fastsub-nlse[{extra}]'"
        ) from error
