"""Writes api.md from the signatures and the numpydoc docstrings. `make docs` runs it.

It shows no annotations, which each version of Python spells in its own way.
"""

import inspect
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import groupby
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

from docstring_parser import Docstring, DocstringMeta, DocstringParam, DocstringReturns

from fastsub.models.docstrings import parse

OPERATORS = ("__call__", "__contains__", "__getitem__", "__iter__", "__len__")
LISTS = {
    "param": "Parameters",
    "attribute": "Attributes",
    "returns": "Returns",
    "yields": "Yields",
    "raises": "Raises",
}
OPENING = """# Python API

`make docs` writes this page from the docstrings, so `help(fs.NAME)` says the same.
[Reference](reference.md) has what all the names share: errors, logs and limits."""


def opening_of(docstring: Docstring) -> str:
    return (docstring.description or "").strip()


def type_of(entry: DocstringParam) -> str:
    if entry.default:
        return f"{entry.type_name}, default={entry.default}"
    return f"{entry.type_name}, optional" if entry.is_optional else entry.type_name or ""


def item(section: DocstringMeta) -> str:
    """An entry of a list, on one line."""
    if isinstance(section, DocstringParam):
        names, kind = section.arg_name, type_of(section)
    elif isinstance(section, DocstringReturns):
        names, kind = section.return_name or "", section.type_name or ""
    else:
        names, kind = section.args[1], ""
    head = f"{quoted(names)} ({kind})" if names and kind else kind or quoted(names)
    return f"- {head}: {' '.join((section.description or '').split())}"


def public_parameters(function: Any) -> list[inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "_", "__")]


def fastsub_bases(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if base.__module__.startswith("fastsub")]


def public_members(kind: type) -> Iterator[tuple[str, type]]:
    """Each method and property, with the class that defines it."""
    owners = {name: base for base in reversed(fastsub_bases(kind)) for name in vars(base)}
    for name in sorted(owners, key=lambda name: (name in OPERATORS, name)):
        # scikit-learn adds the set_*_request methods.
        if name in OPERATORS or not (name.startswith("_") or name.endswith("_request")):
            value = getattr(kind, name)
            if inspect.isroutine(value) or isinstance(value, property):
                yield name, owners[name]


def link(text: str, path: str) -> str:
    return f"[`{text}`](#{path.lower().replace('.', '')})"


def quoted(names: str) -> str:
    return ", ".join(f"`{name}`" for name in names.split(", "))


def prose(sections: Iterable[DocstringMeta]) -> str:
    parts = (part for meta in sections for part in (getattr(meta, "snippet", ""), meta.description))
    text = "\n".join(filter(None, parts))
    return f"```text\n{text}\n```" if ">>>" in text else text


class Page:
    """What classes inherit is shown under the first of them, and the others link to it."""

    def __init__(self) -> None:
        self.contents: list[str] = []
        self.paragraphs: list[str] = []
        self.homes: dict[tuple[type, str], str] = {}

    def add_module(self, module: ModuleType) -> None:
        title, prefix = module.__name__, f"{module.__name__}.".removeprefix("fastsub.")
        values = {prefix + name: getattr(module, name) for name in module.__all__}
        members = {path: value for path, value in values.items() if not inspect.ismodule(value)}
        links = ", ".join(link(path.removeprefix(prefix), path) for path in members)
        self.contents.append(f"| {link(title, title)} | {links} |")
        self.paragraphs += [f"## `{title}`", opening_of(parse(module))]
        for path, value in members.items():
            self.add_name("###", path, value)
            if inspect.isclass(value):
                self.add_members(path, value)
        for submodule in filter(inspect.ismodule, values.values()):
            self.add_module(submodule)

    def add_members(self, path: str, kind: type) -> None:
        homes = {
            name: self.homes.setdefault((owner, name), f"{path}.{name}")
            for name, owner in public_members(kind)
        }
        if homes:
            self.paragraphs.append(f"**Members:** {', '.join(map(link, homes, homes.values()))}")
        for name, home in homes.items():
            if home == f"{path}.{name}":
                self.add_name("####", home, getattr(kind, name))

    def add_name(self, level: str, path: str, value: Any) -> None:
        docstring = parse(value)
        self.paragraphs.append(f"{level} `{path}`")
        if callable(value) and not path.endswith(OPERATORS):
            parameters = public_parameters(value)
            if parameters or not inspect.isclass(value):
                signature = str(inspect.Signature(parameters)).replace("'", '"')
                self.paragraphs.append(f"`{path.rpartition('.')[2]}{signature}`")
        self.paragraphs.append(opening_of(docstring))
        for key, group in groupby(docstring.meta, lambda section: section.args[0]):
            if key in LISTS:
                self.paragraphs += [f"**{LISTS[key]}**", "\n".join(self.items(path, value, group))]
            else:
                self.paragraphs += [f"**{key.replace('_', ' ').title()}**", prose(group)]

    def items(self, path: str, value: Any, entries: Iterable[DocstringMeta]) -> Iterator[str]:
        repeated: dict[str, list[str]] = {}
        for entry in entries:
            home = path
            if inspect.isclass(value):
                home = self.homes.setdefault((fastsub_bases(value)[-1], item(entry)), path)
            if home == path:
                yield item(entry)
            else:
                repeated.setdefault(home, []).append(entry.args[1])
        for home, names in repeated.items():
            yield f"- {quoted(', '.join(names))}: As for {link(home, home)}."

    def __str__(self) -> str:
        contents = "\n".join(["| Module | Names |", "| --- | --- |", *self.contents])
        return "\n\n".join(filter(None, [OPENING, contents, *self.paragraphs])) + "\n"


def main(path: Path) -> None:
    # Stand-ins for the extras, so that the page needs none. SciPy looks at a loaded torch's Tensor.
    torch = MagicMock(Tensor=type("Tensor", (), {}), nn=MagicMock(Module=object))
    nvidia = "numba", "numba_cuda", "cuda", "cuda.bindings"
    sys.modules.update(dict.fromkeys(nvidia, MagicMock()), torch=torch)
    page = Page()
    for name in ("fastsub", "fastsub.fasttext", "fastsub.torch"):
        page.add_module(import_module(name))
    path.write_text(str(page), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("api.md"))
