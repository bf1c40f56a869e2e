"""The public interface, as lines. `python tests/interface.py` prints them."""

import inspect
from importlib import import_module

import fastsub as fs
from fastsub.cli import build_parser

OPERATORS = ("__call__", "__contains__", "__getitem__", "__iter__", "__len__")
# Their defaults are tuned, and may change. `.paper` is pinned by its values.
TUNED = ("Classifier", "Tagger", "Parser", "EmbeddingMapper")


def commands():
    return build_parser()._subparsers._group_actions[0].choices


def parameters(name, function):
    """A line for each, so that one more keyword changes no line."""
    yield name
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name not in ("self", "_", "__"):
            position = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{place}: "
            default = "=..." if name.endswith(TUNED) else f"={parameter.default!r}"
            is_required = parameter.default is parameter.empty
            yield f"{name}({position}{parameter.name}{'' if is_required else default})"


def members(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("fastsub")]
    for member in sorted({member for base in own for member in vars(base)}):
        value = getattr(kind, member)
        # scikit-learn adds the set_*_request methods.
        if member in OPERATORS or not (member.startswith("_") or member.endswith("_request")):
            if inspect.isroutine(value) and member not in OPERATORS:
                yield from parameters(f"{name}.{member}", value)
            elif isinstance(value, property) or member in OPERATORS:
                yield f"{name}.{member}"
    if hasattr(kind, "paper"):
        settings = kind.paper(None).get_params()
        yield from (f"{name}.paper has {key}={value!r}" for key, value in settings.items())


def python_lines(module):
    for name in module.__all__:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.ismodule(value):
            yield path
            yield from python_lines(value) if name != "cuda" else ()
        else:
            yield from parameters(path, value)
            yield from members(path, value) if inspect.isclass(value) else ()


def command_lines():
    for name, parser in commands().items():
        positions = iter(range(9))
        for action in parser._actions[1:]:
            for flag in action.option_strings or [f"{next(positions)}: {action.dest}"]:
                values = action.choices or [{0: "", None: "VALUE"}.get(action.nargs, action.nargs)]
                required = " (required)" if action.required and action.option_strings else ""
                yield from (f"fastsub {name} {flag} {value}{required}".strip() for value in values)


def lines(extra=None):
    """`extra` is "cuda" or "torch" for the part that needs it."""
    if extra:
        return list(python_lines(import_module(f"fastsub.{extra}")))
    return [*python_lines(fs), *python_lines(fs.fasttext), *command_lines()]


if __name__ == "__main__":
    print(*lines(), *lines("cuda"), *lines("torch"), sep="\n")
